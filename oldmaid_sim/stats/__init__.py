"""Intervals, tests and the arithmetic of an evening. Nothing here knows a game."""
