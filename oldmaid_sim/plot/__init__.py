"""Charts that are fit to publish as they come.

Each takes ``ax=`` and returns the Axes, and none changes matplotlib's settings. ``caption=False``
leaves out the line that gives the number of games and the seed.
"""

from oldmaid_sim.plot.effects import forest
from oldmaid_sim.plot.grids import heatmap, seat_heatmap
from oldmaid_sim.plot.lengths import length
from oldmaid_sim.plot.rows import convergence, hand_sizes, places
from oldmaid_sim.plot.seats import loss_by_seat, win_by_seat

__all__ = [
    "convergence",
    "forest",
    "hand_sizes",
    "heatmap",
    "length",
    "loss_by_seat",
    "places",
    "seat_heatmap",
    "win_by_seat",
]
