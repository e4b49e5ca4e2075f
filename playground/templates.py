"""Fills the {{places}} of a template."""
