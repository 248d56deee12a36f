"""What a job yields."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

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
