import pytest

from oldmaid_sim.cli.flags import identifier, real, whole

MILLIONS = "1000000|1,000,000|1 000 000|1.000.000|1'000'000|1_000_000|10,00,000|1e6|1E+06|1M|1 m"
MILLIONS += "|1000k|0.001B|1000000.0| +1000000 |1\u202f000\u00a0000|\uff11\uff2d"


@pytest.mark.parametrize("text", MILLIONS.split("|"))
def test_a_million(text):
    assert whole("--games", text) == 10**6


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("100,000", 10**5),
        ("2.5M", 2_500_000),
        ("2,5k", 2500),
        ("1.250e3", 1250),
        ("−1", -1),
        ("1e30", 10**30),
        ("9" * 30, 10**30 - 1),
    ],
)
def test_other_whole_numbers(text, value):
    assert whole("--games", text) == identifier("--seed", text) == value


@pytest.mark.parametrize("text", ["100.000", "1.500", "1000.000", "1000,000", "1.500k", "1,500M"])
def test_a_mark_before_three_digits_is_ambiguous(text):
    with pytest.raises(ValueError, match=f"--games {text} is ambiguous"):
        whole("--games", text)


@pytest.mark.parametrize(
    "text",
    ["", ".", "k", "2.5", "1,00,0", "1,000.000", "1 0", "10⁶", "1e-1", "1e999999999", "nan", "1kk"],
)
def test_what_is_no_whole_number(text):
    with pytest.raises(ValueError, match="--games must be a whole number"):
        whole("--games", text)


def test_a_seed_that_a_spreadsheet_has_rounded():
    with pytest.raises(ValueError, match="looks rounded"):
        identifier("--seed", "1.23457E+14")


def test_real_numbers():
    assert {real("p", text) for text in ("0.007", "0,007", ".007", "7e-3", "0.7%", "0,7 %")} == {
        0.007
    }
    with pytest.raises(ValueError, match="ambiguous"):
        real("--minutes", "1,500")
