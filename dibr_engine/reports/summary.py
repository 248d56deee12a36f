"""Figures pooled over frames."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from dibr_engine.quality.figures import FIGURES, FLAGS, Metrics

COUNTS = ("frames", "all_hole_frames", *FLAGS.values())
# These are also pooled as FFmpeg does, by their squared error, which one perfect frame cannot inflate.
_OVERALL = {name: f"{name}_overall" for name in ("psnr_y", "psnr_u", "psnr_v")}


class Pool:
    """The mean of each figure over the frames where it is defined, and some counts. It keeps no rows."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._sums: defaultdict[str, float] = defaultdict(float)

    def add(self, metrics: Metrics) -> None:
        self._counts["frames"] += 1
        self._counts["all_hole_frames"] += metrics["hole_fraction"] == 1  # A mean would hide them.
        for name, value in metrics.items():
            if value is None:
                continue
            if name in FLAGS:
                self._counts[FLAGS[name]] += bool(value)
                continue
            self._counts[name] += 1
            self._sums[name] += value
            if name in _OVERALL:
                self._sums[_OVERALL[name]] += 10 ** (-value / 10)

    @property
    def figures(self) -> Metrics:
        counts, sums = self._counts, self._sums
        return (
            {name: counts[name] for name in COUNTS}
            | {name: sums[name] / counts[name] if counts[name] else None for name in FIGURES}
            | {key: -10 * math.log10(sums[key] / counts[n]) if counts[n] else None for n, key in _OVERALL.items()}
        )


def across_scenes(scenes: Sequence[Metrics]) -> Metrics:
    """Counts add up, and in a mean each scene weighs the same."""
    defined = {name: [value for each in scenes if (value := each[name]) is not None] for name in Pool().figures}
    return {name: sum(each) if name in COUNTS else fmean(each) if each else None for name, each in defined.items()}
