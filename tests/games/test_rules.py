import dataclasses
import itertools
import pickle
import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import game_named, old_maid_games, passing_games

import oldmaid_sim as om
from oldmaid_sim import Deck, MyShipSails, Ochse, OldMaid
from oldmaid_sim.core.deck import JOKER, RANKS, SUITS, parse_card
from oldmaid_sim.games.old_maid.game import group_sizes, hand_sizes


@pytest.mark.parametrize(
    ("typed", "card"),
    [
        *((text, "Q♥") for text in ("QH", "qh", "Q♥", "Q♥\ufe0f", "q♡", " The Queen  of Hearts")),
        *((text, "10♥") for text in ("10H", "TH", "ten of hearts", "10 of hearts")),
        ("as", "A♠"),
        ("JOKER", "Joker"),
    ],
)
def test_cards_are_read_as_people_type_them(typed, card):
    assert parse_card("card", typed) == card


RANK_WORDS = "two,deuce three four five six seven eight nine ten,t jack,knave queen king ace"
SPELLINGS = {"joker": JOKER} | {
    f"{rank_word}{of}{suit_word}": rank + suit
    for rank, rank_words in zip(RANKS, RANK_WORDS.split(), strict=True)
    for suit, outline, name in zip(
        SUITS, "♧♢♡♤", ["club", "diamond", "heart", "spade"], strict=True
    )
    for rank_word in [rank.lower(), *rank_words.split(",")]
    for suit_word in (suit, outline, name[0], name, f"{name}s")
    for of in ("", "of")
}


@settings(max_examples=1000)
@given(
    st.sampled_from(["QH", "10♠", "ten of hearts", "joker"]),
    st.integers(0, 13),
    st.integers(0, 2),
    st.text(max_size=3) | st.text("0129ATKsch♦ ", max_size=2),
)
def test_a_damaged_card_is_refused_or_is_a_card(card, at, cut, inserted):
    text = card[:at] + inserted + card[at + cut :]
    try:
        parsed = parse_card("remove", text)
    except ValueError as error:
        parsed = str(error)
    letters = re.sub(r"[\s\ufe0e\ufe0f]", "", unicodedata.normalize("NFKC", text).lower())
    assert (
        parsed.startswith("remove must name a card")
        or parsed == SPELLINGS[letters.removeprefix("the")]
    )


@pytest.mark.parametrize(
    ("name", "cards", "groups", "order"),
    [
        ("old-maid", 51, {4: 12, 3: 1}, "offer"),
        ("old-maid-ace", 51, {4: 12, 3: 1}, "offer"),
        ("old-maid-colour", 51, {2: 25, 1: 1}, "offer"),
        ("old-maid-49", 49, {4: 12, 1: 1}, "offer"),
        ("old-maid-retail", 25, {2: 12, 1: 1}, "offer"),
        ("scabby-queen", 51, {4: 12, 2: 1, 1: 1}, "offer"),
        ("jackass", 51, {4: 12, 2: 1, 1: 1}, "offer"),
        ("black-peter", 31, {2: 15, 1: 1}, "reverse"),
        ("black-peter-37", 37, {2: 18, 1: 1}, "reverse"),
        ("black-peter-piquet", 31, {4: 7, 2: 1, 1: 1}, "reverse"),
        ("vieux-garcon", 51, {2: 25, 1: 1}, "reverse"),
        ("baba-nuki", 53, {4: 13, 1: 1}, "offer"),
        ("jiji-nuki", 52, {4: 13}, "offer"),
        ("jogo-do-mico", 49, {2: 24, 1: 1}, "offer"),
    ],
)
def test_presets(name, cards, groups, order):
    game = om.preset(name)
    sizes = group_sizes(game)
    assert (game.players, len(game.deck), game.order) == (4, cards, order)
    assert {size: sizes.count(size) for size in sizes} == groups


@pytest.mark.parametrize(
    ("name", "left"),
    [("scabby-queen", "Q♠"), ("jackass", "J♥"), ("vieux-garcon", "J♠"), ("baba-nuki", "Joker")],
)
def test_the_loser_holds_the_presets_odd_card(name, left):
    for index in range(10):
        game = om.replay(om.preset(name), index, rng=1)
        assert game.final_hands[game.loser] == (left,)


def test_every_listed_name_finds_its_preset():
    table = om.presets()
    assert len(table) == 22
    for name, others, call in table.to_numpy():
        for spelling in filter(None, [name, name.upper().replace("-", "_"), *others.split("; ")]):
            assert om.preset(spelling) == game_named(call)
    assert om.preset("vieux garc\u0327on") == om.preset("POUILLEUX")
    assert om.preset("Old Maid color") == OldMaid(match="colour")
    assert om.preset("ババ抜き") != om.preset("ジジ抜き")


def test_options_are_normalised():
    typed = OldMaid(np.int8(5), match="COLOR", order="Reverse", discard="after dealer-takes")
    assert repr(typed) == (
        "OldMaid(players=5, match='colour', order='reverse', discard='after_dealer_takes')"
    )
    assert OldMaid(bluff=np.array([1, 2, 3, 4])).bluff == (1.0, 2.0, 3.0, 4.0)
    assert MyShipSails(strategy=om.Patient(10)) == MyShipSails(strategy="Patient")
    assert OldMaid(2, read=np.float32([0.01, 1])).read == (0.01, 1.0)
    assert Deck.sets(5, size=2) == Deck.pairs(5)
    assert Deck.standard(remove="QS, qh,QD") == Deck.standard(remove=["QD", "QH", "QS"])


def test_negative_seats_follow_the_table_size():
    game = OldMaid(4, deal_from=-1).replace(players=7)
    assert game.deal_from == -1
    assert hand_sizes(game) == [8, 7, 7, 7, 7, 7, 8]


def test_any_labels_make_a_deck():
    assert group_sizes(OldMaid(2, Deck.from_cards([1, "1", 1.0, (2, 3), (2, 3)]))) == [2, 1, 2]
    assert Deck.from_cards("AABBC").cards == tuple("AABBC")


def test_raps():
    raps = om.preset("scabby-queen").deck.raps()
    assert np.dot(raps.index, raps["probability"]) == pytest.approx(363 / 51)
    assert raps["hard"].sum() == pytest.approx(25 / 51)


@given(old_maid_games() | passing_games())
def test_games_are_frozen_hashable_picklable_and_print_as_their_call(game):
    assert {game: 1}[pickle.loads(pickle.dumps(game))] == 1
    assert game_named(repr(game)) == game
    with pytest.raises(dataclasses.FrozenInstanceError):
        game.players = 5


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: OldMaid(deck=Deck.standard()), "no odd card"),
        (lambda: OldMaid(deck=Deck.standard(remove="QH", jokers=1)), "2 groups are odd"),
        (lambda: OldMaid(deck=Deck.standard(remove="QH,QS", jokers=1), match="colour"), "3 groups"),
        (lambda: OldMaid(deck=Deck.standard(jokers=1, hidden=True)), "partner for every card"),
        (lambda: OldMaid(deck=Deck.pairs(5), match="colour"), "needs a deck with suits"),
        (lambda: OldMaid(deck="standard"), "deck must be a Deck"),
        (lambda: OldMaid(6, Deck.pairs(2)), "players=6 is more than the 5 cards"),
        (lambda: OldMaid(3, Deck.pairs(2), discard="after_dealer_takes"), "two cards for every"),
        (lambda: OldMaid(1), "players must be .* from 2 to 32"),
        (lambda: OldMaid(True), "players must be .* not True"),
        (lambda: OldMaid(first=4), "first must be .* from -4 to 3 .* not 4"),
        (lambda: OldMaid(deal_from=-5), "deal_from"),
        (lambda: OldMaid(order="revers"), "did you mean 'reverse'"),
        (lambda: OldMaid(player=3), "no option 'player'.*did you mean 'players'"),
        (lambda: OldMaid().replace(ifout="next"), "did you mean 'if_out'"),
        (lambda: OldMaid(bluff=[1, 1]), "each of the 4 seats"),
        (lambda: OldMaid(read=[1, 1, float("nan"), 1]), r"read\[2\]"),
        (lambda: OldMaid(read=itertools.count(1)), "limit"),
        (lambda: om.preset("jiji-nuki", bluff=[1] * 4), "nobody knows the odd card"),
        (lambda: om.preset("babanuky"), "did you mean 'baba-nuki'"),
        (lambda: Deck.standard(remove=["QH", "QH"]), "2 × Q♥.*holds 1"),
        (lambda: Deck.piquet(remove="2H"), "holds 0"),
        (lambda: Deck.standard(remove="QX"), "remove must name a card.*'QX'"),
        (lambda: Deck.standard(remove="QS", odd="QS"), "Q♠ is not"),
        (lambda: Deck.standard(odd="QS", hidden=True), "excludes odd"),
        (lambda: Deck.standard(hidden="no"), "True or False"),
        (lambda: Deck.sets(3, size=3), "size must be even"),
        (lambda: Deck.from_cards([]), "has none"),
        (lambda: Deck.from_cards("cat cat dog"), "a list with one label a card"),
        (lambda: Deck.from_cards([[1], [1], [2]]), "hashable"),
        (lambda: Deck.pairs(3).raps(), "playing cards"),
        (lambda: MyShipSails(3), "from 4 to 7"),
        (lambda: MyShipSails(8), "from 4 to 7"),
        (lambda: MyShipSails(strategy=["greedy"] * 5), "each of the 4 seats"),
        (lambda: MyShipSails(strategy="gready"), "did you mean 'greedy'"),
        (lambda: MyShipSails(strategy=len), "instance of a Strategy"),
        (lambda: MyShipSails(max_passes=0), "max_passes"),
        (lambda: Ochse(players=5), "must be 4"),
        (lambda: Ochse(om.Patient), r"write Patient\(\)"),
        (lambda: om.Patient(0), "patience"),
    ],
)
def test_bad_rules_are_refused_by_name(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize(
    "make",
    [
        lambda table: OldMaid(3, hands=table),
        lambda table: OldMaid(3, bluff=table),
        lambda table: OldMaid(3, read=table),
        lambda table: MyShipSails(strategy=table),
        lambda table: om.Peek(table),
        Deck.from_cards,
        lambda table: om.sweep(OldMaid(), {"first": table}, games=1),
    ],
)
def test_a_dataframe_is_not_read_as_its_column_labels(make):
    with pytest.raises(TypeError, match="not a DataFrame; choose one row or column"):
        make(pd.DataFrame([[5, 3, 5]]))


@pytest.mark.parametrize("label", ["Caf\u00e9", "Cafe\u0301"])
@pytest.mark.parametrize("typed", ["Caf\u00e9", "Cafe\u0301", "CAFE\u0301"])
def test_a_card_is_found_however_its_accent_is_typed(label, typed):
    deck = Deck.from_cards([label, label, "Maid"])
    assert OldMaid(2, deck, hands=[typed, 2]).hands == ((label,), 2)


def test_a_limit_is_not_offered_for_what_it_limits():
    with pytest.raises(TypeError, match=r"max_passes$"):
        MyShipSails(passes=2)
    with pytest.raises(TypeError, match="did you mean 'max_passes'"):
        MyShipSails(maxpasses=2)
