"""The commands and flags of `oldmaid-sim`."""

import argparse
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

import oldmaid_sim
from oldmaid_sim.analysis.tournament import LINE_UP_GAMES
from oldmaid_sim.cli import commands, values
from oldmaid_sim.cli.commands import PLOT_COLUMNS
from oldmaid_sim.core import checks
from oldmaid_sim.results.comparison import SECONDS_PER_DRAW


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


def with_values_joined(words: Sequence[str]) -> list[str]:
    """Rejoin a number such as 1 000 000, which the shell splits. No preset's name is a number.

    Any number after --vary's values is joined to them, to be judged as if they had been quoted.
    So is a list with spaces beside its commas, such as --names Al, Bo, Cy.
    """
    joined: list[str] = []
    for word in words:
        flag, last = ["", "", *joined][-2:]
        swept = (flag == "--vary" or last.startswith("--vary=")) and word[:1].isdecimal()
        in_list = {flag, last.partition("=")[0]} & {"--names", "--columns"} and (
            word.startswith(",") or (last.endswith(",") and not word.startswith("-"))
        )
        if (
            swept
            or in_list
            or re.fullmatch(r"\d{1,3}( \d{3})+", f"{last.rpartition('=')[2]} {word}")
        ):
            joined[-1] += f" {word}"
        else:
            joined.append(word)
    return joined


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
    add(commands.run, _add_rules, _add_sampling, _add_result_output, _add_names)

    sub = add(commands.exact, _add_rules, _add_result_output, _add_names)
    sub.add_argument("--fractions", action="store_true", help="give fractions, for a small game")
    sub.add_argument(
        "--max-states", type=values.whole, metavar="N", help="the largest chain to try"
    )

    sub = add(commands.replay, _add_rules)
    sub.add_argument(
        "--index", type=values.identifier, default=0, metavar="N", help="the game's number, from 0"
    )
    sub.add_argument("--seed", type=values.seed, required=True, help="the run's seed")

    sub = add(commands.sweep, _add_rules, _add_sampling, _add_table_output)
    sub.set_defaults(preset=None)  # It may be in --vary instead.
    sub.add_argument(
        "--vary",
        action="append",
        required=True,
        metavar="OPTION=VALUES",
        help="such as players=2-12, match=rank,colour or preset=old-maid,go-fish; "
        "repeat for a grid",
    )
    sub.add_argument("--store", metavar="FILE", help="keep the counts here, to resume or top up")
    sub.add_argument("--skip-impossible", action="store_true", help="leave such cells out")
    sub.add_argument(
        "--plot",
        metavar="FILE",
        help="draw the seats, or the effects of --compare: PNG, SVG or PDF",
    )
    sub.add_argument("--plot-column", choices=PLOT_COLUMNS, help="draw this column instead")
    _add_report(sub)
    sub.add_argument("--focus", metavar="OPTION", help="the swept option that --report is about")
    table = sub.add_mutually_exclusive_group()
    table.add_argument("--seats", action="store_true", help="give a row for each seat")
    table.add_argument("--compare", metavar="OPTION", help="the effects of one swept option")
    _add_minutes(sub)
    _add_pace(sub, values.paces, "; or one a preset, as in old-maid=4,go-fish=8")

    sub = add(commands.compare, _add_rules, _add_sampling, _add_table_output, _add_pace)
    sub.add_argument(
        "--variant",
        action="append",
        nargs="+",
        required=True,
        metavar="OPTION=VALUE",
        help="changes to the baseline; label=TEXT names it, and preset=NAME starts from "
        "another game; repeat for more variants",
    )

    sub = add(commands.fairest, _add_rules, _add_sampling)
    sub.add_argument("--exact", action="store_true", help="solve the games that fit exactly")
    sub.add_argument("--json", action="store_true", help="print the ranking as JSON")
    sub.add_argument("--out", metavar="FILE", help="write it as CSV too; - is standard output")

    sub = add(commands.report, _add_rules, _add_sampling, _add_names, _add_minutes, _add_pace)
    sub.add_argument("--out", required=True, metavar="DIR", help="the folder to write into")
    sub.add_argument("--overwrite", action="store_true", help="replace files that are there")
    sub.add_argument("--title", metavar="TEXT", help="the heading")

    add(commands.observed, _add_sheet, _add_rule_flags, _add_report, _add_result_output)

    sub = add(commands.evening, _add_rules, _add_sampling, _add_summary_output, _add_names)
    sub.add_argument("--rounds", type=values.whole, required=True, metavar="N", help="how many")
    sub.add_argument("--dealer", default="left", help="who deals next: left, loser or same")
    sub.add_argument("--simulate", action="store_true", help="even if it can be solved exactly")

    sampling = partial(_add_sampling, by_default=f"{LINE_UP_GAMES:,} a line-up")
    sub = add(commands.tournament, _add_rules, sampling, _add_summary_output)
    sub.set_defaults(preset="my-ship-sails")
    sub.add_argument(
        "--strategies",
        action="append",
        metavar="A,B,...",
        help="such as patient,greedy,patient:5; the four built-in ones by default",
    )
    return parser


def _add_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("preset", nargs="?", default="old-maid", help="a name from `presets`")
    _add_rule_flags(parser)


def _add_rule_flags(parser: argparse.ArgumentParser) -> None:
    groups: dict[str, Any] = {}
    for name, (flag, games) in values.rule_flags().items():
        title = f"rules of {'; '.join(games)}"
        if title not in groups:
            groups[title] = parser.add_argument_group(title)
        how = (
            {"action": "append_const", "const": "yes"}
            if flag.switch
            else {"action": "append", "metavar": "VALUE"}
        )
        groups[title].add_argument(values.flag_name(name), help=flag.help.replace("%", "%%"), **how)


def _add_sampling(parser: argparse.ArgumentParser, by_default: str = "a million") -> None:
    sampling = parser.add_argument_group("sampling")
    sampling.add_argument(
        "--games",
        type=values.whole,
        metavar="N",
        help=f"such as 1e7, 10M or 50,000; {by_default} by default",
    )
    sampling.add_argument("--precision", type=values.real, metavar="P", help="in place of --games")
    sampling.add_argument("--seed", type=values.seed, help="a whole number; a fresh one by default")
    sampling.add_argument("--engine", default="auto", help="auto, numpy, numba or reference")
    sampling.add_argument(
        "--workers", type=values.whole, metavar="N", help="threads; all cores by default"
    )


def _add_result_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the tables as JSON")
    parser.add_argument("--plot", metavar="FILE", help="draw the chart by seat: PNG, SVG or PDF")
    parser.add_argument("--save", metavar="FILE", help="save the result, for oldmaid_sim.load")
    _add_minutes(parser)
    _add_pace(parser)


def _add_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", metavar="DIR", help="write a report into this folder")
    parser.add_argument("--overwrite", action="store_true", help="let --report replace files")
    parser.add_argument("--title", metavar="TEXT", help="the heading of --report")


def _add_sheet(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sheet",
        metavar="SHEET",
        help="a CSV, xlsx, xls or ods file with a row for each game, and a column loser or winner",
    )
    parser.add_argument(
        "--names",
        action="append",
        required=True,
        metavar="A,B,...",
        help="one table's players, clockwise from the first dealer; repeat for more tables",
    )
    parser.add_argument(
        "--dealers",
        metavar="WAY",
        help="who dealt next, if the sheet has no column dealer: left, loser or same",
    )
    parser.add_argument(
        "--columns",
        action="append",
        metavar="COLUMN=HEADING",
        help="other headings, such as loser=Verlierer,dealer=Geber",
    )
    parser.add_argument(
        "--game",
        dest="preset",
        default="old-maid",
        help="a name from `presets`; old-maid by default",
    )
    parser.add_argument("--out", metavar="FILE", help="write a CSV table too; - is standard output")


def _add_minutes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--minutes", type=values.real, metavar="M", help="add the chance of ending within this time"
    )


def _add_pace(parser: argparse.ArgumentParser, read: Any = values.real, more: str = "") -> None:
    parser.add_argument(
        "--seconds-per-draw",
        type=read,
        metavar="S",
        help=f"the time that a step of play takes; {SECONDS_PER_DRAW:g} by default{more}",
    )


def _add_names(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--names", metavar="A,B,...", help="the players, clockwise from seat 0")


def _add_summary_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the tables as JSON")
    parser.add_argument("--plot", metavar="FILE", help="draw the chart: PNG, SVG or PDF")
    parser.add_argument("--out", metavar="FILE", help="write a CSV table too; - is standard output")


def _add_table_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--exact", action="store_true", help="solve the games that fit exactly")
    parser.add_argument("--out", metavar="FILE", help="write the CSV here; - is standard output")
