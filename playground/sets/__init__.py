"""Sets: reading tables and sessions into them, and finding their answers."""
