"""Old Maid on numba."""
