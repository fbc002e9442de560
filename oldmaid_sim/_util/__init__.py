"""Small tools that know nothing of games: argument checks, limits, files, words and progress."""
