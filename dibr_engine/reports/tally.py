"""The figures of a comparison, by filler and scene."""

from collections import defaultdict

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.quality.figures import Metrics
from dibr_engine.quality.history import Entry
from dibr_engine.reports.columns import Columns
from dibr_engine.reports.summary import Pool

Samples = dict[str, Array]  # By scene, a figure's value in each frame. NaN is undefined.


class Tally:
    def __init__(self) -> None:
        self._columns = Columns()
        self._pools: defaultdict[str, defaultdict[str, Pool]] = defaultdict(lambda: defaultdict(Pool))

    def add(self, entry: Entry) -> None:
        self._columns.add(entry)
        self._pools[str(entry.filler)][str(entry.scene)].add(entry.metrics)

    @property
    def figures(self) -> dict[str, dict[str, Metrics]]:
        """Pooled, by filler and scene."""
        return {filler: {name: pool.figures for name, pool in each.items()} for filler, each in self._pools.items()}

    @property
    def lengths(self) -> dict[str, int]:
        """The number of frames of each scene."""
        frames: defaultdict[str, set[int]] = defaultdict(set)
        for series in self._columns.series:
            frames[str(series[0])].update(self._columns.frames(series).tolist())
        return {scene: len(numbers) for scene, numbers in frames.items()}

    def samples(self, filler: str, key: str) -> Samples:
        """A frame's value is the mean over its views. Fillers that did not fail have the same frames."""
        samples = {}
        for scene in self._pools[filler]:
            views = [series for series in self._columns.series if (series[0], series[2]) == (scene, filler)]
            places = np.unique(np.concatenate([self._columns.frames(view) for view in views]), return_inverse=True)[1]
            values = np.concatenate([self._columns.values(view, key) for view in views])
            counts = np.bincount(places, ~np.isnan(values))
            samples[scene] = np.bincount(places, np.nan_to_num(values)) / np.where(counts, counts, np.nan)
        return samples
