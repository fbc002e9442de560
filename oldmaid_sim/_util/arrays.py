"""The type of an array whose dtype is left to its comment."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
