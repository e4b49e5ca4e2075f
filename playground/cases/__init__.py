"""A case, and the reader of tables of cases."""
