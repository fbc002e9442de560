"""From a game, a seed and game numbers to outcomes. All three engines give the same ones."""
