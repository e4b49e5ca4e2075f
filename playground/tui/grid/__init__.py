"""The grid screen."""
