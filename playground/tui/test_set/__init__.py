"""The test set screen."""
