"""The critic: what it is asked, and how its answers become a critique."""
