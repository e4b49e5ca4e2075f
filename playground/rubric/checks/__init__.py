"""The checks that run in code: free, and the same each time."""
