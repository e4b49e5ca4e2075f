"""The main screen. Its actions are in a file for each topic."""
