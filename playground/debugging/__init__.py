"""Finding out why a verdict is wrong: labels, the grid and the stress test."""
