"""Cubic interpolation of colour.

A pixel's three channels are packed into one word. A batch of pixels is then sampled in two loops. The first only copies
their taps to a field each. The second reads memory in order, so it is vectorised.
"""

import numpy as np

from dibr_engine.arrays import Array, Planes, Real
from dibr_engine.compiled import helper
from dibr_engine.warp.geometry import HALF, ONE, ZERO, clamp
from dibr_engine.warp.lanes import BATCH, LANES, consecutive, copy_lanes

TAPS = 4
PAD = 2  # Pixels repeated around a picture, so that no tap needs a bounds check.
# Keys' parameter. A little sharper than Catmull-Rom's -0.5.
SHARPNESS = np.float32(-0.6)
Four = tuple[Real, Real, Real, Real]


@helper
def locate(position: Real, last: Real) -> tuple[Real, Real]:
    """The index of a position's first tap in a padded line whose last pixel is `last`, and its fraction."""
    position = clamp(position, ZERO, last)
    whole = np.floor(position)
    return np.int32(whole + ONE), position - whole


@helper
def cubic_weights(t: Real) -> Four:
    """The weights of the pixels at -1, 0, 1 and 2 for a position t in 0..1."""
    u = ONE - t
    before, after = SHARPNESS * t * u * u, SHARPNESS * t * t * u
    rise = t * t * (ONE + u + u)
    return before, ONE - rise - after, rise - before, after


def packed_room(color: Planes, *lines: int) -> Array:
    """For `lines` of `pack_row`."""
    return np.empty((*lines, color.shape[2] + 2 * PAD), np.uint32 if color.dtype == np.uint8 else np.uint64)


@helper
def pack_row(color: Planes, y: int, line: Array) -> None:
    a, b, c, bits = color[0, y], color[1, y], color[2, y], np.iinfo(color.dtype).bits
    for x in range(a.size):
        line[x + PAD] = a[x] | b[x] << bits | c[x] << 2 * bits
    for x in range(PAD):
        line[x], line[a.size + PAD + x] = line[PAD], line[a.size + PAD - 1]


@helper
def mixed(values: Four, weights: Four) -> Real:
    a, b, c, d = np.float32(values[0]), np.float32(values[1]), np.float32(values[2]), np.float32(values[3])
    return weights[0] * a + weights[1] * b + weights[2] * c + weights[3] * d


@helper
def weigh(words: Four, weights: Four, channel: int, like: Array) -> Real:
    """One channel's interpolated value from four packed pixels. `like` has the channel's type."""
    code, shift = like.dtype.type, channel * np.iinfo(like.dtype).bits
    return mixed(
        (code(words[0] >> shift), code(words[1] >> shift), code(words[2] >> shift), code(words[3] >> shift)), weights
    )


@helper
def to_code(value: Real, peak: Real) -> Real:
    return np.int32(clamp(value + HALF, ZERO, peak))


@helper
def gather_taps(words: Array, starts: Array, rows: int, stride: int, taps: Array) -> None:
    """Copy `rows` of TAPS `words` from each of a batch of `starts`, which are unsigned, to the fields of `taps`."""
    for x in range(0, starts.size, LANES):
        if consecutive(starts, x):
            for row in range(rows):
                for k in range(TAPS):
                    copy_lanes(words, starts[np.uint64(x)] + row * stride + k, taps, (TAPS * row + k) * BATCH + x)
            continue
        for i in range(x, min(x + LANES, starts.size)):
            for row in range(rows):
                at = starts[np.uint64(i)] + row * stride
                for k in range(TAPS):
                    taps[np.uint64((TAPS * row + k) * BATCH + i)] = words[np.uint64(at + k)]


@helper
def gathered(taps: Array, row: int, i: int) -> Four:
    """One row of the taps of a batch's i-th pixel."""
    at = TAPS * BATCH * row + i
    return taps[at], taps[at + BATCH], taps[at + 2 * BATCH], taps[at + 3 * BATCH]
