"""The command's arguments."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import oldmaid_sim
from oldmaid_sim import checks
from oldmaid_sim.cli import commands
from oldmaid_sim.cli.values import RULE_OPTIONS, number


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a later option shares it.
        super().__init__(**settings, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)

    def parse_known_args(  # type: ignore[override]
        self, args: Sequence[str] | None = None, namespace: Any = None
    ) -> tuple[argparse.Namespace, list[str]]:
        options, unknown = super().parse_known_args(args, namespace)
        if unknown:
            hint = checks.suggestion(unknown[0].partition("=")[0], self._option_string_actions)
            self.error(f"unknown argument {checks.shown(unknown[0])}{hint}")
        return options, unknown


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="oldmaid-sim", description="Simulate and solve Old Maid and its relatives."
    )
    parser.add_argument("--version", action="version", version=oldmaid_sim.__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: Callable[[argparse.Namespace], None], *groups: Callable[[Any], None]) -> Any:
        sub = subparsers.add_parser(
            command.__name__, help=command.__doc__, description=command.__doc__
        )
        sub.set_defaults(command=command)
        for add_group in groups:
            add_group(sub)
        return sub

    add(commands.presets)
    add(commands.run, _add_rules, _add_sampling, _add_result_output)

    sub = add(commands.exact, _add_rules, _add_result_output)
    sub.add_argument("--fractions", action="store_true", help="give fractions, for a small game")
    sub.add_argument("--max-states", type=number, metavar="N", help="the largest chain to try")

    sub = add(commands.replay, _add_rules)
    sub.add_argument(
        "--index", type=number, default=0, metavar="N", help="the game's number, from 0"
    )
    sub.add_argument("--seed", required=True, help="the run's seed")

    sub = add(commands.sweep, _add_rules, _add_sampling, _add_table_output)
    sub.add_argument(
        "--vary",
        action="append",
        required=True,
        metavar="OPTION=VALUES",
        help="such as players=2..12 or match=rank,colour; repeat for a grid",
    )
    sub.add_argument("--store", metavar="FILE", help="keep the counts here, to resume or top up")
    sub.add_argument("--skip-impossible", action="store_true", help="leave such cells out")
    table = sub.add_mutually_exclusive_group()
    table.add_argument("--seats", action="store_true", help="a row a seat, not a row a cell")
    table.add_argument("--compare", metavar="OPTION", help="the effects of one swept option")

    sub = add(commands.compare, _add_rules, _add_sampling, _add_table_output)
    sub.add_argument(
        "--variant",
        action="append",
        nargs="+",
        required=True,
        metavar="OPTION=VALUE",
        help="changes to the baseline; label=TEXT names it, and preset=NAME starts from "
        "another game; repeat for more variants",
    )

    sub = add(commands.report, _add_rules, _add_sampling)
    sub.add_argument("--out", required=True, metavar="DIR", help="the folder to write into")
    sub.add_argument("--overwrite", action="store_true", help="replace files that are there")
    return parser


def _add_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("preset", nargs="?", default="old-maid", help="a name from `presets`")
    rules = parser.add_argument_group("changes to the preset's rules")
    for option, text in RULE_OPTIONS.items():
        rules.add_argument(f"--{option.replace('_', '-')}", metavar="VALUE", help=text)
    deck = parser.add_argument_group("changes to a standard or piquet deck")
    deck.add_argument(
        "--remove", action="append", metavar="CARDS", help="all the cards to take out"
    )
    deck.add_argument("--jokers", type=number, metavar="N", help="the number of jokers")
    deck.add_argument("--odd", metavar="CARD", help="a card that pairs with nothing")
    deck.add_argument(
        "--hidden", action="store_const", const=True, help="set one card aside unseen"
    )
    deck.add_argument("--packs", type=number, metavar="N", help="the number of packs")


def _add_sampling(parser: argparse.ArgumentParser) -> None:
    sampling = parser.add_argument_group("sampling")
    sampling.add_argument(
        "--games", type=number, metavar="N", help="such as 1e7; a million by default"
    )
    sampling.add_argument("--precision", type=number, metavar="P", help="in place of --games")
    sampling.add_argument("--seed", help="a whole number; a fresh one by default")
    sampling.add_argument("--engine", default="auto", help="auto, numpy, numba or reference")
    sampling.add_argument(
        "--workers", type=number, metavar="N", help="threads; all cores by default"
    )


def _add_result_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the tables as JSON")
    parser.add_argument("--plot", metavar="FILE", help="draw the chart by seat: PNG, SVG or PDF")
    parser.add_argument("--save", metavar="FILE", help="save the result, for oldmaid_sim.load")


def _add_table_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--exact", action="store_true", help="solve the games that fit exactly")
    parser.add_argument("--out", metavar="FILE", help="write the CSV here, not to standard output")
