"""The solver, as the family of games offers it."""

import dataclasses
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from oldmaid_sim.analysis.markov_chain import MarkovChain
from oldmaid_sim.arrays import Array
from oldmaid_sim.core.family import Method
from oldmaid_sim.core.figures import Probabilities
from oldmaid_sim.games.old_maid.known_hands import game_from
from oldmaid_sim.games.old_maid.markov import TooManyStates, Unsolvable
from oldmaid_sim.games.old_maid.markov.admission import admit, too_large, warn_if_slow
from oldmaid_sim.games.old_maid.markov.backward import losses_by_state
from oldmaid_sim.games.old_maid.markov.chain import Chain, build_chain
from oldmaid_sim.games.old_maid.markov.cost import cost_of
from oldmaid_sim.games.old_maid.markov.labels import state_labels
from oldmaid_sim.games.old_maid.markov.moments import late_losses
from oldmaid_sim.games.old_maid.markov.rational import losses_in_fractions, solve_in_fractions
from oldmaid_sim.games.old_maid.markov.rows import cards_left
from oldmaid_sim.games.old_maid.markov.solve import solve
from oldmaid_sim.games.old_maid.markov.starts import starts_of
from oldmaid_sim.games.old_maid.rules import BUILT_IN_OPTIONS, OldMaid, skills
from oldmaid_sim.games.old_maid.story import OldMaidStory
from oldmaid_sim.limits import EXACT_STATES, FRACTION_STATES, LABELLED_STATES
from oldmaid_sim.progress import progress_bar


class Solver(Method):
    """Its `max_states` is always the caller's own limit, or None."""

    options = BUILT_IN_OPTIONS

    def gap(self, game: OldMaid) -> str | None:
        if game.discard != "at_once" and skills(game):
            return f"discard={game.discard!r} together with bluff or read"
        return super().gap(game)

    def fits(self, game: OldMaid) -> bool:
        try:
            admit(game, EXACT_STATES, given=False, fractions=False)
        except Unsolvable:
            return False
        return True

    def is_quick(self, game: OldMaid) -> bool:
        """Whether it should solve a game within a couple of seconds."""
        return not self.gap(game) and cost_of(game, fractions=False).seconds < 2

    def solve(
        self, game: OldMaid, max_states: int | None, progress: bool | str, *, fractions: bool
    ) -> Probabilities:
        chain = _chain_of(game, max_states, EXACT_STATES, progress, fractions)
        with progress_bar(progress, None, "draws") as advance:
            figures = solve(chain, advance)
        if not fractions:
            return figures
        with progress_bar(progress, len(chain.turn), "states") as advance:
            losses, mean = solve_in_fractions(chain, advance)
        return dataclasses.replace(figures, seat=losses, mean=mean)

    def labelled(self, game: OldMaid, max_states: int | None, *, fractions: bool) -> MarkovChain:
        chain = _chain_of(game, max_states, LABELLED_STATES, False, fractions)
        states = state_labels(chain)
        final = np.flatnonzero(chain.stage == 0)
        source, target = np.append(chain.source, final), np.append(chain.target, final)
        stays = np.full(len(final), Fraction(1) if fractions else 1.0)
        shares = np.append(chain.probability, stays)
        start = chain.start + Fraction(0) if fractions else chain.start
        matrix = sparse.csr_array((shares.astype(float), (source, target)), (len(states),) * 2)
        matrix.sort_indices()  # as `shares` will be; not every scipy does it unasked
        return MarkovChain(
            states,
            pd.Series(start, pd.Index(states, name="state"), name="start"),
            matrix,
            chain.draws_before_start,
            game,
            cards_left(chain.rows),
            shares[np.lexsort((target, source))],
            partial(losses_in_fractions if fractions else losses_by_state, chain),
        )

    def odds(self, game: OldMaid, story: OldMaidStory) -> tuple[list[OldMaid], Array]:
        """A game's early positions, to be simulated, and the chances from all the later ones."""
        if gap := super().gap(game):
            raise ValueError(f"odds() cannot be worked out for a game with {gap}")
        moments = story.moments[story.discarded_at : -1]
        late = late_losses(game, moments)
        early = [game_from(game, moment) for moment in moments[: len(moments) - len(late)]]
        return early, np.vstack([late, np.arange(game.players) == story.seat])


def _chain_of(
    game: OldMaid, max_states: int | None, default: int, progress: bool | str, fractions: bool
) -> Chain:
    limit = max_states or (FRACTION_STATES if fractions else default)
    warn_if_slow(admit(game, limit, given=max_states is not None, fractions=fractions))
    with progress_bar(progress, None, "states") as advance:
        try:
            starts = starts_of(game, limit, advance, fractions=fractions)
            return build_chain(game, starts, limit, advance)
        except TooManyStates:
            raise too_large(f"it has over {limit:,} states", limit) from None
