"""One round of an evening: the dealer is seat 0, and skills stay with the players."""

from oldmaid_sim import checks
from oldmaid_sim.games.old_maid.house.option import is_ready_made
from oldmaid_sim.games.old_maid.rules import OldMaid, rules_of
from oldmaid_sim.words import listed


def evening_round(game: OldMaid, dealer: int) -> OldMaid:
    if "hands" in game._in_force:
        raise ValueError("an evening deals every round, so it cannot start from hands=...")
    if game._outcome != "loss":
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
    """Refuse a ready-made rule that names seats. A user's field can only be suspected of it."""
    suspects = []
    for rule in rules_of(game):
        for name, value in rule._fields.items():
            if not _could_name_seats(value, game.players):
                continue
            if is_ready_made(rule):
                raise ValueError(
                    f"an evening moves the deal, so it takes no rule that names seats, as {rule} "
                    f"does in its field {name!r}"
                )
            suspects.append(f"{rule._name}.{name}")
    if suspects:
        checks.warn(
            f"if {listed(suspects, 'or')} is about seats, it will count them from each round's "
            "dealer, and not stay with the same players through the evening"
        )


def _could_name_seats(value: object, players: int) -> bool:
    values = value if isinstance(value, tuple) else (value,)
    seats = all(type(each) is int and -players <= each < players for each in values)
    return seats or (len(values) == players and len(set(values)) > 1)
