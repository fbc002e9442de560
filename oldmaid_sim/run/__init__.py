"""The functions that run things: simulate, exact, records, replay, sweep and compare."""
