"""Playing and solving games: `simulate`, `sweep` and `exact`, with their workers and stores."""
