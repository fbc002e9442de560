"""The manual's recipes against the solver or a separate simulator, and counters from end to end."""

import json
import random
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from support import means_agree, shares_agree

import oldmaid_sim as om
from oldmaid_sim import cli
from oldmaid_sim.cli import commands

MANUAL = Path(__file__).parents[3] / "docs" / "house-rules.md"
GAMES, THEIR_GAMES = 400_000, 20_000
BABA_NUKI = [*range(2, 15)] * 4 + ["joker"]
PICTURES = [*"AABBCCDDEEFF", "Witch", "Witch", "Maid"]


@cache
def recipe(name):
    """The class of that name in the manual."""
    source = re.search(
        rf"^class {name}\(.*?\n\n\n", MANUAL.read_text(encoding="utf-8"), re.M | re.S
    )[0]
    names = {"om": om, "__name__": "__main__"}
    exec(source, names)
    return names[name]


class SeparateGame:
    """Old Maid with lists and `random`. It shares no code with the library."""

    def __init__(self, cards, players, chance, after_draw):
        self.chance, self.direction, self.counter = chance, 1, [0] * players
        self.hands = [[] for _ in range(players)]
        for place, card in enumerate(chance.sample(cards, len(cards))):
            self.give(card, (place + 1) % players)
        turn = 0
        while sum(map(bool, self.hands)) > 1:
            giver = turn if self.hands[turn] else self.next_in(turn)
            turn = self.next_in(giver)
            after_draw(self, giver, turn, *self.draw(giver, turn))
        self.loser = self.next_in(0)

    def next_in(self, seat):
        seat = (seat + self.direction) % len(self.hands)
        return seat if self.hands[seat] else self.next_in(seat)

    def give(self, card, seat):
        paired = card in self.hands[seat]
        (self.hands[seat].remove if paired else self.hands[seat].append)(card)
        return paired

    def draw(self, giver, taker):
        card = self.hands[giver].pop(self.chance.randrange(len(self.hands[giver])))
        return card, self.give(card, taker)


def separate_games(cards, players, after_draw):
    chance = random.Random(1)
    return [SeparateGame(cards, players, chance, after_draw) for _ in range(THEIR_GAMES)]


def compiled(game):
    """Many compiled games, after checking that the plain engine gives the same counts."""
    plain = om.simulate(game, 300, rng=1, engine="reference")
    assert plain == om.simulate(game, 300, rng=1, engine="numba")
    return om.simulate(game, GAMES, rng=1, engine="numba")


def seats_agree(table, seats):
    shares = np.bincount(seats, minlength=len(table)) / len(seats)
    return shares_agree(table["estimate"], shares, GAMES, len(seats))


def counters_agree(result, name, totals):
    found = result.mean_by_seat(name)["estimate"]
    return means_agree(found, np.mean(totals, 0), np.var(totals, 0), GAMES, len(totals))


@pytest.mark.slow
def test_a_reverse_card():
    def reverse(game, giver, taker, card, paired):
        if paired and card == 8:
            game.direction *= -1
            game.counter[taker] += 1

    theirs = separate_games(BABA_NUKI, 4, reverse)
    result = compiled(om.preset("baba-nuki", rules=recipe("Reverse")()))
    losers = [game.loser for game in theirs]
    assert seats_agree(result.loss_by_seat(), losers)
    assert counters_agree(result, "reversals", [game.counter for game in theirs])
    assert not seats_agree(om.simulate(om.preset("baba-nuki"), GAMES, rng=1).loss_by_seat(), losers)


@pytest.mark.slow
def test_first_out_wins():
    wins = compiled(om.OldMaid(3, rules=recipe("FirstOutWins")())).win_by_seat()["estimate"]
    assert shares_agree(wins, om.exact(om.OldMaid(3)).first_out_by_seat()["estimate"], GAMES)


@pytest.mark.slow
def test_a_named_action_card():
    def witch(game, giver, taker, card, paired):
        if card == "Witch" and game.hands[giver]:
            game.draw(giver, taker)
            game.counter[taker] += 1

    theirs, plain = separate_games(PICTURES, 3, witch), om.OldMaid(3, om.Deck.from_cards(PICTURES))
    result = compiled(plain.replace(rules=recipe("Witch")()))
    losers = [game.loser for game in theirs]
    assert seats_agree(result.loss_by_seat(), losers)
    assert counters_agree(result, "spells", [game.counter for game in theirs])
    assert not seats_agree(om.exact(plain).loss_by_seat(), losers)


@pytest.mark.slow
def test_partners_win_together():
    plain = om.OldMaid(4, om.Deck.pairs(6))
    wins = compiled(plain.replace(rules=recipe("Partners")())).win_by_seat()["estimate"]
    odd_seats_lose = om.exact(plain).loss_by_seat()["estimate"][[1, 3]].sum()
    assert shares_agree(wins, np.array([odd_seats_lose, 1 - odd_seats_lose] * 2), GAMES)
    assert not shares_agree(wins, np.full(4, 0.5), GAMES)


@pytest.mark.slow
def test_a_score_for_each_seat():
    def score(game, giver, taker, card, paired):
        game.counter[taker] += paired

    theirs = separate_games(PICTURES, 3, score)
    points = np.array([game.counter for game in theirs])
    scores = points - 3 * np.eye(3)[[game.loser for game in theirs]]
    tie_breaks = np.random.default_rng(1).random(scores.shape)
    result = compiled(om.OldMaid(3, om.Deck.from_cards(PICTURES), rules=recipe("Scoring")()))
    assert counters_agree(result, "score", scores)
    assert not counters_agree(result, "score", points)
    assert seats_agree(result.win_by_seat(), (scores + tie_breaks).argmax(axis=1))


@pytest.mark.parametrize("engine", ["reference", pytest.param("numba", marks=pytest.mark.slow)])
def test_records_hold_the_counters_that_a_result_adds_up(engine):
    game = om.OldMaid(3, om.Deck.from_cards(PICTURES), rules=recipe("Scoring")(), max_draws=5)
    result, records = (run(game, 300, rng=1, engine=engine) for run in (om.simulate, om.records))
    scores = records[["score_0", "score_1", "score_2"]]
    assert scores[~records["finished"]].to_numpy().any()  # Unfinished games count too.
    assert result.mean_by_seat("score")["estimate"].tolist() == scores.mean().tolist()


def test_a_rule_that_never_fires_is_seen():
    game = om.OldMaid(deck=om.Deck.pairs(10), rules=recipe("Reverse")())
    assert "The counter 'reversals' was 0" in repr(om.simulate(game, 50, rng=1))


def numbered_rule(**keywords):
    class Draws(om.HouseRule, **keywords):
        version = 1

        def after_draw(self, table, giver, taker, card, paired):
            for name in keywords.get("counters", ()):
                table.add_to(name, taker)

    return om.OldMaid(3, om.Deck.pairs(4), rules=Draws())


def test_a_stored_rule_gains_a_counter():
    without, counting = numbered_rule(), numbered_rule(counters=["draws"])
    for game, games in [(without, 20), (counting, 30), (counting, 50), (without, 50)]:
        (result,) = om.sweep(game, games=games, rng=1, store="s.sqlite")
        assert result == om.simulate(game, games, rng=1)
    plain, counted = om.load("s.sqlite")
    assert plain.loss_by_seat().equals(counted.loss_by_seat())
    assert counted.mean_by_seat("draws")["estimate"].sum() == pytest.approx(plain.length()["mean"])
    counted.save("counted.json")
    assert om.load("counted.json").mean_by_seat("draws").equals(counted.mean_by_seat("draws"))


def test_counters_in_the_command_lines_json(monkeypatch, capsys):
    game = numbered_rule(counters=["draws"])
    result = om.simulate(game, 50, rng=1)
    monkeypatch.setattr(commands, "game_from", lambda options: game)  # No flag takes a user's rule.
    assert cli.main(["run", "--games", "50", "--seed", "1", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["draws_by_seat"]
    assert rows == result.mean_by_seat("draws").reset_index().to_dict("records")
