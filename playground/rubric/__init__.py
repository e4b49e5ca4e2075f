"""Rubrics: their file, their checks, and help in writing them."""
