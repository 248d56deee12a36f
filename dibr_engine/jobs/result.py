"""What a job yields."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np

from dibr_engine.arrays import Array, Depth, Mask
from dibr_engine.layout import Arrangement
from dibr_engine.quality.figures import Metrics
from dibr_engine.view import Gray, View


@dataclass(frozen=True, eq=False)
class Result:
    """One view of one frame. `holes` marks what the filler had to invent; `metrics` are the report's figures."""

    frame: int
    time: Fraction
    target: str
    view: View
    holes: Mask
    metrics: Metrics

    def on_host(self) -> Self:
        return replace(self, view=self.view.on_host(), holes=np.asarray(self.holes)) if self.view.on_device else self

    @property
    def rgb(self) -> Array:
        return self.view.rgb

    @property
    def inverse_depth(self) -> Depth:
        return self.view.inverse_depth


@dataclass(frozen=True, eq=False)
class StereoResult:
    """One frame of a stereo conversion. `eyes` holds "left", "right" or both, or a quilt's views by number."""

    frame: int
    time: Fraction
    eyes: Mapping[str, Result]
    arrangement: Arrangement

    @property
    def rgb(self) -> Array:
        """The eyes, packed."""
        return self.arrangement.picture([eye.view for eye in self.eyes.values()]).rgb


@dataclass(frozen=True, eq=False)
class RepairResult(Result):
    """One repaired frame. `holes` marks the invented pixels, and `uncertainty` is in the depth's units."""

    stored: Gray
    uncertainty: Array | None

    @property
    def depth(self) -> Array:
        """In the input's units and type."""
        return self.stored.values
