"""Every frame's figures, packed, for what can only be worked out at the end."""

import math
from array import array
from collections import defaultdict

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.quality.figures import KEYS
from dibr_engine.quality.history import Entry

Series = tuple[str | None, str, str | None]  # Scene, view and filler.


class Columns:
    """A row takes about 100 bytes."""

    def __init__(self) -> None:
        self._frames: defaultdict[Series, array[int]] = defaultdict(lambda: array("q"))
        self._values: defaultdict[Series, array[float]] = defaultdict(lambda: array("f"))

    def add(self, entry: Entry) -> None:
        self._frames[entry.series].append(entry.frame)
        self._values[entry.series].extend([math.nan if (each := entry.metrics[key]) is None else each for key in KEYS])

    @property
    def series(self) -> list[Series]:
        return list(self._frames)

    def frames(self, series: Series) -> Array:
        return np.array(self._frames[series])

    def values(self, series: Series, key: str) -> Array:
        """NaN where the figure is undefined."""
        return np.frombuffer(self._values[series], np.float32)[KEYS.index(key) :: len(KEYS)].astype(np.float64)
