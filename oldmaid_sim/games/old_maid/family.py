"""Old Maid's engines, and what else the package asks of its family."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.engine import Columns, Engine, Family, Play, Solver, Transcript
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.wording import listed
from oldmaid_sim.engines.simd import NumbaEngine
from oldmaid_sim.games.old_maid import house_engine, numpy_engine, reference
from oldmaid_sim.games.old_maid.flags import FLAGS, settle
from oldmaid_sim.games.old_maid.game import (
    BUILT_IN_OPTIONS,
    CHOICES,
    OldMaid,
    group_sizes,
    hand_sizes,
    position_of,
    rules_of,
    seats_with_cards,
)
from oldmaid_sim.games.old_maid.house_engine import CompiledRules, PlainRules
from oldmaid_sim.games.old_maid.house_rules import is_ready_made
from oldmaid_sim.games.old_maid.positions import plan_for
from oldmaid_sim.games.old_maid.reference import blank_log, move_columns, record_columns
from oldmaid_sim.games.old_maid.text import OldMaidPhrases, sentences


def evening_round(game: OldMaid, dealer: int) -> OldMaid:
    if "hands" in game._in_force:
        raise ValueError("an evening deals every round, so it cannot start from hands=...")
    if game._traits.outcome != "loss":
        raise ValueError("an evening needs a loser every round, but these rules name a winner")
    if dealer == 0:  # Every evening has this round, so a warning comes once.
        _check_seats_unnamed(game)
    skills = {
        option: (*by_player[dealer:], *by_player[:dealer])
        for option in ("bluff", "read")
        if (by_player := getattr(game, option))
    }
    return game.replace(**skills) if skills else game


def _check_seats_unnamed(game: OldMaid) -> None:
    """Refuse a ready-made rule that names seats, and warn if a user's rule might name some."""
    suspects = []
    for rule in rules_of(game):
        for name, value in rule._declaration.fields.items():
            if not _could_name_seats(value, game.players):
                continue
            if is_ready_made(rule):
                raise ValueError(
                    f"an evening moves the deal, so it takes no rule that names seats, as {rule} "
                    f"does in its field {name!r}"
                )
            suspects.append(f"{type(rule).__name__}.{name}")
    if suspects:
        checks.warn(
            f"if {listed(suspects, 'or')} is about seats, it will count them from each round's "
            "dealer, and not stay with the same players through the evening"
        )


def _could_name_seats(value: object, players: int) -> bool:
    values = value if isinstance(value, tuple) else (value,)
    seats = all(type(each) is int and -players <= each < players for each in values)
    return seats or (len(values) == players and len(set(values)) > 1)


SCABBY_QUEEN_DECK = Deck.standard(remove="QC", odd="QS")


def _seconds_on_numpy(game: OldMaid) -> float:
    """A rough estimate of one game's time on numpy. The other engines' estimates scale it."""
    groups = len(group_sizes(game))
    opening: float = 3 * len(game.deck)
    if game.hands is not None:
        plan = plan_for(position_of(game))
        opening = 30 * plan.attempts * plan.cards.sum()
    return 1e-9 * (opening + 8 * groups * game.players * (1 + groups // 16))


class Compiled(NumbaEngine):
    options = BUILT_IN_OPTIONS
    module = "oldmaid_sim.games.old_maid.simd_engine"

    def unsupported(self, game: OldMaid) -> str | None:
        if (groups := len(group_sizes(game))) > 64:
            return f"a deck of {groups} groups (its limit is 64)"
        return super().unsupported(game)

    def seconds(self, game: OldMaid) -> float:
        return _seconds_on_numpy(game) / 15


class Vectorised(Engine):
    name, options = "numpy", BUILT_IN_OPTIONS
    play = staticmethod(numpy_engine.play)
    seconds = staticmethod(_seconds_on_numpy)


class Reference(Engine):
    name, options = "reference", BUILT_IN_OPTIONS
    play = staticmethod(reference.play)

    def seconds(self, game: OldMaid) -> float:
        return 500 * _seconds_on_numpy(game)


class OldMaidFamily(Family, games=[OldMaid]):
    engines = (Compiled(), Vectorised(), Reference())
    flags, settle_flags = FLAGS, staticmethod(settle)
    phrases = OldMaidPhrases()
    sentences, evening_round = staticmethod(sentences), staticmethod(evening_round)

    def engines_of(self, game: OldMaid) -> Sequence[Engine]:
        return (CompiledRules(), Vectorised(), PlainRules()) if game.rules else self.engines

    def contenders(self, game: OldMaid, counts: Mapping[str, Array]) -> tuple[int, ...]:
        usual = game._traits.contenders
        # A user's way of discarding may keep a hand of pairs in play. It did so if any other
        # seat was ever the first out.
        users = [each._declaration for each in rules_of(game) if not is_ready_made(each)]
        own = any("discard" in each.methods for each in users)
        first_out = counts.get("first_out")
        if own and (first_out is None or first_out[list(usual)].any()):
            return seats_with_cards(hand_sizes(game))
        return usual

    def solver(self, game: OldMaid) -> Solver:
        # The solver is imported late because it needs scipy, which is slow to import.
        from oldmaid_sim.games.old_maid.exact.solver import ChainSolver

        return ChainSolver()

    def transcript(self, game: OldMaid, key: RunKey, index: int) -> Transcript:
        return (house_engine.transcript if game.rules else reference.transcript)(game, key, index)

    def records(self, game: OldMaid, games: int, play: Play) -> Columns:
        log = blank_log(game.players, games)
        return record_columns(game, play(log), log)

    def record_bytes(self, game: OldMaid) -> int:
        return 40 + 32 * game.players

    def moves(self, game: OldMaid, lengths: Array, play: Play) -> Columns:
        log = blank_log(game.players, len(lengths), lengths)
        play(log)
        return move_columns(log)

    def penalties(self, game: OldMaid) -> Sequence[str]:
        is_scabby_queen = game.deck == SCABBY_QUEEN_DECK and game._traits.outcome == "loss"
        return ("raps",) if is_scabby_queen else ()

    def mean_penalty(self, game: OldMaid, name: str) -> float | None:
        if name != "raps":
            return None
        raps = game.deck.raps()
        return float(np.dot(raps.index, raps["probability"]))

    def fairness_options(self, game: OldMaid) -> dict[str, Sequence[Any]]:
        return {
            "first": range(game.players),
            "order": CHOICES["order"],
            "if_out": CHOICES["if_out"],
        }
