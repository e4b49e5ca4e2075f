"""Readers of logs. Each format is one file, and one line of `formats.py`."""
