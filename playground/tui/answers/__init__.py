"""Answers: a set to read, rate and count."""
