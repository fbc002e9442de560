"""What all games share: `Game`, `Engine` and `Solver`, decks, the stream, tallies and checks."""

import time

IMPORTED_AT = time.time()  # The kernel cache needs this, but is imported much later.
