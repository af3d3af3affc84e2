"""The type of a numpy array whose shape and dtype the docstring states."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
