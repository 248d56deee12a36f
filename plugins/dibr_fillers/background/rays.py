"""A first estimate of each hole pixel, from the known pixels that rays from it meet.

Positions are floats with pixel centres at half-integers, so that truncating one gives its pixel.
"""

from typing import Any, NamedTuple

import numpy as np

from dibr_engine import Array, Depth, Mask, Planes, Real, helper, kernel
from dibr_fillers.spans import OUTSIDE

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
# Besides its two rays along the row, a pixel casts one of four opposite pairs, chosen by its place in a 2x2 square.
# Smoothing then pools the pairs.
_ANGLES = np.radians([(angle, angle + 180) for angle in (30, 150, 70, 110)])
DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=-1).astype(np.float32)
# Structure that runs along a ray probably goes on into the hole, so a ray counts for more the less the colour changes
# over its next PROBE pixels. Changes are sums over the channels, as shares of the peak.
PROBE, NOISE, UNKNOWN_CHANGE = np.float32(8), np.float32(0.05), np.float32(0.18)
# The rim of a disocclusion may be tinted by the occluder. Rays longer than LONG read INSET pixels past it.
LONG, INSET = np.float32(4), np.float32(1)
# Deep in a hole, the pixels that follow in the row use the same rays, for this share of the way to the rim.
SHARED = np.float32(0.5)

Sample = tuple[Real, Real, Real, Real, Real]  # Three colour channels, inverse depth and a weight.
NOTHING = (ZERO, ZERO, ZERO, ZERO, ZERO)


class Canvas(NamedTuple):
    color: Planes
    depth: Depth
    holes: Mask
    tolerance: Real  # Depths within it are one surface.
    peak: Real


@helper
def is_inside(holes: Mask, x: Real, y: Real) -> bool:
    return (x >= ZERO) & (y >= ZERO) & (x < np.float32(holes.shape[1])) & (y < np.float32(holes.shape[0]))


@helper
def is_hole(holes: Mask, x: Real, y: Real) -> bool:
    return is_inside(holes, x, y) and holes[np.uint32(y), np.uint32(x)]


@helper
def march(holes: Mask, x: Real, y: Real, dx: Real, dy: Real) -> Real:
    """The distance along a ray to the hole's rim, or 0 if the ray leaves the picture. It doubles, then bisects."""
    short, distance = ZERO, ONE
    while is_hole(holes, x + dx * distance, y + dy * distance):
        short, distance = distance, distance + distance
    while distance - short > ONE:
        middle = (short + distance) * HALF
        short, distance = (middle, distance) if is_hole(holes, x + dx * middle, y + dy * middle) else (short, middle)
    return distance if is_inside(holes, x + dx * distance, y + dy * distance) else ZERO


@helper
def color_at(color: Planes, x: Real, y: Real) -> tuple[Real, Real, Real]:
    row, column = np.uint32(y), np.uint32(x)
    return np.float32(color[0, row, column]), np.float32(color[1, row, column]), np.float32(color[2, row, column])


@helper
def same_surface(first: Real, second: Real, tolerance: Real) -> bool:
    """Each of the two depths may be off by the tolerance."""
    return bool(abs(first - second) < tolerance + tolerance)


@helper
def on_surface(canvas: Canvas, x: Real, y: Real, surface: Real) -> bool:
    if not is_inside(canvas.holes, x, y):
        return False
    at = np.uint32(y), np.uint32(x)
    return (not canvas.holes[at]) & same_surface(canvas.depth[at], surface, canvas.tolerance)


@helper
def sample(canvas: Canvas, x: Real, y: Real, dx: Real, dy: Real, limit: Real, inset: bool) -> Sample:
    """What a ray finds where it lands. Anything nearer than `limit` is foreground, and worth nothing."""
    if not is_inside(canvas.holes, x, y):
        return NOTHING
    surface = canvas.depth[np.uint32(y), np.uint32(x)]
    if surface > limit:
        return NOTHING
    step = INSET if inset and on_surface(canvas, x + INSET * dx, y + INSET * dy, surface) else ZERO
    a, b, c = color_at(canvas.color, x + step * dx, y + step * dy)
    change = UNKNOWN_CHANGE
    if on_surface(canvas, x + PROBE * dx, y + PROBE * dy, surface):
        beyond = color_at(canvas.color, x + PROBE * dx, y + PROBE * dy)
        change = (abs(beyond[0] - a) + abs(beyond[1] - b) + abs(beyond[2] - c)) / canvas.peak
    return a, b, c, surface, ONE / (NOISE + change)


@helper
def add(sums: Sample, found: Sample, distance: Real) -> Sample:
    weight = found[4] / np.sqrt(distance)
    a, b, c, depth, total = sums
    return (
        a + weight * found[0],
        b + weight * found[1],
        c + weight * found[2],
        depth + weight * found[3],
        total + weight,
    )


@helper
def _end_sample(canvas: Canvas, x: Real, y: Real, dx: Real, hidden: Array, limit: Real, inset: bool) -> Sample:
    """What one end of a span offers: the hidden background there, or else the end itself."""
    if hidden[3] < limit:
        return hidden[0], hidden[1], hidden[2], hidden[3], ONE / (NOISE + UNKNOWN_CHANGE)
    return sample(canvas, x, y, dx, ZERO, limit, inset)


@helper
def look_around(canvas: Canvas, x: int, y: int, limit: Real, enclosed: bool) -> tuple[Sample, Real]:
    """The sums of a pixel's rays, and the length of the shortest one that met background."""
    cx, cy, group, closest = np.float32(x) + HALF, np.float32(y) + HALF, (x & 1) + 2 * (y & 1), OUTSIDE
    sums = NOTHING
    for ray in range(DIRECTIONS.shape[1]):
        dx, dy = DIRECTIONS[group, ray, 0], DIRECTIONS[group, ray, 1]
        distance = march(canvas.holes, cx, cy, dx, dy)
        if distance:
            inset = enclosed and distance > LONG
            found = sample(canvas, cx + dx * distance, cy + dy * distance, dx, dy, limit, inset)
            sums, closest = add(sums, found, distance), min(closest, distance if found[4] else OUTSIDE)
    return sums, closest


@helper
def fill_span(canvas: Canvas, y: int, ends: Any, depths: Any, hidden: Any, parity: int, clearance: Array) -> None:
    """Every other pixel of it, from the first or the second."""
    cy, start, stop = np.float32(y) + HALF, np.float32(ends[0]) + HALF, np.float32(ends[1]) + HALF
    limit = min(min(depths[0], depths[1]), min(hidden[0][3], hidden[1][3])) + canvas.tolerance
    enclosed = max(depths[0], depths[1]) < OUTSIDE
    inset = bool(enclosed and stop - start > LONG)
    first = _end_sample(canvas, start, cy, -ONE, hidden[0], limit, inset)
    last = _end_sample(canvas, stop, cy, ONE, hidden[1], limit, inset)
    length = ends[1] - ends[0] - 1
    around, closest, fresh = NOTHING, OUTSIDE, ZERO
    for i in range(parity, length, 2):
        x, to_first, to_last = ends[0] + 1 + i, np.float32(i + 1), np.float32(length - i)
        along = min(to_first if first[4] else OUTSIDE, to_last if last[4] else OUTSIDE)
        if to_first >= fresh:
            around, closest = look_around(canvas, x, y, limit, enclosed)
            fresh = to_first + SHARED * min(closest, min(to_first, to_last))
        sums = add(add(around, first, to_first), last, to_last)
        clearance[i] = min(closest, along) if sums[4] else ZERO
        if sums[4]:
            color, scale = canvas.color, ONE / sums[4]
            color[0, y, x], color[1, y, x] = sums[0] * scale + HALF, sums[1] * scale + HALF
            color[2, y, x], canvas.depth[y, x] = sums[2] * scale + HALF, sums[3] * scale


@kernel
def cast_rays(canvas: Canvas, rows: Array, ends: Array, depths: Array, hidden: Array, clearance: Array) -> None:
    """Fill the spans in place. `clearance` gets each pixel's distance from the background, or 0 if it found none."""
    count = 0
    for i in range(len(rows)):
        for parity in range(2):
            fill_span(canvas, rows[i], ends[i], depths[i], hidden[i], parity, clearance[count:])
        count += ends[i, 1] - ends[i, 0] - 1
