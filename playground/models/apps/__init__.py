"""The user's own app as the author."""
