"""Fillers in order of merit."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from dibr_engine.quality.figures import FIGURES, Metrics
from dibr_engine.quality.history import Entry
from dibr_engine.reports.paired import Difference, paired_difference
from dibr_engine.reports.rows import Row
from dibr_engine.reports.summary import Pool, across_scenes
from dibr_engine.reports.summary_tables import ranking_table
from dibr_engine.reports.tally import Samples, Tally

# The first of these that is defined. No figure without a truth can rank quality: a flat grey never flickers.
_DEFAULT_FIGURES = ("psnr_y", "depth_rmse", "ms")


@dataclass(frozen=True)
class Standing:
    """One filler's line of the table. A filler that failed has the cause, no rank, and None for each figure.

    `differences` holds its ranking figure less that of each other filler, on the frames where both have it.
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


@dataclass(frozen=True)
class Comparison:
    """The fillers from the best to those that failed. It prints as a table, and a filler's name looks up its line.

    `notes` say where the ranking is not what was asked for, or leaves something out.
    """

    rank_by: str
    standings: Sequence[Standing]
    notes: Sequence[str] = ()

    def __getitem__(self, filler: str) -> Standing:
        return {standing.filler: standing for standing in self.standings}[filler]

    @property
    def summary(self) -> Row:
        """As the last line of the report holds it."""
        return {"rank_by": self.rank_by, "notes": list(self.notes), "ranking": [each.row for each in self.standings]}

    def __str__(self) -> str:
        return ranking_table(self.summary).text()


class Ranking:
    """Where some views have a truth, those alone count, so that a row's figures are all of the same views."""

    def __init__(self) -> None:
        self._with_truth, self._without = Tally(), Tally()

    def add(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            (self._with_truth if entry.scored else self._without).add(entry)

    def comparison(self, asked: str | None, failures: Mapping[str, str]) -> Comparison:
        """Ranked by the figure `asked`, unless no filler has it. Those that lack the figure come last."""
        tally = self._with_truth if self._with_truth.lengths else self._without
        scenes = {filler: each for filler, each in tally.figures.items() if filler not in failures}
        means = {filler: across_scenes(list(each.values())) for filler, each in scenes.items()}
        wanted = (asked, *_DEFAULT_FIGURES) if asked else _DEFAULT_FIGURES
        key = next((key for key in wanted if any(each[key] is not None for each in means.values())), wanted[0])
        badness = {
            filler: math.inf if (value := each[key]) is None else FIGURES[key].worse * value
            for filler, each in means.items()
        }
        samples = {filler: tally.samples(filler, key) for filler in sorted(means, key=badness.__getitem__)}
        ranks = {filler: 1 + sum(other < badness[filler] for other in badness.values()) for filler in samples}
        ranked = [
            Standing(rank, filler, means[filler], None, scenes[filler], _differences(filler, samples))
            for filler, rank in ranks.items()
        ]
        failed = [Standing(None, filler, Pool().figures, cause) for filler, cause in failures.items()]
        return Comparison(key, ranked + failed, list(self._notes(asked or key, key, means)) if ranked else [])

    def _notes(self, asked: str, key: str, means: Mapping[str, Metrics]) -> Iterator[str]:
        if not self._with_truth.lengths:
            yield "There is no truth to score against."
        elif lengths := self._without.lengths:
            scenes = (f"{count} frame{'s' * (count != 1)} of {scene}" for scene, count in lengths.items())
            yield f"Left out for lack of a truth: {', '.join(scenes)}."
        if not any(each["hole_fraction"] for each in means.values()):
            yield "There are no holes to fill."
        if asked != key:
            yield f"Cannot rank by {asked}: no filler has that figure here."
        if lacking := [filler for filler, each in means.items() if each[key] is None]:
            yield f"Last for lack of {key}: {', '.join(lacking)}."


def _differences(filler: str, samples: Mapping[str, Samples]) -> dict[str, Difference]:
    found = ((other, _difference(samples[filler], theirs)) for other, theirs in samples.items() if other != filler)
    return {other: difference for other, difference in found if difference}


def _difference(ours: Samples, theirs: Samples) -> Difference | None:
    """On the frames where both have the figure: across scenes if there are several, and else across those frames."""
    gaps = (ours[scene] - theirs[scene] for scene in ours if scene in theirs)
    scenes = [defined for gap in gaps if (defined := gap[~np.isnan(gap)]).size]
    if len(scenes) > 1:
        return paired_difference(np.array([gap.mean() for gap in scenes]), consecutive=False)
    return paired_difference(scenes[0], consecutive=True) if scenes else None
