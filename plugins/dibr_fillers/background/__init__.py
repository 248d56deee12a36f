"""The usual spatial filler: a smooth guess from the background that rays meet, with texture from places like it."""

from dataclasses import replace

import numpy as np

from dibr_engine import Context, FillerSpec, View, hookimpl
from dibr_fillers.background.rays import Canvas, cast_rays
from dibr_fillers.background.smoothing import smooth
from dibr_fillers.background.texture import add_texture
from dibr_fillers.hidden import hidden_background
from dibr_fillers.spans import SAME_SURFACE_PIXELS, Spans


class Background:
    def fill(self, view: View, context: Context) -> View:
        if view.on_device:
            from dibr_fillers.background import gpu

            return gpu.fill(view, context)
        if np.array_equal(view.holes, view.depth_holes):
            return self._fill_both(view, context, texture=True)
        return self._fill_each_plane(view, context)

    def _fill_both(self, view: View, context: Context, *, texture: bool) -> View:
        # The second round is for whole lines that no ray got out of. After it, only a blank frame has holes.
        for vertical in (context.vertical, not context.vertical):
            if view.holes.any():
                view = view.transposed() if vertical else view
                _fill_rows(view, context, texture)
                view = view.transposed() if vertical else view
        view.holes.fill(False)
        view.depth_holes.fill(False)
        return view

    def _fill_each_plane(self, view: View, context: Context) -> View:
        """Where a pixel lacks only its colour or only its depth, the other is kept."""
        either = view.holes | view.depth_holes
        whole = replace(view, holes=either, depth_holes=either).map_arrays(np.copy)
        filled = self._fill_both(whole, context, texture=bool(view.holes.any()))
        np.copyto(view.color, filled.color, where=view.holes)
        np.copyto(view.inverse_depth, filled.inverse_depth, where=view.depth_holes)
        return view.filled(color=view.color, inverse_depth=view.inverse_depth)


def _fill_rows(view: View, context: Context, texture: bool) -> None:
    """Fill the colour and depth in place, and strike what was filled from `view.holes`."""
    spans = Spans.of(view)
    tolerance, peak = np.float32(SAME_SURFACE_PIXELS * context.depth_step), np.float32(view.space.peak)
    hidden = hidden_background(view, spans, context)
    clearance = np.empty((np.diff(spans.ends) - 1).sum(), np.float32)
    canvas = Canvas(view.color, view.inverse_depth, view.holes, tolerance, peak)
    cast_rays(canvas, spans.y, spans.ends, spans.depths, hidden, clearance)
    smooth(canvas, spans.y, spans.ends, clearance)
    if texture:
        add_texture(canvas._replace(holes=view.depth_holes), spans, view.space)


@hookimpl
def dibr_fillers() -> list[FillerSpec]:
    summary = "Continues the background into each hole, guided by depth."
    return [
        FillerSpec(
            "background",
            summary,
            lambda _: Background(),
            fills={"color", "depth"},
            in_place=True,
            quick=True,
            on_device=True,
        )
    ]
