"""The app: a folder for each screen, and one for the widgets that they share."""
