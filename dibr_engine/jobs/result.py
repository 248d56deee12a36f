"""What a job yields."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from dibr_engine.arrays import Array, Depth, Mask
from dibr_engine.defaults import Layout
from dibr_engine.layout import pack
from dibr_engine.quality.figures import Metrics
from dibr_engine.view import Gray, Picture, View


@dataclass(frozen=True, eq=False)
class Result:
    """One view of one frame. `holes` marks what the filler had to invent; `metrics` are the report's figures."""

    frame: int
    time: Fraction
    target: str
    view: View
    holes: Mask
    metrics: Metrics

    @property
    def rgb(self) -> Array:
        return self.view.rgb

    @property
    def inverse_depth(self) -> Depth:
        return self.view.inverse_depth


@dataclass(frozen=True, eq=False)
class StereoResult:
    """One frame of a stereo conversion. `eyes` holds "left", "right" or both, as the layout needs."""

    frame: int
    time: Fraction
    eyes: Mapping[str, Result]
    layout: Layout

    @property
    def rgb(self) -> Array:
        """The eyes, packed."""
        views = [eye.view for eye in self.eyes.values()]
        return Picture(pack([view.color for view in views], self.layout), views[0].space).rgb


@dataclass(frozen=True, eq=False)
class RepairResult(Result):
    """One repaired frame. `holes` marks the invented pixels, and `uncertainty` is in the depth's units."""

    stored: Gray
    uncertainty: Array | None

    @property
    def depth(self) -> Array:
        """In the input's units and type."""
        return self.stored.values
