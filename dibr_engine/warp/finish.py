"""The last step: make new silhouettes look photographed."""

from collections.abc import Sequence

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


@kernel
def _find_silhouettes(depth: Depth, step: Real, out: Mask) -> None:
    """Mark both sides of each depth step, apart from the picture's outermost pixels."""
    for y in range(depth.shape[0] - 2):
        above, row, below, marks = depth[y], depth[y + 1], depth[y + 2], out[y + 1]
        for x in range(row.size - 2):
            here = row[x + 1]
            across = max(abs(row[x] - here), abs(row[x + 2] - here))
            marks[x + 1] = max(across, max(abs(above[x + 1] - here), abs(below[x + 1] - here))) > step


@kernel
def _find_rim(
    color: Planes, depth: Depth, holes: Mask, ys: Array, xs: Array, step: Real, edges: Array, beside: Array
) -> int:
    """List the warped pixels on the near side, each with its outward direction and the colour beside it."""
    count = 0
    for i in range(len(ys)):
        y, x = ys[i], xs[i]
        limit = depth[y, x] - step
        if holes[y, x] or min(min(depth[y - 1, x], depth[y + 1, x]), min(depth[y, x - 1], depth[y, x + 1])) >= limit:
            continue
        out_x = out_y = total = a = b = c = ZERO
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                at = np.uint32(y + dy), np.uint32(x + dx)
                weight = (HALF if dx and dy else ONE) if depth[at] < limit else ZERO
                out_x, out_y, total = out_x + weight * real(dx), out_y + weight * real(dy), total + weight
                a += weight * np.float32(color[0, at[0], at[1]])
                b += weight * np.float32(color[1, at[0], at[1]])
                c += weight * np.float32(color[2, at[0], at[1]])
        length = np.sqrt(out_x * out_x + out_y * out_y)
        if length > ZERO:
            edges[count, 0], edges[count, 1], edges[count, 2], edges[count, 3] = x, y, out_x / length, out_y / length
            beside[count, 0], beside[count, 1], beside[count, 2] = a / total, b / total, c / total
            count += 1
    return count


@helper
def opacity(along: Real, span: Real, peak: Real) -> Real:
    """How much of a pixel is foreground, from (C - B)·(F - B) and |F - B|²."""
    prior = CONTRAST * CONTRAST * peak * peak
    return clamp((along + TYPICAL_OPACITY * prior) / (span + prior), ZERO, ONE)


@kernel
def _replace_background(
    color: Planes, depth: Depth, edges: Array, old: Array, new: Array, seen: Mask, peak: Real
) -> None:
    """A rim pixel is a mix, C = aF + (1 - a)B. Exchange the source's background in it for the one now behind it."""
    for i in range(len(edges)):
        if not seen[i]:
            continue
        y, x = nearest_pixel(edges[i, 0], edges[i, 1], depth)
        inner_y, inner_x = nearest_pixel(edges[i, 0] - CLEAR * edges[i, 2], edges[i, 1] - CLEAR * edges[i, 3], depth)
        along = span = ZERO
        for channel in range(3):
            contrast = np.float32(color[channel, inner_y, inner_x]) - old[i, channel]
            along += (np.float32(color[channel, y, x]) - old[i, channel]) * contrast
            span += contrast * contrast
        share = ONE - opacity(along, span, peak)
        for channel in range(3):
            # A mix of the foreground and the new background cannot lie beyond either, whatever the estimates say.
            mixed, front = np.float32(color[channel, y, x]), np.float32(color[channel, inner_y, inner_x])
            low, high = min(min(mixed, front), new[i, channel]), max(max(mixed, front), new[i, channel])
            color[channel, y, x] = to_code(clamp(mixed + share * (new[i, channel] - old[i, channel]), low, high), peak)


@helper
def softened(color: Planes, holes: Mask, y: int, x: int) -> tuple[Real, Real, Real]:
    """The weighted mean around a pixel, ready to be truncated."""
    a = b = c = total = 0
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            row, column = np.uint32(y + dy), np.uint32(x + dx)
            weight = (1 if dy else CENTER) * (1 if dx else CENTER) * (SEEN + (GUESSED - SEEN) * holes[row, column])
            a, b = a + weight * color[0, row, column], b + weight * color[1, row, column]
            c, total = c + weight * color[2, row, column], total + weight
    scale = ONE / np.float32(total)
    return np.float32(a) * scale + HALF, np.float32(b) * scale + HALF, np.float32(c) * scale + HALF


@kernel
def _soften(color: Planes, holes: Mask, ys: Array, xs: Array, values: Array) -> None:
    for i in range(len(ys)):
        values[i, 0], values[i, 1], values[i, 2] = softened(color, holes, ys[i], xs[i])
    for i in range(len(ys)):
        for channel in range(3):
            color[channel, ys[i], xs[i]] = values[i, channel]
