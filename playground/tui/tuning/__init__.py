"""The screen of a search for a better rubric or prompt."""
