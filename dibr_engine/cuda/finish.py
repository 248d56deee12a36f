"""Finishing."""

from collections.abc import Sequence

import numpy as np

from dibr_engine.arrays import Depth, Mask, Planes, Real
from dibr_engine.cuda.arrays import DeviceMask, DeviceView
from dibr_engine.cuda.behind import Lookouts, lookouts, seen_behind
from dibr_engine.cuda.loops import each_pixel, twin_of
from dibr_engine.view import View
from dibr_engine.warp import finish
from dibr_engine.warp.finish import is_silhouette, rematted, rim, softened
from dibr_engine.warp.geometry import real
from dibr_engine.warp.surface import TEAR_PIXELS


@twin_of(finish.finish)
def _finish(view: DeviceView, holes: DeviceMask, sources: Sequence[View], pixel: float) -> None:
    step, peak = np.float32(TEAR_PIXELS * pixel), np.float32(view.space.peak)
    other, silhouettes = view.color.copy(), DeviceMask(holes.shape)
    _find(holes.shape, view.inverse_depth, step, silhouettes)
    _rematte(
        holes.shape,
        view.color,
        view.inverse_depth,
        holes,
        silhouettes,
        lookouts(view, sources, pixel),
        step,
        peak,
        other,
    )
    _soften(holes.shape, other, holes, silhouettes, view.color)


@each_pixel
def _find(y: int, x: int, depth: Depth, step: Real, out: Mask) -> None:
    inside = 0 < y < depth.shape[0] - 1 and 0 < x < depth.shape[1] - 1
    out[y, x] = inside and is_silhouette(
        depth[y, x], depth[y, x - 1], depth[y, x + 1], depth[y - 1, x], depth[y + 1, x], step
    )


@each_pixel
def _rematte(
    y: int,
    x: int,
    color: Planes,
    depth: Depth,
    holes: Mask,
    silhouettes: Mask,
    sources: Lookouts,
    step: Real,
    peak: Real,
    out: Planes,
) -> None:
    if silhouettes[y, x]:
        dx, dy, a, b, c = rim(color, depth, holes, y, x, step)
        if dx or dy:
            old = seen_behind(sources, depth, real(x), real(y), dx, dy)
            if old[4]:
                out[0, y, x], out[1, y, x], out[2, y, x] = rematted(
                    color, depth, (real(x), real(y), dx, dy), old, (a, b, c), peak
                )


@each_pixel
def _soften(y: int, x: int, color: Planes, holes: Mask, silhouettes: Mask, out: Planes) -> None:
    if silhouettes[y, x]:
        out[0, y, x], out[1, y, x], out[2, y, x] = softened(color, holes, y, x)
