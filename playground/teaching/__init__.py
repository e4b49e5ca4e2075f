"""Lessons, and replays of sessions."""
