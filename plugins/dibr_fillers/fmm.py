"""Depth-based fast marching (Oh, Yea and Ho 2009).

The foreground on a hole's rim is replaced with the background from the hole's other side. Telea's inpainting then
marches in from all sides and meets only background.
"""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from dibr_engine import Array, Context, Depth, FillerOptions, FillerSpec, Planes, Real, View, hookimpl, kernel
from dibr_fillers.spans import OUTSIDE, SAME_SURFACE_PIXELS, Spans
from dibr_fillers.telea import inpaint


class Options(FillerOptions):
    radius: int = Field(5, ge=1, le=100, description="How far around a pixel background is averaged, in pixels.")


@dataclass(frozen=True)
class FastMarching:
    options: Options

    def fill(self, view: View, context: Context) -> View:
        return (
            self._fill_rows(view.transposed(), context).transposed()
            if context.vertical
            else self._fill_rows(view, context)
        )

    def _fill_rows(self, view: View, context: Context) -> View:
        spans, color = Spans.of(view), view.color.copy()
        tolerance = np.float32(SAME_SURFACE_PIXELS * context.depth_step)
        # The inpainting reads gradients, so it sees one pixel beyond its radius.
        band = self.options.radius + 1
        replace_foreground_rim(
            view.color, view.inverse_depth, spans.y, spans.ends, spans.depths, tolerance, band, color
        )
        return view.filled(color=inpaint(color, view.holes, self.options.radius))


@kernel
def replace_foreground_rim(
    color: Planes, depth: Depth, rows: Array, ends: Array, depths: Array, tolerance: Real, band: int, out: Planes
) -> None:
    """Give each foreground pixel within `band` of a span the colour of the closest such span's background end."""
    height, width = depth.shape
    closest = np.full((height, width), 2 * band * band + 1, np.int32)
    for i in range(len(rows)):
        side = 0 if depths[i, 0] <= depths[i, 1] else 1
        if depths[i, side] == OUTSIDE:
            continue
        first, last = ends[i, 0] + 1, ends[i, 1] - 1
        for y in range(max(rows[i] - band, 0), min(rows[i] + band + 1, height)):
            for x in range(max(first - band, 0), min(last + band + 1, width)):
                distance = (y - rows[i]) ** 2 + max(first - x, x - last, 0) ** 2
                if depth[y, x] > depths[i, side] + tolerance and distance < closest[y, x]:
                    closest[y, x] = distance
                    for channel in range(3):
                        out[channel, y, x] = color[channel, rows[i], ends[i, side]]


@hookimpl
def dibr_fillers() -> list[FillerSpec]:
    return [FillerSpec("fmm", "Depth-based fast marching (Oh, Yea and Ho).", FastMarching, Options, quick=True)]
