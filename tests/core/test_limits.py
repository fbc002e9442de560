"""Every limit from both sides. test_disruption.py starts the largest runs."""

import pytest
from support import game_named, python

import oldmaid_sim as om
from oldmaid_sim import Deck, OldMaid

# Just inside, just outside, and the limit that the refusal names.
LIMITS = [
    ("OldMaid(32)", "OldMaid(33)", "32"),
    ("OldMaid(deck=Deck.pairs(255))", "Deck.pairs(256)", "512"),
    ("OldMaid(deck=Deck.sets(1, 510))", "Deck.sets(1, 512)", "512"),
    (
        "OldMaid(deck=Deck.standard(packs=9, jokers=44, hidden=True))",
        "Deck.standard(packs=9, jokers=45)",
        "512",
    ),
    (
        "OldMaid(deck=Deck.from_cards([*range(256)] * 2, True))",
        "Deck.from_cards(range(513))",
        "512",
    ),
    ("Ochse(max_passes=10**6)", "Ochse(max_passes=10**6 + 1)", "1,000,000"),
    ("OldMaid(2, bluff=[100, 0.01])", "OldMaid(2, bluff=[100.01, 1])", "100"),
    ("OldMaid(2, read=[0.01, 100])", "OldMaid(2, read=[0.0099, 1])", "0.01"),
]


@pytest.mark.slow
def test_just_inside_works_under_a_cap_on_memory():
    pytest.importorskip("resource")
    code = f"""
import resource
resource.setrlimit(resource.RLIMIT_DATA, (2**30,) * 2)
from oldmaid_sim import Deck, Ochse, OldMaid, records, replay, simulate
for game in [{", ".join(inside for inside, _, _ in LIMITS)}]:
    print(simulate(game, 3000, workers=2).games, len(records(game, 10)))
print(replay(OldMaid(), 10**12 - 1, rng=1).index, len(records(OldMaid(2), 1000, max_bytes=104_000)))
"""
    finished = python(code)
    assert finished.stdout == "3000 10\n" * len(LIMITS) + "999999999999 1000\n", finished.stderr


@pytest.mark.parametrize(("outside", "limit"), [row[1:] for row in LIMITS])
def test_just_outside_is_refused(outside, limit):
    with pytest.raises(ValueError, match=limit):
        game_named(outside)


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        (lambda: om.simulate(OldMaid(), 10**12 + 1), "1,000,000,000,000"),
        (lambda: om.replay(OldMaid(), 10**12, rng=1), "999,999,999,999"),
        (lambda: om.sweep([OldMaid()] * 9091, {"players": range(2, 13)}), "100,001 cells.*100,000"),
        (lambda: om.records(OldMaid(2), 1001, max_bytes=104_000), "1,000 games"),
        (lambda: Deck.standard(packs=10**9), "512"),
        (lambda: Deck.pairs(10**5000), "512"),
    ],
)
def test_a_call_past_a_limit_is_refused(call, limit):
    with pytest.raises(ValueError, match=limit):
        call()
