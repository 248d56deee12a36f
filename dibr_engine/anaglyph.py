"""Dubois's least-squares anaglyph for red-cyan glasses."""

import functools

import numpy as np

from dibr_engine.arrays import Array, Planes, Real
from dibr_engine.compiled import helper, kernel
from dibr_engine.view import Picture

# For the left and the right eye, from linear R, G, B to linear R, G, B.
_MATRICES = np.array(
    [
        [[0.437, 0.449, 0.164], [-0.062, -0.062, -0.024], [-0.048, -0.050, -0.017]],
        [[-0.011, -0.032, -0.007], [0.377, 0.761, 0.009], [-0.026, -0.093, 1.234]],
    ],
    np.float32,
)
LEVELS = 65535


def anaglyph(left: Picture, right: Picture) -> Picture:
    """In the left picture's colour space."""
    space = left.space.rgb
    out = mixed(left.space.convert(left.color, space), right.space.convert(right.color, space), space.peak)
    return Picture(space.convert(out, left.space), left.space)


@functools.singledispatch
def mixed(left: Planes, right: Planes, peak: int) -> Planes:
    out = np.empty(left.shape, left.dtype)
    _mix(left.reshape(3, -1), right.reshape(3, -1), *tables(peak), out.reshape(3, -1))
    return out


@functools.cache
def tables(peak: int) -> tuple[Array, Array, Array]:
    """The matrices, and sRGB's curve from codes to light and back."""
    codes, light = np.linspace(0, 1, peak + 1), np.linspace(0, 1, LEVELS + 1)
    linear = np.where(codes <= 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4)
    encoded = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return _MATRICES, linear.astype(np.float32), np.rint(encoded * peak).astype(np.uint16)


@helper
def _term(row: Array, red: Real, green: Real, blue: Real) -> Real:
    return min(max(row[0] * red + row[1] * green + row[2] * blue, np.float32(0)), np.float32(1))


@helper
def mixed_light(
    i: int, left: Planes, right: Planes, matrices: Array, linear: Array, encoded: Array, out: Planes
) -> None:
    a, b, c = linear[left[0, i]], linear[left[1, i]], linear[left[2, i]]
    d, e, f = linear[right[0, i]], linear[right[1, i]], linear[right[2, i]]
    for channel in range(3):
        light = min(_term(matrices[0, channel], a, b, c) + _term(matrices[1, channel], d, e, f), np.float32(1))
        out[channel, i] = encoded[np.uint32(light * np.float32(LEVELS) + np.float32(0.5))]


@kernel
def _mix(left: Planes, right: Planes, matrices: Array, linear: Array, encoded: Array, out: Planes) -> None:
    for i in range(out.shape[1]):
        mixed_light(i, left, right, matrices, linear, encoded, out)
