"""A session's records, the verdicts derived from them, and its file."""
