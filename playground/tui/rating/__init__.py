"""The blind rating screen."""
