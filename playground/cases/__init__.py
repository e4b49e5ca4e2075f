"""Test sets: one prompt over many cases."""
