"""What the keys and the palette do on the main screen, by topic."""
