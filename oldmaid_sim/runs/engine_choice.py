"""Chooses the engine for each game, and falls back to a slower one when numba fails."""

import importlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

from oldmaid_sim._util import checks
from oldmaid_sim._util.words import counted
from oldmaid_sim.core.family import CannotCompile, Engine, family_of
from oldmaid_sim.core.game import Game, traits_of
from oldmaid_sim.core.stream import run_key

ENGINES = ("auto", "numpy", "numba", "reference")

_WORTH_COMPILING = 3.0  # numba is used for work that would take more seconds than this without it
_CALL_SECONDS = 0.005  # the least time that a job takes without numba

_Value = TypeVar("_Value")
# Why a built-in engine has failed to compile in this process, so that no later task tries again.
_failures: dict[type[Engine], str] = {}


def check_engine(engine: object) -> str:
    name = checks.one_of("engine", engine, ENGINES)
    if name == "numba" and (trouble := numba_trouble()):
        raise ValueError(
            f"{checks.setting('engine', 'numba')} needs numba, {trouble}; "
            f"install oldmaid-sim with its 'fast' extra, or use {checks.setting('engine', 'auto')}"
        )
    return name


@cache
def numba_trouble() -> str | None:
    """Why numba can't be used, if it can't."""
    try:
        if importlib.import_module("numba").config.DISABLE_JIT:
            return "which NUMBA_DISABLE_JIT has switched off"
    except Exception as error:  # llvmlite raises OSError, and a mismatched numpy nearly anything
        return f"which cannot be imported ({error})"
    return None


def engines_for(game: Game) -> dict[str, Engine]:
    """The engines that implement all of a game's options, by name and with the fastest first."""
    return {
        each.name: each for each in family_of(game).engines_of(game) if not each.unsupported(game)
    }


def check_playable(game: Game, engine: str) -> None:
    for own in traits_of(game).own_code:
        if own.code is None:
            remedy = f"game.replace({own.option}=...)" if own.option else repr(game)
            raise ValueError(
                f"{own.noun} {own.name!r} was loaded without its code; give it again with {remedy}"
            )
    able, known = engines_for(game), family_of(game).engines_of(game)
    if not able:
        raise ValueError(
            f"no engine can play {traits_of(game).name} with {known[-1].unsupported(game)}"
        )
    if engine not in ("auto", *able):
        unsupported = next(
            (each.unsupported(game) for each in known if each.name == engine), traits_of(game).name
        )
        instead = next(name for name in (*able, "numba") if name != "numba" or len(able) == 1)
        raise ValueError(
            f"{checks.setting('engine', engine)} does not cover {unsupported}; "
            f"use {checks.setting('engine', 'auto')} or {instead!r}"
        )


def choose_engines(engine: str, work: Sequence[tuple[Game, int, int]]) -> list[Engine]:
    """Choose and prepare an engine for each (game, seed, number of games)."""
    able = [engines_for(game) for game, _, _ in work]
    worthwhile = engine == "auto" and _is_worth_compiling(work, able)
    uncompiled: dict[str, list[tuple[Game, int, Engine]]] = {}

    def prepared(first: Engine, game: Game, seed: int, games: int) -> Engine:
        key = run_key(game, seed)
        try:
            return first.prepared(game, key)
        except CannotCompile as error:
            if engine != "auto":
                raise ValueError(f"{error}. Or use engine='auto', for plain Python") from None
            plain = _fastest_without_numba(engines_for(game)).prepared(game, key)
            uncompiled.setdefault(str(error), []).append((game, games, plain))
            return plain

    chosen = []
    for (game, seed, games), engines in zip(work, able, strict=True):
        fast, plain = engines.get("numba"), _fastest_without_numba(engines)
        first = engines.get(engine) or (
            fast if fast and (worthwhile or fast.is_ready(game)) else plain
        )
        chosen.append(prepared(first, game, seed, games))
    for reason, slow in uncompiled.items():
        checks.warn(f"{reason}. As it is, it runs {_slowdown_in_words(slow)}")
    return chosen


def _is_worth_compiling(
    work: Sequence[tuple[Game, int, int]], able: list[dict[str, Engine]]
) -> bool:
    """Whether numba is installed, and these jobs together are long enough to repay compiling."""
    covered = [
        (game, games, _fastest_without_numba(engines))
        for (game, _, games), engines in zip(work, able, strict=True)
        if "numba" in engines
    ]
    seconds = [_CALL_SECONDS + games * plain.seconds(game) for game, games, plain in covered]
    if sum(seconds) <= _WORTH_COMPILING:
        return False
    slow = [each for each in covered if each[2].name == "reference"]
    if (trouble := numba_trouble()) and slow:
        checks.warn(
            f"without numba, {trouble}, this runs {_slowdown_in_words(slow)}; install oldmaid-sim "
            "with its 'fast' extra"
        )
    return not trouble


def _slowdown_in_words(work: Sequence[tuple[Game, int, Engine]]) -> str:
    seconds = sum(games * plain.seconds(game) for game, games, plain in work)
    games = sum(games for _, games, _ in work)
    wait = (
        counted(round(seconds), "second")
        if seconds < 120
        else counted(round(seconds / 60), "minute")
    )
    return f"in plain Python, over 100 times slower: about {wait} for {counted(games, 'game')}"


def with_fallback(
    work: Callable[[Engine], _Value], engine: Engine, game: Game, auto: bool
) -> tuple[_Value, str | None]:
    """Do some work on an engine, or under "auto" on the next best if numba can't compile.

    Kernels are compiled by the first task that needs them, which may be in another process. So
    any warning is returned with the work's result, for the caller to pass to `warn_once`.
    """
    if engine.name != "numba":
        return work(engine), None
    if numba_trouble():  # a cluster's worker may lack numba
        return work(_fastest_without_numba(engines_for(game))), None
    failure = _failures.get(type(engine)) if auto else None
    if failure is None:
        try:
            return work(engine), None
        except CannotCompile as error:
            if not auto:
                raise ValueError(f"{error}; engine='auto' would play without numba") from error
            failure = str(error)
        if not traits_of(game).own_code:  # one rule's failure says nothing about another's
            failure = _failures.setdefault(type(engine), failure)
    plain = _fastest_without_numba(engines_for(game))
    return work(plain), f"{failure}, so the same games are played on the slower {plain.name} engine"


@cache
def warn_once(warning: str | None) -> None:
    if warning:
        checks.warn(warning)


def _fastest_without_numba(engines: dict[str, Engine]) -> Engine:
    return min(engines.values(), key=lambda engine: engine.name == "numba")
