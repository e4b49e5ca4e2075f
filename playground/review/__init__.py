"""Reading a set: its ratings, the kinds of failure in its notes, and their counts."""
