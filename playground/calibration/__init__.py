"""Testing a critic against people's ratings."""
