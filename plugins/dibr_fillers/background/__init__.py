"""The default filler: each hole pixel looks around along rays, and averages the background that they meet."""

from dataclasses import replace

import numpy as np

from dibr_engine import Array, Context, FillerSpec, View, hookimpl, look_behind
from dibr_fillers.background.rays import Canvas, cast_rays
from dibr_fillers.background.smoothing import smooth
from dibr_fillers.spans import OUTSIDE, SAME_SURFACE_PIXELS, Spans


class Background:
    def fill(self, view: View, context: Context) -> View:
        view = _fill_rows(view.transposed(), context).transposed() if context.vertical else _fill_rows(view, context)
        if view.holes.any():  # Whole lines that no ray got out of.
            view = (
                _fill_rows(view, context) if context.vertical else _fill_rows(view.transposed(), context).transposed()
            )
        return view.filled(color=view.color, inverse_depth=view.inverse_depth)


def _fill_rows(view: View, context: Context) -> View:
    holes = view.holes | view.depth_holes
    spans = Spans.of(view, holes)
    tolerance, peak = np.float32(SAME_SURFACE_PIXELS * context.depth_step), np.float32(view.space.peak)
    hidden = _hidden_background(view, spans, context, tolerance)
    color, depth = view.color.copy(), view.inverse_depth.copy()
    clearance = np.empty((np.diff(spans.ends) - 1).sum(), np.float32)
    left = np.zeros(holes.shape, bool)
    cast_rays(Canvas(color, depth, holes, tolerance, peak), spans.y, spans.ends, spans.depths, hidden, clearance, left)
    smooth(color, depth, left, spans.y, spans.ends, clearance, tolerance)
    return replace(view, color=color, inverse_depth=depth, holes=left, depth_holes=left)


def _hidden_background(view: View, spans: Spans, context: Context, tolerance: float) -> Array:
    """For a span with foreground at both ends, the background that the sources show beside that foreground.

    Returns (N, 2, 4), colour and inverse depth for each end. The depth is OUTSIDE where there is nothing to add.
    """
    hidden = np.full((len(spans.y), 2, 4), OUTSIDE)
    between = np.flatnonzero((spans.depths[:, 0] < OUTSIDE) & (spans.depths[:, 1] < OUTSIDE))
    edges = np.zeros((len(between), 2, 4), np.float32)
    edges[..., 0], edges[..., 1], edges[..., 2] = spans.ends[between], spans.y[between, None], (1, -1)
    found, seen = look_behind(view, context.sources, edges.reshape(-1, 4), context.depth_step)
    farther_end = np.minimum(spans.depths[between, 0], spans.depths[between, 1]).repeat(2)
    found[~seen | (found[:, 3] >= farther_end - 2 * tolerance), 3] = OUTSIDE
    hidden[between] = found.reshape(-1, 2, 4)
    return hidden


@hookimpl
def dibr_fillers() -> list[FillerSpec]:
    summary = "Continues the background into each hole, guided by depth."
    return [FillerSpec("background", summary, lambda _: Background(), fills={"color", "depth"})]
