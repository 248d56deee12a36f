"""The per-frame figures of a page, cut down to what a screen can show without losing a bad frame."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.quality.figures import FIGURES
from dibr_engine.reports.columns import Columns, Series

_CURVE_POINTS, _PAGE_POINTS = 1000, 200_000  # The second is about 3 MB.
_MOST_VIEWS = 9  # In one chart.
_MOST_CUTS = 100  # More would hide the curves.


def charts(columns: Columns) -> list[dict[str, Any]]:
    """Groups of curves that belong in one chart: one view by each filler, or else a few views."""
    series = columns.series
    by_view = len({filler for _, _, filler in series}) > 1 or len(series) > _MOST_VIEWS or any(s[0] for s in series)
    groups: defaultdict[str, list[Series]] = defaultdict(list)
    for scene, view, filler in series:
        groups[", ".join(filter(None, [scene, view])) if by_view else ""].append((scene, view, filler))
    points = min(max(_PAGE_POINTS // max(len(series) * len(FIGURES), 1), 1), _CURVE_POINTS)
    return [_group(columns, name, members, points, 2 if by_view else 1) for name, members in groups.items()]


def _group(columns: Columns, name: str, members: Sequence[Series], points: int, naming: int) -> dict[str, Any]:
    longest = max(members, key=lambda series: len(columns.frames(series)))
    frames = columns.frames(longest)
    cuts = frames[columns.values(longest, "cut") == 1]
    figures: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for key, figure in FIGURES.items():
        for series in members:
            values = columns.values(series, key)
            if (kept := worst_of_each(figure.worse * values, points)).size:
                x, y = columns.frames(series)[kept], (values[kept] * figure.factor).round(figure.digits)
                figures[key].append({"name": series[naming], "x": x.tolist(), "y": y.tolist()})
    return {
        "name": name,
        "frames": frames[[0, -1]].tolist(),
        "stretch": -(-len(frames) // points),
        "cuts": cuts.tolist() if len(cuts) <= _MOST_CUTS else [],
        "figures": figures,
    }


def worst_of_each(badness: Array, count: int) -> Array:
    """The index of the greatest value in each of up to `count` equal stretches. NaN is left out."""
    stretch = -(-len(badness) // count)
    table = np.pad(np.nan_to_num(badness, nan=-np.inf), (0, -len(badness) % stretch), constant_values=-np.inf)
    worst = table.reshape(-1, stretch).argmax(axis=1) + np.arange(0, len(table), stretch)
    return worst[np.isfinite(table[worst])]
