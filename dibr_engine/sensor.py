"""A sensor's depth picture as a view to fill, and the filled view as a depth picture again."""

from dataclasses import dataclass, replace
from typing import get_args

import cv2
import numpy as np

from dibr_engine.arrays import Array, Depth, Mask
from dibr_engine.camera import Camera
from dibr_engine.defaults import EDGES, DepthKind, Edges
from dibr_engine.depth import DepthCoding
from dibr_engine.errors import DibrError, require_choice
from dibr_engine.filling import Chain
from dibr_engine.view import Gray, Picture, View
from dibr_engine.warp.snap import snap_to_surfaces

MAX_DILATION = 100


@dataclass(frozen=True)
class SensorRules:
    """The settings that `dibr_engine.repair_depth` describes."""

    depth_kind: DepthKind = "metric"
    invalid: float | None = None
    edges: Edges = EDGES
    dilate: int = 0
    max_hole: int | None = None

    def __post_init__(self) -> None:
        require_choice("depth kind", self.depth_kind, get_args(DepthKind))
        require_choice("edges", self.edges, get_args(Edges))
        if self.invalid is not None and not np.isfinite(self.invalid):  # These are always unknown.
            object.__setattr__(self, "invalid", None)
        if self.dilate not in range(MAX_DILATION + 1):
            raise DibrError(f"dilate must be a whole number of pixels from 0 to {MAX_DILATION}, not {self.dilate}")
        if self.max_hole is not None and not self.max_hole >= 0:
            raise DibrError(f"the largest hole must be 0 pixels or more, not {self.max_hole}")

    def coding(self, stored: Gray) -> DepthCoding:
        """Sensors and stereo matchers write 0 for unknown, so that is what it means unless another value is named."""
        coding = DepthCoding.relative(self.depth_kind, stored.bits)
        return replace(coding, invalid=self.invalid or 0, full_range=stored.full_range is not False)


@dataclass(frozen=True, eq=False)
class Measurement:
    """One depth picture, at its own size. `unknown` is to be estimated, and of that `skipped` is to stay as it is."""

    stored: Gray
    rules: SensorRules
    inverse_depth: Depth
    unknown: Mask
    skipped: Mask

    @classmethod
    def of(cls, stored: Gray, rules: SensorRules) -> "Measurement":
        depth, unknown = rules.coding(stored).decode(stored.values)
        skipped = np.zeros_like(unknown)
        if unknown.all():
            raise DibrError("has no valid pixel")
        if rules.max_hole is not None:
            _, holes, statistics, _ = cv2.connectedComponentsWithStats(unknown.view(np.uint8))
            skipped = unknown & (statistics[:, cv2.CC_STAT_AREA] > rules.max_hole).take(holes.astype(int))
        if rules.dilate:
            square = np.ones((int(rules.dilate),) * 2, np.uint8)
            unknown = unknown | (cv2.dilate((unknown & ~skipped).view(np.uint8), square) > 0)
        if unknown.all():
            raise DibrError(f"has no valid pixel left once its holes are dilated by {rules.dilate}")
        return cls(stored, rules, np.where(unknown, np.float32(0), depth), unknown, skipped)

    def view(self, picture: Picture) -> View:
        """At the larger of the two sizes. Each sample of smaller depth goes to the pixel under its centre."""
        (width, height), (columns, rows) = picture.size, self.stored.size
        if abs(width * rows - height * columns) >= max(width + height, columns + rows):
            raise DibrError(
                f"is {columns}x{rows}, which is not the shape of the colour, {width}x{height}; register it first"
            )
        size = max(width, columns), max(height, rows)
        color = picture.color if size == picture.size else np.stack([cv2.resize(p, size) for p in picture.color])
        depth, unknown = np.zeros(size[::-1], np.float32), np.ones(size[::-1], bool)
        samples = np.ix_(*map(_centers, self.unknown.shape, depth.shape))
        depth[samples], unknown[samples] = self.inverse_depth, self.unknown
        return View(color, picture.space, depth, Camera.frontal(size), np.zeros_like(unknown), unknown)

    def wanted(self, holes: Mask) -> Mask:
        """Those of a view's `holes` that are to be filled."""
        return holes & ~self.skipped[np.ix_(*map(_centers, holes.shape, self.unknown.shape))]

    def restore(self, view: View, holes: Mask) -> tuple[View, Gray, Mask]:
        """From a view whose `holes` were filled: the finished view, its depth as stored, and the invented pixels."""
        cells = tuple(map(_centers, holes.shape, self.unknown.shape))
        invented = self.wanted(holes) & ~view.depth_holes
        measured = self.inverse_depth[~self.unknown]
        depth = view.inverse_depth.clip(measured.min(), measured.max())
        if self.rules.edges == "sharp":
            snap_to_surfaces(depth, invented, self.inverse_depth, self.unknown, *cells)
            depth = depth.clip(measured.min(), measured.max())  # A move across many magnitudes may round to 0.
        view = replace(view, inverse_depth=depth, depth_holes=holes & ~invented)
        encoded, values = self.rules.coding(self.stored).encode(view), self.stored.values[np.ix_(*cells)]
        # float32 may round the largest value of a wider type to one that the type cannot hold.
        known = self.stored.values[~self.unknown]
        estimates = encoded.values[invented].astype(np.float64).clip(known.min(), known.max())
        values[invented] = estimates if values.dtype.kind == "f" else np.rint(estimates)
        if values.dtype.kind != "f":  # No estimate may be rounded onto the value for unknown.
            clash = invented & (values == (self.rules.invalid or 0))
            values[clash] = np.where(values[clash] < known.max(), 1, -1) + values[clash]
        return view, replace(encoded, values=values), invented

    def in_stored_units(self, spread: Depth, view: View) -> Array:
        """A small difference in the view's inverse depth, as one in the stored values."""
        if self.rules.depth_kind != "metric":
            return spread
        return np.divide(spread, view.inverse_depth**2, out=np.zeros_like(spread), where=~view.depth_holes)


def _centers(count: int, length: int) -> Array:
    """For each of `count` cells along a line, which of `length` cells along the same line holds its centre."""
    return (2 * np.arange(count) + 1) * length // (2 * count)


def require_depth_filler(chain: Chain) -> None:
    if not any("depth" in choice.spec.fills for choice in chain.choices):
        raise DibrError(f"the filler {chain.name} does not fill depth; `dibr fillers` says which do")
