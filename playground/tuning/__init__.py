"""Searches for a better rubric or prompt, and proves the gain on rows that were held out."""
