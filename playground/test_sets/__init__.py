"""Runs a prompt over many cases."""
