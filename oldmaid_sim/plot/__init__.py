"""Charts that are ready to publish, and that can also be drawn into a figure of your own.

They take their font, sizes and colours from matplotlib's settings, and change none of them.
Each returns its Axes. `loss_by_seat` describes the arguments that they share: `confidence`, `ax`,
`caption`, `title`, `legend`, `names` and `words`.
"""

from oldmaid_sim.plot.chains import chain
from oldmaid_sim.plot.comparisons import forest
from oldmaid_sim.plot.evenings import evening
from oldmaid_sim.plot.heatmaps import heatmap, seat_heatmap
from oldmaid_sim.plot.layout import words
from oldmaid_sim.plot.lengths import length
from oldmaid_sim.plot.records import convergence, given, places
from oldmaid_sim.plot.replays import hand_sizes, odds
from oldmaid_sim.plot.seats import loss_by_seat, mean_by_seat, seat_panels, win_by_seat
from oldmaid_sim.plot.sweeps import trend
from oldmaid_sim.plot.tournaments import tournament

__all__ = [
    "chain",
    "convergence",
    "evening",
    "forest",
    "given",
    "hand_sizes",
    "heatmap",
    "length",
    "loss_by_seat",
    "mean_by_seat",
    "odds",
    "places",
    "seat_heatmap",
    "seat_panels",
    "tournament",
    "trend",
    "win_by_seat",
    "words",
]
