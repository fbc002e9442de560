"""The tools that engines are built from: the reference engines' base, and the kernels' cache."""

import functools
import hashlib
import os
import re
import sys
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from oldmaid_sim.core import IMPORTED_AT
from oldmaid_sim.core.engine import Hands
from oldmaid_sim.core.stream import Stream
from oldmaid_sim.core.tally import Halt

_PACKAGE = Path(__file__).parents[1]
_MOST_CACHE_BYTES = 100_000_000
_CHECKSUM_BYTES = 32
_OUR_FILE = re.compile(r"\w+-[0-9a-f]{24}\.nbc")  # numba's own names have more dots


class ReferenceGame:
    """A game in progress. A card is an index into `names`, and hands are kept sorted."""

    hands: list[list[int]]

    def __init__(self, names: Sequence[str], stream: Stream) -> None:
        self.names = names
        self.stream = stream
        self.length = 0

    def over(self) -> bool:
        raise NotImplementedError

    def take_turn(self) -> None:
        raise NotImplementedError

    def play(self, halt: Halt) -> None:
        halt.check()
        while not self.over():
            self.take_turn()
            halt.check()

    def deal(self, sizes: Sequence[int], order: Sequence[tuple[int, int]]) -> list[list[int]]:
        """Return the hands, followed by the cards that are left over.

        Think of the hands as a row of empty places. Each (card, on_offer) in `order` takes a
        uniformly chosen place among the first `on_offer` that are still free. When all the free
        places are on offer, this is the same as shuffling and dealing.
        """
        sizes = [*sizes, len(self.names) - sum(sizes)]
        piles: list[list[int]] = [[] for _ in sizes]
        places = [pile for pile, size in enumerate(sizes) for _ in range(size)]
        for position, (card, on_offer) in enumerate(order):
            piles[places.pop(self.stream.below(on_offer, position))].append(card)
        return [sorted(pile) for pile in piles]

    def named(self, hands: Sequence[Sequence[int]]) -> Hands:
        return tuple(tuple(self.names[card] for card in hand) for hand in hands)


class KernelFile:
    """A kernel's code on disk. A damaged or read-only cache costs only the time to compile.

    The file is named after a hash of the package's whole source, Python, numpy and `conditions`,
    whose repr must cover all else that the code was compiled from. It carries a checksum.
    """

    def __init__(self, name: str, conditions: object) -> None:
        self._name = name
        self._conditions = conditions, sys.version, sys.flags.optimize, np.__version__

    def read(self) -> bytes | None:
        for path in self._paths():
            with suppress(OSError):
                stored = path.read_bytes()
                payload = stored[_CHECKSUM_BYTES:]
                if stored[:_CHECKSUM_BYTES] == _checksum(path, payload):
                    with suppress(OSError):
                        os.utime(path)  # marks it as recently used
                    return payload
        return None

    def write(self, payload: bytes) -> None:
        for path in self._paths():
            # It has one of our names, so that a draft that a killed process leaves is removed too.
            draft = path.with_name(f"draft-{uuid.uuid4().hex[:24]}.nbc")
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                try:
                    draft.write_bytes(_checksum(path, payload) + payload)
                    draft.replace(path)
                finally:
                    draft.unlink(missing_ok=True)
                _remove_least_used(path.parent)
                return

    def _paths(self) -> list[Path]:
        """There are none if the source is missing, or may differ from what was imported."""
        with suppress(OSError):
            sources, source_hash = _source()
            if sources and all(each.stat().st_mtime <= IMPORTED_AT for each in sources):
                key = repr((source_hash, self._conditions)).encode()
                name = f"{self._name}-{hashlib.sha256(key).hexdigest()[:24]}.nbc"
                return [folder / name for folder in _cache_folders()]
        return []


@functools.cache
def _source() -> tuple[list[Path], bytes]:
    sources = sorted(_PACKAGE.rglob("[!.]*.py"))  # skips editors' lock files
    return sources, hashlib.sha256(b"".join(map(Path.read_bytes, sources))).digest()


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def _cache_folders() -> list[Path]:
    """Where kernels are looked for. They are written to the first folder that allows it."""
    config = sys.modules.get("numba.core.config")  # It is slow to import just for this.
    if chosen := getattr(config, "CACHE_DIR", None) or os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "oldmaid_sim")]
    users = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    folders = [_PACKAGE / "__pycache__", users / "numba" / "oldmaid_sim"]
    return [folder for folder in folders if folder.is_absolute()]  # The user may have no home.


def _remove_least_used(folder: Path) -> None:
    """Keep the cache within its size. Earlier releases' files, in folders nearby, count too."""
    files = []
    for path in folder.parent.glob("**/*.nbc" if folder.parent == _PACKAGE else "*/*.nbc"):
        if _OUR_FILE.fullmatch(path.name):
            with suppress(OSError):  # Another process may have just removed it.
                status = path.stat()
                files.append((status.st_mtime, status.st_size, path))
    total = 0
    for _, size, path in sorted(files, reverse=True):
        if (total := total + size) > _MOST_CACHE_BYTES:
            with suppress(OSError):
                path.unlink()
