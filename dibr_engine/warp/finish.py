"""The last step: make new silhouettes look photographed."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any

import numpy as np

from dibr_engine.arrays import Array, Depth, Mask, Planes, Real
from dibr_engine.compiled import helper, kernel
from dibr_engine.view import View
from dibr_engine.warp.behind import CLEAR, look_behind, nearest_pixel
from dibr_engine.warp.geometry import HALF, ONE, ZERO, clamp, real
from dibr_engine.warp.sampling import to_code
from dibr_engine.warp.surface import TEAR_PIXELS

# Where foreground and background differ by less than about CONTRAST of the peak, opacity cannot be read from the
# colours, and tends to that of a typical rim pixel.
CONTRAST, TYPICAL_OPACITY = np.float32(0.04), np.float32(0.3)
# Along an axis, a pixel weighs so many times each neighbour: a Gaussian of sigma 0.6, about the blur of a sharp lens.
CENTER = 4
# Weights by origin. A filled pixel is a guess, and a rounded object shows a little more of its side there.
SEEN, GUESSED = 5, 2


@singledispatch
def finish(view: View, holes: Mask, sources: Sequence[View], pixel: float) -> None:
    """Rework, in place, the one pixel on each side of every silhouette of a filled view. `holes` were filled."""
    step, peak = np.float32(TEAR_PIXELS * pixel), np.float32(view.space.peak)
    silhouettes = np.zeros(holes.shape, bool)
    _find_silhouettes(view.inverse_depth, step, silhouettes)
    y, x = np.divmod(np.flatnonzero(silhouettes), holes.shape[1])
    edges, new = np.empty((len(y), 4), np.float32), np.empty((len(y), 3), np.float32)
    count = _find_rim(view.color, view.inverse_depth, holes, y, x, step, edges, new)
    old, seen = look_behind(view, sources, edges[:count], pixel)
    _replace_background(view.color, view.inverse_depth, edges[:count], old, new, seen, peak)
    _soften(view.color, holes, y, x, np.empty((len(y), 3), view.color.dtype))


@helper
def is_silhouette(here: Real, left: Real, right: Real, above: Real, below: Real, step: Real) -> bool:
    return bool(max(max(abs(left - here), abs(right - here)), max(abs(above - here), abs(below - here))) > step)


@kernel
def _find_silhouettes(depth: Depth, step: Real, out: Mask) -> None:
    """Mark both sides of each depth step, apart from the picture's outermost pixels."""
    for y in range(depth.shape[0] - 2):
        above, row, below, marks = depth[y], depth[y + 1], depth[y + 2], out[y + 1]
        for x in range(row.size - 2):
            marks[x + 1] = is_silhouette(row[x + 1], row[x], row[x + 2], above[x + 1], below[x + 1], step)


@helper
def rim(color: Planes, depth: Depth, holes: Mask, y: int, x: int, step: Real) -> tuple[Real, ...]:
    """For a warped pixel on the near side: its outward direction, and the colour beside it. For any other, zeros."""
    limit, out_x, out_y, total, a, b, c = depth[y, x] - step, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO
    if not holes[y, x] and min(min(depth[y - 1, x], depth[y + 1, x]), min(depth[y, x - 1], depth[y, x + 1])) < limit:
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                at = np.uint32(y + dy), np.uint32(x + dx)
                weight = (HALF if dx and dy else ONE) if depth[at] < limit else ZERO
                out_x, out_y, total = out_x + weight * real(dx), out_y + weight * real(dy), total + weight
                a += weight * np.float32(color[0, at[0], at[1]])
                b += weight * np.float32(color[1, at[0], at[1]])
                c += weight * np.float32(color[2, at[0], at[1]])
    if out_x or out_y:
        length = np.sqrt(out_x * out_x + out_y * out_y)
        return out_x / length, out_y / length, a / total, b / total, c / total
    return ZERO, ZERO, ZERO, ZERO, ZERO


@kernel
def _find_rim(
    color: Planes, depth: Depth, holes: Mask, ys: Array, xs: Array, step: Real, edges: Array, beside: Array
) -> int:
    count = 0
    for i in range(len(ys)):
        dx, dy, beside[count, 0], beside[count, 1], beside[count, 2] = rim(color, depth, holes, ys[i], xs[i], step)
        if dx or dy:
            edges[count, 0], edges[count, 1], edges[count, 2], edges[count, 3] = xs[i], ys[i], dx, dy
            count += 1
    return count


@helper
def opacity(along: Real, span: Real, peak: Real) -> Real:
    """How much of a pixel is foreground, from (C - B)·(F - B) and |F - B|²."""
    prior = CONTRAST * CONTRAST * peak * peak
    return clamp((along + TYPICAL_OPACITY * prior) / (span + prior), ZERO, ONE)


@helper
def _exchanged(mixed: Real, front: Real, old: Real, new: Real, share: Real, peak: Real) -> Real:
    """A mix of the foreground and the new background cannot lie beyond either, whatever the estimates say."""
    return to_code(clamp(mixed + share * (new - old), min(min(mixed, front), new), max(max(mixed, front), new)), peak)


@helper
def _color_near(color: Planes, depth: Depth, x: Real, y: Real) -> tuple[Real, Real, Real]:
    row, column = nearest_pixel(x, y, depth)
    return np.float32(color[0, row, column]), np.float32(color[1, row, column]), np.float32(color[2, row, column])


@helper
def rematted(color: Planes, depth: Depth, edge: Any, old: Any, new: Any, peak: Real) -> tuple[Real, Real, Real]:
    """A rim pixel is a mix, C = aF + (1 - a)B. Exchange the source's background in it for the one now behind it."""
    mixed = _color_near(color, depth, edge[0], edge[1])
    front = _color_near(color, depth, edge[0] - CLEAR * edge[2], edge[1] - CLEAR * edge[3])
    along = span = ZERO
    for channel in range(3):
        contrast = front[channel] - old[channel]
        along, span = along + (mixed[channel] - old[channel]) * contrast, span + contrast * contrast
    share = ONE - opacity(along, span, peak)
    return (
        _exchanged(mixed[0], front[0], old[0], new[0], share, peak),
        _exchanged(mixed[1], front[1], old[1], new[1], share, peak),
        _exchanged(mixed[2], front[2], old[2], new[2], share, peak),
    )


@kernel
def _replace_background(
    color: Planes, depth: Depth, edges: Array, old: Array, new: Array, seen: Mask, peak: Real
) -> None:
    """All are worked out before any is changed, so their order does not matter."""
    for i in range(len(edges)):
        if seen[i]:
            new[i, 0], new[i, 1], new[i, 2] = rematted(color, depth, edges[i], old[i], new[i], peak)
    for i in range(len(edges)):
        for channel in range(3 if seen[i] else 0):
            color[channel, np.uint32(edges[i, 1]), np.uint32(edges[i, 0])] = new[i, channel]


@helper
def softened(color: Planes, holes: Mask, y: int, x: int) -> tuple[Real, Real, Real]:
    """The weighted mean around a pixel, ready to be truncated."""
    a = b = c = total = 0
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            row, column = np.uint32(y + dy), np.uint32(x + dx)
            weight = (1 if dy else CENTER) * (1 if dx else CENTER) * (SEEN + (GUESSED - SEEN) * holes[row, column])
            a, b = a + weight * np.int32(color[0, row, column]), b + weight * np.int32(color[1, row, column])
            c, total = c + weight * np.int32(color[2, row, column]), total + weight
    scale = ONE / np.float32(total)
    return np.float32(a) * scale + HALF, np.float32(b) * scale + HALF, np.float32(c) * scale + HALF


@kernel
def _soften(color: Planes, holes: Mask, ys: Array, xs: Array, values: Array) -> None:
    for i in range(len(ys)):
        values[i, 0], values[i, 1], values[i, 2] = softened(color, holes, ys[i], xs[i])
    for i in range(len(ys)):
        for channel in range(3):
            color[channel, ys[i], xs[i]] = values[i, channel]
