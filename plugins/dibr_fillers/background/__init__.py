"""The default filler: each hole pixel looks around along rays, and averages the background that they meet."""

from dataclasses import replace

import numpy as np

from dibr_engine import Array, Context, FillerSpec, Real, View, hookimpl, look_behind
from dibr_fillers.background.rays import Canvas, cast_rays
from dibr_fillers.background.smoothing import smooth
from dibr_fillers.spans import OUTSIDE, SAME_SURFACE_PIXELS, Spans


class Background:
    def fill(self, view: View, context: Context) -> View:
        if not np.array_equal(view.holes, view.depth_holes):
            return self._fill_each_plane(view, context)
        # The second round is for whole lines that no ray got out of. After it, only a blank frame has holes.
        for vertical in (context.vertical, not context.vertical):
            if view.holes.any():
                view = view.transposed() if vertical else view
                _fill_rows(view, context)
                view = view.transposed() if vertical else view
        view.holes.fill(False)
        view.depth_holes.fill(False)
        return view

    def _fill_each_plane(self, view: View, context: Context) -> View:
        """Where a pixel lacks only its colour or only its depth, the other is kept."""
        either = view.holes | view.depth_holes
        filled = self.fill(replace(view, holes=either, depth_holes=either).map_arrays(np.copy), context)
        np.copyto(view.color, filled.color, where=view.holes)
        np.copyto(view.inverse_depth, filled.inverse_depth, where=view.depth_holes)
        return view.filled(color=view.color, inverse_depth=view.inverse_depth)


def _fill_rows(view: View, context: Context) -> None:
    """Fill the colour and depth in place, and strike what was filled from `view.holes`."""
    spans = Spans.of(view)
    tolerance, peak = np.float32(SAME_SURFACE_PIXELS * context.depth_step), np.float32(view.space.peak)
    hidden = _hidden_background(view, spans, context, tolerance)
    clearance = np.empty((np.diff(spans.ends) - 1).sum(), np.float32)
    canvas = Canvas(view.color, view.inverse_depth, view.holes, tolerance, peak)
    cast_rays(canvas, spans.y, spans.ends, spans.depths, hidden, clearance)
    smooth(canvas, spans.y, spans.ends, clearance)


def _hidden_background(view: View, spans: Spans, context: Context, tolerance: Real) -> Array:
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
    return [FillerSpec("background", summary, lambda _: Background(), fills={"color", "depth"}, in_place=True)]
