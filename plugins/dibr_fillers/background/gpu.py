"""The same filler on device arrays. A span is found from its first pixels, so there is no list of spans."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from dibr_engine import Array, Context, Mask, Planes, Real
from dibr_engine.cuda import (
    DeviceArray,
    DeviceMask,
    DeviceView,
    each_item,
    each_pixel,
    lookouts,
    nowhere,
    on_device,
    seen_behind,
)
from dibr_fillers.background.gpu_texture import add_texture
from dibr_fillers.background.rays import ONE, ZERO, Canvas, fill_span
from dibr_fillers.background.smoothing import WIDEST, background_mean, reach_of
from dibr_fillers.hidden import CLEARLY_BEHIND, may_hide
from dibr_fillers.spans import OUTSIDE, SAME_SURFACE_PIXELS

NOT_HIDDEN = (OUTSIDE, OUTSIDE, OUTSIDE, OUTSIDE)
_SPACINGS = [WIDEST >> halvings for halvings in range(WIDEST.bit_length())]


def fill(view: Any, context: Context) -> Any:
    either, none = view.holes | view.depth_holes, nowhere(view.holes.shape)
    if view.holes is view.depth_holes:
        whole = _fill_both(view, context, texture=True)
    else:  # Where a pixel lacks only its colour or only its depth, the other is kept.
        copy = replace(view, color=view.color.copy(), inverse_depth=view.inverse_depth.copy(), holes=either)
        filled, whole = _fill_both(replace(copy, depth_holes=either), context, texture=view.holes.any()), view
        planes = (filled.color, filled.inverse_depth), (view.color, view.inverse_depth)
        _copy_into(either.shape, view.holes, view.depth_holes, *planes)
    return replace(whole, holes=none, depth_holes=none)


def _fill_both(view: Any, context: Context, *, texture: bool) -> Any:
    for vertical in (context.vertical, not context.vertical):
        if view.holes.any():
            view = (
                _fill_rows(view.transposed(), context, texture).transposed()
                if vertical
                else _fill_rows(view, context, texture)
            )
    return view


def _fill_rows(view: DeviceView, context: Context, texture: bool) -> DeviceView:
    """Returns it with the holes that no ray got out of."""
    tolerance, peak = np.float32(SAME_SURFACE_PIXELS * context.depth_step), np.float32(view.space.peak)
    canvas, (count, pixels) = Canvas(view.color, view.inverse_depth, view.holes, tolerance, peak), view.holes.listed
    sources = lookouts(view, context.sources, context.depth_step)
    margin = np.float32(CLEARLY_BEHIND * context.depth_step if may_hide(view, context) else np.inf)
    # The passes go to and fro between two pictures, and the last must end in the view's.
    colors = [view.color, view.color.copy()]
    clearance, left = DeviceArray(view.holes.shape), cast(Any, DeviceMask.full(view.holes.shape, 0, bool))
    _cast_rays(count, pixels, canvas._replace(color=colors[len(_SPACINGS) % 2]), sources, margin, clearance, left)
    for remaining, spacing in zip(range(len(_SPACINGS), 0, -1), _SPACINGS, strict=True):
        before = canvas._replace(color=colors[remaining % 2], holes=left)
        _smooth(count, pixels, before, clearance, spacing, colors[(remaining - 1) % 2])
    if texture:
        add_texture(canvas._replace(holes=view.depth_holes), view.holes, view.space)
    return replace(view, holes=left)


@on_device
def _hidden(sources: Any, canvas: Canvas, y: int, end: int, dx: Real, limit: Real) -> tuple[Real, ...]:
    a, b, c, depth, weight = seen_behind(sources, canvas.depth, np.float32(end), np.float32(y), dx, ZERO)
    return (a, b, c, depth) if weight and depth < limit else NOT_HIDDEN


@each_item
def _cast_rays(i: int, pixels: Array, canvas: Canvas, sources: Any, margin: Real, clearance: Array, left: Mask) -> None:
    """The first two pixels of each span fill it."""
    width = canvas.holes.shape[1]
    y, x = divmod(pixels[i], width)
    parity = int(x > 0 and canvas.holes[y, x - 1])
    start, stop = x - 1 - parity, x + 1
    if start >= 0 and canvas.holes[y, start]:
        return
    while stop < width and canvas.holes[y, stop]:
        stop += 1
    depths = canvas.depth[y, start] if start >= 0 else OUTSIDE, canvas.depth[y, stop] if stop < width else OUTSIDE
    hidden = NOT_HIDDEN, NOT_HIDDEN
    if start >= 0 and stop < width:
        limit = min(depths[0], depths[1]) - margin
        hidden = _hidden(sources, canvas, y, start, ONE, limit), _hidden(sources, canvas, y, stop, -ONE, limit)
    fill_span(canvas, y, (start, stop), depths, hidden, parity, clearance[y, start + 1 :])
    for each in range(x, stop, 2):
        left[y, each] = not clearance[y, each]


@each_item
def _smooth(i: int, pixels: Array, canvas: Canvas, clearance: Array, spacing: int, out: Planes) -> None:
    y, x = divmod(pixels[i], canvas.holes.shape[1])
    if clearance[y, x] and reach_of(clearance[y, x]) >= spacing:
        out[0, y, x], out[1, y, x], out[2, y, x] = background_mean(canvas, y, x, spacing)
    else:
        out[0, y, x], out[1, y, x], out[2, y, x] = canvas.color[0, y, x], canvas.color[1, y, x], canvas.color[2, y, x]


@each_pixel
def _copy_into(
    y: int, x: int, holes: Mask, depth_holes: Mask, filled: tuple[Array, Array], out: tuple[Array, Array]
) -> None:
    if holes[y, x]:
        for channel in range(3):
            out[0][channel, y, x] = filled[0][channel, y, x]
    if depth_holes[y, x]:
        out[1][y, x] = filled[1][y, x]
