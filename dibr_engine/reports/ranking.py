"""Fillers in order of merit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.quality.figures import FIGURES, Metrics
from dibr_engine.quality.history import Entry
from dibr_engine.reports.columns import Columns
from dibr_engine.reports.paired import Difference, paired_difference
from dibr_engine.reports.rows import Row
from dibr_engine.reports.summary import Pool, across_scenes

# The first of these that is defined. No figure without a truth can rank quality: a flat grey never flickers.
_DEFAULT_FIGURES = ("psnr_y", "depth_rmse", "ms")


@dataclass(frozen=True)
class Standing:
    """One filler's line of the table. A filler that failed has the cause, no rank, and None for each figure.

    `differences` holds its ranking figure less that of each other filler.
    """

    rank: int | None
    filler: str
    metrics: Metrics
    failure: str | None = None
    scenes: Mapping[str, Metrics] = field(default_factory=dict)
    differences: Mapping[str, Difference] = field(default_factory=dict)

    @property
    def row(self) -> Row:
        row = asdict(self)
        return {"rank": self.rank, "filler": self.filler, "failure": self.failure} | row.pop("metrics") | row


class Ranking:
    def __init__(self) -> None:
        self._columns = Columns()
        self._pools: defaultdict[str, defaultdict[str, Pool]] = defaultdict(lambda: defaultdict(Pool))

    def add(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            self._columns.add(entry)
            self._pools[str(entry.filler)][str(entry.scene)].add(entry.metrics)

    def standings(self, figure: str | None, failures: Mapping[str, str]) -> tuple[str, list[Standing]]:
        """The figure that ranks them, and the fillers from the best to those that failed."""
        scenes = {
            filler: {scene: pool.figures for scene, pool in pools.items()}
            for filler, pools in self._pools.items()
            if filler not in failures
        }
        means = {filler: across_scenes(list(each.values())) for filler, each in scenes.items()}
        wanted = (figure, *_DEFAULT_FIGURES) if figure else _DEFAULT_FIGURES
        key = next(key for key in wanted if all(each[key] is not None for each in means.values()))
        badness = {filler: FIGURES[key].worse * (each[key] or 0) for filler, each in means.items()}
        order = sorted(means, key=badness.__getitem__)
        samples = {filler: self._samples(filler, key) for filler in order}
        ranked = [
            Standing(
                1 + sum(other < badness[filler] for other in badness.values()),
                filler,
                means[filler],
                None,
                scenes[filler],
                {other: _difference(samples[filler], samples[other]) for other in order if other != filler},
            )
            for filler in order
        ]
        return key, ranked + [Standing(None, filler, Pool().figures, cause) for filler, cause in failures.items()]

    def _samples(self, filler: str, key: str) -> list[Array]:
        """For each scene that has the figure, its value in each frame: the mean over the views."""
        views: defaultdict[str | None, list[Array]] = defaultdict(list)
        for series in self._columns.series:
            if series[2] == filler:
                views[series[0]].append(self._columns.values(series, key))
        frames = (np.ma.masked_invalid(each).mean(axis=0).compressed() for each in views.values())
        return [values for values in frames if values.size]


def _difference(ours: Sequence[Array], theirs: Sequence[Array]) -> Difference:
    """Across scenes if there are several, and else across the frames of the one."""
    if len(ours) == 1:
        return paired_difference(ours[0] - theirs[0], consecutive=True)
    return paired_difference(np.array([(a - b).mean() for a, b in zip(ours, theirs, strict=True)]), consecutive=False)
