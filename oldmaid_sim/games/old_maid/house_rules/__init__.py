"""House rules in plain Python. One source runs as it is, or compiled by numba."""
