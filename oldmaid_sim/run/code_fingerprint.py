"""Where a sweep finds the fingerprint of a user's code."""

from oldmaid_sim.engines.scripted.fingerprint import fingerprint_of

__all__ = ["fingerprint_of"]
