"""Against independent programs' answers, and figures that other people published."""

import json

import numpy as np
import pytest
from support import DATA, HOUSE, KNOWN, game_named, means_agree, shares_agree

import oldmaid_sim as om

GAMES = 400_000
OLD_MAID = [row for row in KNOWN + HOUSE if "mean_draws" in row and "rules" not in row["game"]]
WITH_RULES = [row for row in HOUSE if "rules" in row["game"]]
PASSING = [row for row in KNOWN if "win" in row]
PUBLISHED = json.loads((DATA / "published.json").read_text(encoding="utf-8"))


def name_of(row):
    return row["game"]


def variances_agree(result, expected, games, theirs, rounding=0.0):
    lengths = result.length_distribution()["probability"]
    lengths /= lengths.sum()
    squares = (lengths.index.to_numpy() - result.length()["mean"]) ** 2
    spread = lengths @ (squares - expected) ** 2
    return means_agree(lengths @ squares, expected, spread, games, theirs, rounding)


def matches_old_maid(game, row):
    result, theirs = om.simulate(game, GAMES, rng=1), row.get("games")
    checks = [
        shares_agree(result.loss_by_seat()["estimate"], row["loss"], GAMES, theirs),
        means_agree(result.length()["mean"], row["mean_draws"], row["var_draws"], GAMES, theirs),
    ]
    checks.append(variances_agree(result, row["var_draws"], GAMES, theirs))
    if "over_on_deal" in row:
        on_deal = result.length_distribution()["probability"][0]
        checks.append(shares_agree(on_deal, row["over_on_deal"], GAMES))
    if "first_out" in row:
        first_out = result.first_out_by_seat()["estimate"]
        checks.append(shares_agree(first_out, row["first_out"], GAMES, theirs))
        stuck = om.records(game, GAMES, rng=1).filter(like="purgatory")
        checks.append(means_agree(stuck.mean(), row["purgatory"], stuck.var(), GAMES, theirs))
    for name in {"pairs", "odd_moves"} & set(row):
        found = om.records(game, GAMES // 4, rng=1).filter(like=name)
        checks.append(means_agree(found.mean(), row[name], found.var(), GAMES // 4, theirs, 5e-6))
    return all(checks)


@pytest.mark.parametrize("row", OLD_MAID, ids=name_of)
def test_old_maid(row):
    assert matches_old_maid(game_named(row["game"]), row)


@pytest.mark.parametrize("row", OLD_MAID, ids=name_of)
def test_old_maid_with_a_wrong_rule_fails(row):
    game = game_named(row["game"])
    assert not matches_old_maid(game.replace(first=1 - game.first), row)


def matches_house_rules(game, row):
    table, theirs = om.records(game, GAMES, rng=1, engine="numba"), row["games"]
    column, shares = ("loser", row["loss"]) if "loss" in row else ("winner", row["win"])
    checks = [
        shares_agree(np.bincount(table[column]) / GAMES, shares, GAMES, theirs),
        means_agree(table["length"].mean(), row["mean_draws"], row["var_draws"], GAMES, theirs),
    ]
    squares = (table["length"] - row["mean_draws"]) ** 2
    checks.append(means_agree(squares.mean(), row["var_draws"], squares.var(), GAMES, theirs))
    for name in ("pairs", "odd_moves"):
        found = table.filter(like=name)
        checks.append(means_agree(found.mean(), row[name], found.var(), GAMES, theirs))
    return all(checks)


@pytest.mark.slow
@pytest.mark.xdist_group("house rules")  # one process compiles them
@pytest.mark.parametrize("row", WITH_RULES, ids=name_of)
def test_house_rules(row):
    game = game_named(row["game"])
    assert matches_house_rules(game, row)
    # Three hands of 17 are the same from any seat.
    wrong = {"first": 1} if game.players == 3 else {"deal_from": 0}
    assert not matches_house_rules(game.replace(**wrong), row)


def test_even_a_slightly_wrong_rule_fails():
    assert not matches_old_maid(om.OldMaid(4, if_out="previous"), OLD_MAID[2])


def matches_passing(game, row):
    games, theirs = 1_000_000, row["games"]
    result = om.simulate(game, games, rng=1, engine="numba")
    finished = 1 - row["unfinished"]
    checks = [
        shares_agree(result.win_by_seat()["estimate"], row["win"], games, theirs, 5e-6),
        shares_agree(result.unfinished_share()["estimate"], row["unfinished"], games, theirs),
        shares_agree(result.tied_share()["estimate"], row["tied"], games, theirs, 5e-5),
        means_agree(
            result.length()["mean"],
            row["mean_passes_finished"],
            row["var_passes_finished"],
            games * finished,
            theirs * finished,
        ),
    ]
    variance = row["var_passes_finished"]
    checks.append(variances_agree(result, variance, games * finished, theirs * finished, 0.005))
    if "chips" in row:
        variance = om.records(game, 20_000, rng=2).filter(like="chips").var()
        chips = result.chips_by_seat()["estimate"]
        checks.append(means_agree(chips, row["chips"], variance, games, theirs, 5e-5))
    return all(checks)


@pytest.mark.parametrize("row", PASSING, ids=name_of)
def test_passing_games(row):
    game = game_named(row["game"])
    assert matches_passing(game, row)
    assert not matches_passing(game.replace(strategy=om.Patient(9)), row)


def matches_published(game, row):
    result, theirs = om.simulate(game, GAMES, rng=1, engine="numba"), row["games"]
    checks = []
    for name in {"loss", "first_out"} & set(row):
        found = getattr(result, f"{name}_by_seat")()["estimate"][: len(row[name])]
        checks.append(shares_agree(found, row[name], GAMES, theirs, 5e-5))
    if "mean_draws" in row:
        mean, std = result.length()[["mean", "std"]]
        checks.append(means_agree(mean, row["mean_draws"], std**2, GAMES, theirs))
    return all(checks)


@pytest.mark.parametrize("row", PUBLISHED, ids=name_of)
def test_published_figures(row):
    game = game_named(row["game"])
    wrong = {"order": "offer"} if game.order == "reverse" else {"deal_from": 1}
    assert matches_published(game, row)
    assert not matches_published(game.replace(**wrong), row)
