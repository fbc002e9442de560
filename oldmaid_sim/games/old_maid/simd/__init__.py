"""Old Maid's numba engine. `opening` fills the hands, and `engine` plays them out."""
