"""The frames to look at, by number."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.quality.figures import FIGURES
from dibr_engine.reports.columns import Columns, Series
from dibr_engine.reports.curves import worst_of_each
from dibr_engine.reports.tables import Table

_FIGURES = (
    "psnr_y",
    "depth_rmse",
    "flicker",
    "fill_flicker",
    "guessed_fraction",
    "hole_fraction",
    "largest_hole",
    "disparity_range",
)
_FLAGS = {"over_comfort": "Over the comfort limit", "flat": "No depth, shown in 2D", "cut": "Cuts"}
_WORST, _STRETCHES = 5, 50  # The worst frames come from different stretches, so they show different trouble.
_MOST_RUNS = 100


def watch_list(columns: Columns, failed: Container[str | None]) -> Table:
    """Of a frame's views and fillers, the worst counts. A filler that `failed` does not."""
    scenes: defaultdict[str | None, list[Series]] = defaultdict(list)
    for series in columns.series:
        if series[2] not in failed:
            scenes[series[0]].append(series)
    rows = [
        [*[str(scene)] * (len(scenes) > 1), *row]
        for scene, members in scenes.items()
        if len(frames := max(map(columns.frames, members), key=len)) > 1
        for row in _rows(columns, members, frames)
    ]
    header = ["Scene"] * (len(scenes) > 1) + ["By", "Frames"]
    several = any(len(members) > 1 for members in scenes.values())
    return Table(header, rows, len(header), ["Each value is the worst of that frame's views and fillers."] * several)


def _rows(columns: Columns, members: Sequence[Series], frames: Array) -> Iterator[tuple[str, str]]:
    def worst(key: str, sign: int = 1) -> Array:
        every = (sign * columns.values(series, key) for series in members)
        return np.fmax.reduce([values for values in every if len(values) == len(frames)])

    for key in _FIGURES:
        figure = FIGURES[key]
        badness = worst(key, figure.worse)
        found = sorted(worst_of_each(badness, _STRETCHES), key=lambda i: -badness[i])
        if texts := [f"{frames[i]} ({figure.text(figure.worse * badness[i])})" for i in found[:_WORST] if badness[i]]:
            yield figure.label, ", ".join(texts)
    for key, label in _FLAGS.items():
        if not np.isnan(flags := worst(key)).all():
            yield label, _runs(frames[flags == 1])


def _runs(frames: Array) -> str:
    if not frames.size:
        return "none"
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    texts = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RUNS]]
    return ", ".join(texts) + f", and more: {len(frames)} frames in all" * (len(runs) > _MOST_RUNS)
