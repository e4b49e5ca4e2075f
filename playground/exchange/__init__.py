"""Imports from other tools, and exports for them."""
