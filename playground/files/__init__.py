"""Reads users' text, tables and TOML, and writes files safely."""
