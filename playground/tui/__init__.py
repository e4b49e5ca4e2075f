"""The app. Screens wire widgets, and `actions` holds what the keys do."""
