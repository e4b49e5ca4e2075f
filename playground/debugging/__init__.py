"""Finding out why a verdict is wrong: labels, flips between judges, and the stress test."""
