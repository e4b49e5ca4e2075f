"""The author, and the rounds of drafting, judging and revising."""
