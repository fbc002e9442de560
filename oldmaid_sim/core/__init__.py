"""What all games share: `Game` and `Family`, decks, the random stream, tallies and wording."""

import time

IMPORTED_AT = time.time()  # The kernel cache needs this, but is imported much later.
