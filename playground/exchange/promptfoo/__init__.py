"""The parts of the import from promptfoo, and of the export to it."""
