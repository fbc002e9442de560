import errno
import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DATA, old_maid_games, passing_games

import oldmaid_sim as om

RELEASED = DATA / "format_1"


@settings(max_examples=50)
@given(old_maid_games() | passing_games(), st.integers(0, 2**200))
def test_a_result_survives_a_round_trip(game, seed):
    result = om.simulate(game, 50, rng=seed)
    result.save("result.json")
    loaded = om.load(Path("result.json"))
    assert (loaded, loaded.game, loaded.seed) == (result, game, seed)
    assert (str(loaded), repr(loaded.game)) == (str(result), repr(game))


@pytest.mark.parametrize("fractions", [False, True])
def test_an_exact_result_survives_a_round_trip(fractions):
    result = om.exact(om.OldMaid(3, om.Deck.pairs(4), read=[3, 1, 0.1]), fractions=fractions)
    result.save("exact.json")
    assert om.load("exact.json").loss_by_seat().equals(result.loss_by_seat())
    assert om.load("exact.json").length().equals(result.length())


def test_another_tools_rewrite_is_no_damage():
    result = om.simulate(om.OldMaid(2, om.Deck.from_cards("ééß"), read=[2, 1]), 50, rng=1)
    result.save("result.json")
    data = json.loads(Path("result.json").read_text(encoding="utf-8"))
    text = json.dumps(data, indent=2, sort_keys=True, ensure_ascii=False).replace("2.0", "2")
    Path("result.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert om.load("result.json") == result


def test_a_failed_save_leaves_the_old_file(monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    old = om.simulate(om.OldMaid(), 10, rng=1)
    old.save("result.json")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"cannot write result\.json: No space"):
        om.simulate(om.OldMaid(), 10, rng=2).save("result.json")
    assert om.load("result.json") == old
    assert os.listdir() == ["result.json"]


def test_save_does_not_replace_a_store():
    runs = om.sweep(om.OldMaid(), games=10, store="runs.sqlite")
    with pytest.raises(ValueError, match="is a database"):
        runs.result().save("runs.sqlite")
    with pytest.raises(FileNotFoundError, match="folder does not exist"):
        runs.result().save("nowhere/result.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 5', "newer .* upgrade"),
        ('"seed": "1"', '"seed": "2"', "damaged.*checksum"),
        ('"players": 5', '"players": 4', "damaged.*checksum"),
        ("oldmaid_sim result", "shopping list", "not a saved result"),
        ("{", "[" * 100_000, "damaged"),
    ],
    ids=["newer", "seed", "game", "foreign", "nested"],
)
def test_a_changed_file_is_refused(old, new, message):
    Path("changed.json").write_text(
        (RELEASED / "old-maid.json").read_text(encoding="utf-8").replace(old, new), encoding="utf-8"
    )
    with pytest.raises(ValueError, match=message):
        om.load("changed.json")


def damaged(content, where, cut, inserted):
    at = int(where * len(content))
    return content[:at] + inserted + content[at + cut :]


def load_or_error(path):
    try:
        return om.load(path)
    except ValueError as error:
        return error


@settings(max_examples=600)
@given(
    st.sampled_from(sorted(RELEASED.glob("*.json"))),
    st.integers(0, 9999),
    st.sampled_from([0, 1, 1, 2, 30, 10**6]),
    st.binary(max_size=2)
    | st.sampled_from([b"7", b"-", b"null", b"1e999", b"NaN", b"[", b'"', b" "]),
)
def test_damage_to_a_result_is_refused_or_harmless(path, where, cut, inserted):
    Path("damaged").write_bytes(damaged(path.read_bytes(), where / 10_000, cut, inserted))
    found = load_or_error("damaged")
    assert "damaged" in str(found) if isinstance(found, ValueError) else found == om.load(path)


STORE = (RELEASED / "store.sqlite").read_bytes()
USED_BYTES = [at for at in range(len(STORE)) if any(STORE[at : at + 4])]


@settings(max_examples=600)
@given(st.sampled_from(USED_BYTES), st.binary(min_size=1, max_size=3), st.integers(0, 9))
def test_damage_to_a_store_is_refused_or_harmless(at, written, truncate):
    Path("whole").write_bytes(STORE)
    content = STORE[:at] + written + STORE[at + len(written) :]
    Path("damaged").write_bytes(content if truncate else content[:at])
    found = load_or_error("damaged")
    if isinstance(found, ValueError):
        assert "damaged" in str(found)  # the file's name
    else:
        assert found.summary().equals(om.load("whole").summary())
