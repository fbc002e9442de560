"""What all games share: the `Game` and its `Family`, cards, the stream, counts and the pools."""

import time

IMPORTED_AT = time.time()  # for the kernel cache, which is imported much later
