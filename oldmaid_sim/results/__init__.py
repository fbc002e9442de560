"""From tallies and probabilities to results and tables. Nothing here plays a game."""
