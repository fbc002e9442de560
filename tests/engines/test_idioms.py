"""Ways of writing Python, each of which must give plain Python's numbers or plain Python's error.

An idiom is the body of a method that has `table`, and `n` from 0 to 3. A line that starts with
`>` opens an idiom, and the lines under it belong to it. Lines that start with `#` are comments.
"""

import re
import textwrap

import pytest

import oldmaid_sim as om
from oldmaid_sim.engines import scripted
from oldmaid_sim.engines.compiler import CompiledBatch
from oldmaid_sim.engines.scripted import Trial

SURROUNDINGS = """
import collections, enum, functools, math, types
import numpy as np
import oldmaid_sim as om

POINTS, GRID, NAMES = {"a": 1, "b": 2.5}, [[1, 2], [3, 4, 5]], ("a", "b", "c", "a")
WEIGHTS, FLAGS = np.array([3, 1, 4, 1]), np.array([True, False, True, True])
OBJECTS, SMALL = np.array([True, 2.5, 1, 0], dtype=object), np.array([200, 1, 2, 3], np.uint8)
ODD, LIMIT, TALLY = frozenset({1, 3}), 3, collections.Counter([1, 1, 2])
Pair = collections.namedtuple("Pair", "low high", defaults=[9])
Run = collections.namedtuple("Run", "count")
Suit, Mode = enum.IntEnum("Suit", "CLUBS HEARTS"), enum.Enum("Mode", "FAST SLOW")
PAIR, SETTINGS, config = Pair(2, 7), types.SimpleNamespace(bonus=4), types.ModuleType("config")
config.FINE = 6

class Trump(enum.IntEnum):
    HIGH = 1
    def __gt__(self, other): return True

class Scorer:
    base = 2
    def __init__(self, times): self.times = times
    def score(self, x): return x * self.times + self.base

SCORER = Scorer(3)

def scaled(x, by=2, *more, plus=0): return x * by + sum(more) + plus
def adder(k): return lambda x: x + k
def twice(f, x): return f(f(x))
def maybe(n): return scaled if n else None
def factorial(n): return n * factorial(n - 1) if n else 1
def with_options(**options): return 1
def rolls(table, times):
    for _ in range(times):
        yield table.below(6)
def endless(x):
    while True:
        yield x
        x += 1
@functools.cache
def cached(n): return n
ADD_FIVE = adder(5)

class Parent(om.CardGame, counters=["idiom", "answer"]):
    sizes: tuple[int, ...] = (3, 5, 7, 9)
    style: str = "bold"
    limit: int | None = None
    BONUS = 10
    def take_turn(self, table): pass
    def is_over(self, table): return True
    def winner(self, table): return table.below(4)
    def _worth(self, n): return n + self.BONUS

class Mixin:
    def _worth(self, n): return 2 * super()._worth(n) if n else super()._worth(7)

class Base(Mixin, Parent):
    @staticmethod
    def _half(n): return n / 2
    @classmethod
    def _bonus(cls, n): return cls.BONUS + n
    @property
    def _largest(self): return max(self.sizes)
"""

# These never go back to Python.
EVERYDAY = """
# Numbers
> score = [0] * 4; score[n] += 0.5; return sum(score)
> sizes = [3, 5, 7, 9]; sizes[n] /= 2; return sizes[n]
> seen = [False] * 4; seen[n] += 1; seen[n] += 1; return seen[n]
> return any([n == 1, n == 2]) + 2 * all([n, n - 1])
> counts = np.zeros(4, dtype=int); counts[n] += 1.5; return counts[n]
> return -7 // (n + 1) + -7 % (n + 1) + (n > 1) + (n > 2)
> x = 1 if n else 0.5; return x * 3 // 2
# Control flow
> while n < 3:
      n += 2
      if n == 3: break
  else: return -n
  return n
> for i in range(n):
      if i == 2: break
  else: return 50
  return i
> total = 0
  for i in range(6):
      if i == n: continue
      for j in range(i):
          if j > n: break
          total += j
  return total
> while True:
      n += table.below(3)
      if n > 5: return n
> return 0 < table.below(4) <= n < table.below(5)
> return (n and 2.5) or (n - 1 and None) or 7
> return len([] or [n, n]) + (not n) + (not [n])
> if (roll := table.below(6)) > n: return roll
  return -roll
> a, b, c = n, 1, 2; a, b, c = c, a, b; return 100 * a + 10 * b + c
> xs = [1, 2, 3, 0]; n, xs[n] = xs[n], n; return xs[0] + 4 * xs[1] + 16 * xs[2] + 64 * n
> a = b = [n]; a += [1]; a = a + [2]; return len(b)
> first, *middle, y, z = range(n + 3); return first + len(middle) + 10 * y + 100 * z
> (a, b), [c, *d] = divmod(n, 2), table.hand(n); return a + 2 * b + c + len(d)
> return 1 if n == 0 else 2.5 if n == 1 else True if n == 2 else -1
> match n:
      case 0 | 1: return 5
      case x if x > 2: return x
      case _: return -1
> match NAMES[n]:
      case "a": return 1
      case "b": return 2
  return 0
> try: x = 6 // (n + 1)
  except ZeroDivisionError: x = 0
  else: x += 1
  finally: n += 10
  return x + n
> for i in range(3):
      try:
          if i == n: break
      finally: n += table.below(2)
  return n
> assert n < 4, f"{n} is too large"
  if n > 9: raise ValueError(f"bad {n}")
  return n
> x = n
  if n: n += 1
  del x
  return n
> xs = [4, 5, 6, 7]; del xs[n]; return xs[1]
> best = None
  for seat in range(4):
      if best is None or table.card(seat, n) > table.card(best, n): best = seat
  return best
> most = -1
  for seat in range(4):
      if table.card(seat, 0) > most: most, best = table.card(seat, 0), seat
  return best
> best = None
  for card in table.hand(n):
      if not best or (table.suit(card), card) > best: best = table.suit(card), card
  return best[1]
> most = -math.inf
  for card in table.hand(n): most = max(most, table.rank(card))
  return most + (n < float(LIMIT))
# Comprehensions and closures
> return sum([a * b for a in range(n + 1) for b in range(a) if b != 1])
> grid = [[r * c for c in range(4)] for r in range(4)]; return grid[n][3]
> xs = [n for n in range(n + 2)]; return len(xs) + 10 * n
> x = 7; ys = [x + y for y in [x for x in range(n)]]; return sum(ys) + x
> total = 0
  for k in range(3): total += sum(k * j for j in range(n)) + len([j for j in range(4) if j > k])
  return total
> squares = {k: k * k for k in range(4)}; return squares[n] + len({k % 2 for k in range(n)})
> k = 1; f = lambda x, k=k: x + k; k = 5; return f(n) + k
> xs = [1]; f = lambda: len(xs); xs.append(n); return f()
> def worth(card: int, extra=n) -> int: return table.rank(card) + extra
  return worth(3) + worth(extra=1, card=9)
> f = adder(n); k = 9; return f(1) + ADD_FIVE(k)
> return twice(lambda x: twice(lambda y: y + n, x), 1)
> item = best = n; return max(range(4), key=lambda s: table.card(s, item) + best)
> return max(range(4), key=lambda s: max(table.hand(s)[: n + 1]))
> return sorted(range(4), key=lambda s: sorted(table.hand(s))[n])[0]
> return sorted(table.hand(n), key=lambda c: (-table.suit(c), table.rank(c)))[0]
> return min(table.hand(n), key=table.suit) + sum(map(table.rank, table.hand(0)))
> return len(list(filter(lambda c: c % 2, table.hand(n))))
> def outer(k):
      def inner(j): return j + k + n
      return inner(1) + (lambda: inner(2))()
  return outer(5)
# Generators are lazy.
> return any(table.below(3) == 0 for _ in range(9))
> return all(roll > n for roll in rolls(table, 5))
> later = rolls(table, 2); first = table.below(6); return first + 6 * sum(later)
> later = (table.below(9) for _ in range(table.below(4))); return table.below(5) - sum(later)
> unused = rolls(table, 3); return n
> return sum(a * b for a, b in zip(rolls(table, 4), rolls(table, n)))
> for x in endless(n):
      if x > 5: return x
> return 3 in rolls(table, 6)
> xs = [1, 2]; doubled = (2 * x for x in xs); xs.append(n); return sum(doubled)
> a, b = rolls(table, 2); return a - b
> return sum(sum(x for x in row) for row in GRID) + tuple(x + n for x in GRID[0])[1]
> return max(table.card(s, n) for s in range(4)) - min(rolls(table, 3)) + sorted(rolls(table, 2))[0]
> xs = [n]; xs.extend(rolls(table, 2)); xs += rolls(table, 1); return len(set(x % 3 for x in xs))
> return max(enumerate(table.hand(n)), key=lambda p: p[1] % 7)[0] + [*zip(GRID[0], GRID[1])][1][1]
> return next(c for c in table.hand(n) if c >= 0) + next((c for c in range(n) if c > 1), -1)
> def evens():
      for card in table.hand(n):
          if card > 40: return
          if card % 2 == 0: yield card
  return sum(i * card for i, card in enumerate(evens(), 1))
# Calls and classes
> return scaled(n) + scaled(n, 3, 4, 5) + scaled(by=4, x=n, plus=0.5)
> pair = n, 3; return scaled(*pair) + scaled(1, *pair) + len((*pair, *table.hand(0)))
> return scaled(plus=table.below(9), x=table.below(5))
> return table.card(place=n, seat=1)
> size = table.size; return size(n)
> return self._worth(n)
> if n: n += 1
  return super()._worth(n)
> return Parent._worth(self, n) + super(Mixin, self)._worth(n)
> return self._half(n) + Base._half(1) + self._largest + self.BONUS + Base.BONUS
> return self._bonus(n) + Base._bonus(1)
> return self.sizes[n] + (self.style == "bold") + (self.limit or 2) + (self.limit is None)
# Globals
> return POINTS.get(NAMES[n], 0) + POINTS["a"] + GRID[n % 2][-1] + (n in ODD) + (n in {0, 1})
> return WEIGHTS[n] / 2 + WEIGHTS.sum() + (5 if FLAGS[n] else 0) + table.size(WEIGHTS[1])
> return (n == Suit.HEARTS) + Suit.CLUBS + (Mode.FAST is Mode.SLOW)
> low, high = PAIR; made = Pair(n); return low + PAIR.high + made.high * made[0]
> return SETTINGS.bonus + config.FINE + SCORER.times + math.pi
> return SCORER.score(n)
# Aliases and changes
> rows = [[0] * 2] * 2; rows[0][1] = n; return rows[1][1]
> xs = [1, 2, 3, 4]
  for x in xs:
      if x > n: xs.remove(x)
  return sum(xs)
> xs = [n]
  for x in xs:
      if x < 5: xs.append(x + 2)
  return len(xs)
> for card in table.hand(0): table.move(card, 0, n or 1)
  return table.size(1)
> pair = [], n; pair[0].append(4); copy = pair[0][:]; copy[0] = 1; return pair[0][0]
> counts = {}
  for name in NAMES[n:]: counts[name] = counts.get(name, 0) + 1
  return counts[max(counts, key=counts.get)]
> seen = set()
  for card in table.hand(n): seen.add((table.suit(card), card % 2))
  return len(seen)
> by_suit = {}
  for card in table.hand(n): by_suit.setdefault(table.suit(card), []).append(card)
  return sum(suit * len(cards) for suit, cards in by_suit.items())
> totals = {seat: table.card(seat, n) for seat in range(4)}
  return max(totals.values()) + (n in totals.keys()) + sorted(totals.items(), reverse=True)[0][1]
> xs = [0, 0]; xs[table.below(2)] += table.below(9); xs[table.below(2)] = table.below(7)
  return xs[0] + sum({table.below(3): table.below(5) for _ in range(3)}.values())
> x = (1, 2) if n else [1, 2]; y = x; x += (3,); return len(y)
> path = ()
  for i in range(n): path += (i / 2,)
  return sum(path)
> table.turn = 99; table.turn = n; table.direction *= -1; return table.turn * table.direction
"""

# These compile, and at least some of their games are played in Python. Many raise an error.
GUARDED = """
> return min(2 ** (70 + n), 1000)
> return 2 ** -(n + 1)
> return math.log2(n - n)
> return (2**62 + n) * 4 % 1000
> return (1 << 61 + n) >> 60
> for seat in range(n):
      if seat > 1: best = seat
  return best
> for i in range(n): pass
  return i
> x = 1
  if n: del x
  return x
> if n: x = 1
  return sum(x for _ in range(2))
> best = None if n else 1; return best + 1
> best = None if n else 1; return best < 3
> try: return 6 // n
  except ZeroDivisionError: return -1
> try: return [1, 2][n]
  finally: table.below(2)
> try:
      if n: raise KeyError(n)
  except KeyError as error: return error.args[0]
  return 9
> assert n; return 1
> a, b = range(n); return a + b
> a, *b, c = [1] * n; return a
> return max(range(n))
> counts = {5: 6}; return next(counts.values()) if n > 2 else next(iter(range(n)))
> return POINTS[NAMES[n]]
> return undefined if n else 0
> return self.missing if n else table.missing
> counts = {0: 1}
  for key in counts: counts[n] = 2
  return len(counts)
> counts = {0: 1}; values = counts.values(); counts[n] = 5; return sum(values)
> xs = [1, 2, 3]
  for x in reversed(xs): del xs[0]; n += x; xs.clear()
  return n
> return table.size(n > 1)
> table.turn = (True, 1.0, None, 2)[n]; return table.turn
> table.players = n; return 0
> table.remember(0, n / 2 if n else 1); return table.recall(0)
> return table.rank(n) == ("Q", 12, None, "K")[n]
> return FLAGS[n] + FLAGS[0]
> return (FLAGS[n] is True) + [5, 6][int(FLAGS[n])]
> return WEIGHTS[n] * 2**62 > 0
> x = [n] if n else n; add = x.append; return 1
> return table.card(0, 11 + n)
"""

# After `!` come some words of the refusal.
REFUSED = """
> return list({n + 8, n + 16, n + 1, n + 35})[0]  ! sorted(
> return 1 if maybe(n) is None else 2  ! choose with `if`
> return (scaled if n else adder)(1) + table.size(0)  ! choose with `if`
> return [scaled, adder][n % 2](1)  ! with `if`
> k = 1; f = lambda: k; k = n; return f()  ! changed after
> k = 1; later = (k for _ in range(2)); k = n; return sum(later)  ! changed after
> k = 1; f = (lambda: lambda: k)(); k = n; return f()  ! changed after
> once = rolls(table, 2); return sum(once) + sum(once)  ! list(...)
> return any((last := x) > n for x in range(4))  ! outer function
> return factorial(n)  ! factorial calls itself
> return with_options(a=n)  ! name each argument
> return scaled(*table.hand(n))  ! write each one out
> return cached(n)  ! remove its decorator
> return len(f"{n}")  ! builds text
> print(end=""); return n  ! replay
> import math; return n  ! top of the file
> xs = [1, 2]; xs[:1] = [n]; return xs[0]  ! slice
> return sum((lambda: (yield from range(n)))())  ! `for` loop
> return [Pair(n)][0].low  ! by position
> return [lambda: i for i in range(3)][n]()  ! choose between functions
> it = iter(range(5)); return sum(a * b for a, b in zip(it, it))  ! used twice
> global LIMIT; LIMIT = 3; return n  ! table.remember
> self.seen = n; return n  ! table.remember
> return table._turn  ! private
> return TALLY[n]  ! indexing with this Counter
> return SMALL[n] + SMALL[0] > 0  ! array
> return OBJECTS[n]  ! array
> return Trump.HIGH > n  ! `>` with this Trump
> return [Run(None)][0].count is None  ! can hold only
> return int(n, base=2) if n > 9 else 0  ! `int` with base=
> return super(int, self).real if n > 9 else 0  ! `super`
"""


def idioms_in(text):
    text = re.sub(r"^#.*\n", "", text, flags=re.MULTILINE)
    return [textwrap.dedent("  " + each).strip() for each in text.split("\n> ")[1:]]


def game_with(idioms, winner=None):
    """A game that tries one of the idioms, and notes its answer or that it raised an error."""
    lines = [SURROUNDINGS, "class Idioms(Base):"]
    for index, idiom in enumerate(idioms):
        lines += [f" def _idiom_{index}(self, table, n):", textwrap.indent(idiom, "  ")]
    lines += [" def winner(self, table):"]
    if winner:
        lines += [textwrap.indent(winner, "  ")]
    else:
        lines += [f"  which, n = table.below({len(idioms)}), table.below(4)", "  try:"]
        lines += [f"   if which == {i}: x = self._idiom_{i}(table, n)" for i in range(len(idioms))]
        lines += ["   table.add_to('answer', 0, int(64.0 * x))"]
        lines += ["  except Exception: table.add_to('answer', 1)"]
        lines += ["  table.add_to('idiom', 0, which)"]
    lines += ["  return table.below(4)"]
    scope = {"__name__": "idioms"}
    exec(compile("\n".join(lines), "idioms.py", "exec"), scope)
    return scope["Idioms"](), scope


def played(game, engine, games):
    """Each game's outcome, or else the error."""
    try:
        return om.records(game, games, rng=1, engine=engine).to_dict("index")
    except ValueError as error:
        return str(error)


@pytest.fixture(autouse=True)
def _no_plain_trial(monkeypatch):
    """The plain games that are played before each run would take most of the time."""
    monkeypatch.setattr(scripted, "play_twice", lambda *given: Trial(10, [0], [0]))


@pytest.fixture
def given_up(monkeypatch):
    """The lines at which games have gone back to Python."""
    lines, play = set(), CompiledBatch.play

    def watched(self, rows):
        play(self, rows)
        lines.update(self.lines_given_up_at)

    monkeypatch.setattr(CompiledBatch, "play", watched)
    monkeypatch.setattr(scripted, "_GAMES_COMPARED", 0)  # so that a failure names its idiom
    return lines


def groups_of(text, size=12):
    idioms = idioms_in(text)
    return [idioms[first : first + size] for first in range(0, len(idioms), size)]


def same_games(idioms):
    game, _ = game_with(idioms)
    plain, compiled = (played(game, engine, 40 * len(idioms)) for engine in ("reference", "numba"))
    assert not isinstance(compiled, str), compiled
    assert {row["idiom_0"] for row in plain.values()} == set(range(len(idioms)))
    assert not {idioms[row["idiom_0"]] for at, row in plain.items() if row != compiled[at]}
    return plain.values()


@pytest.mark.parametrize("idioms", groups_of(EVERYDAY))
@pytest.mark.slow
def test_everyday_python_stays_compiled(idioms, given_up):
    assert not {idioms[row["idiom_0"]] for row in same_games(idioms) if row["answer_1"]}
    assert not given_up


@pytest.mark.filterwarnings("ignore:.*went back to plain Python", "ignore:overflow")
@pytest.mark.parametrize("idioms", groups_of(GUARDED))
def test_guarded_python_gives_pythons_answer(idioms, given_up):
    same_games(idioms)
    assert given_up


@pytest.mark.parametrize("row", idioms_in(REFUSED))
def test_a_refusal_names_the_line_the_reason_and_a_rewrite(row):
    idiom, words = row.split("  ! ")
    message = played(game_with([idiom])[0], "numba", 1)
    assert re.search(r"(Idioms\._idiom_0|factorial)\S*, at line \d+ .* compiled: .+; .+", message)
    assert words in message


@pytest.mark.parametrize(
    ("idiom", "words"),
    [
        ("if n > 9: best = n\nreturn best", "UnboundLocalError"),
        ("return n > 1", "truth value"),
        ("table.turn = 4; return 0", "no seat 4"),
        ("return int(table.rank(n) == (12, 'Q')[n < 9])", "never equal the text"),
        ("GRID[0].append(n); return 0", "outlives the game"),
    ],
)
def test_an_error_in_a_rare_branch_is_pythons(idiom, words):
    rarely = "if table.below(400) == 0: return self._idiom_0(table, table.below(4))"
    plain, compiled = (
        played(game_with([idiom], rarely)[0], engine, 2000) for engine in ("reference", "numba")
    )
    assert words in plain
    assert compiled == plain


def test_a_global_that_changes_between_runs_is_read_again():
    game, scope = game_with(["return LIMIT + GRID[0][0] + SCORER.score(1) + config.FINE"])
    assert played(game, "numba", 1)[0]["answer_0"] == 64 * 15
    scope["GRID"][0][0] += 1
    scope["config"].FINE += 1
    scope["SCORER"].times += 1
    scope["LIMIT"] += 0.5
    assert played(game, "numba", 1)[0]["answer_0"] == 64 * 18.5


def test_a_generator_function_leaves_no_memory_behind(given_up):
    game, _ = game_with(["return sum([roll for roll in rolls(table, 50)])"])
    # A kernel's only memory is one array, and a game that filled it would go back to Python.
    om.simulate(game, games=100_000, rng=1, engine="numba")
    assert not given_up
