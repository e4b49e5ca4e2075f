"""The page on which other people rate answers."""
