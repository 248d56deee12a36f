"""Cholesky's factorisation of a band matrix, and the two substitutions.

LAPACK's is as fast on bands this narrow, but a kernel cannot call it and still be cached. Row j of a band holds column
j of the matrix from the diagonal down, and then zeros.
"""

import numpy as np

from dibr_engine import Array, helper, kernel, reduction

PADDING = 16  # Zeros after each column, so that eight columns can share one loop of a whole number of vectors.


@kernel
def empty_band(size: int, bandwidth: int) -> Array:
    return np.zeros((size, bandwidth + 1 + PADDING))


@kernel
def factorize(band: Array) -> None:
    """Replace A by L, where A = L L'."""
    size, pitch = band.shape
    bandwidth, flat, column, s = pitch - 1 - PADDING, band.reshape(-1), np.empty(pitch), pitch - 1
    for j in range(size):
        out, back, most = band[j], 1, min(bandwidth, j)
        for t in range(pitch):
            column[t] = out[t]
        while back + 7 <= most:
            at = j * pitch - back * s
            a, b, c, d = flat[at:], flat[at - s :], flat[at - 2 * s :], flat[at - 3 * s :]
            e, f, g, h = flat[at - 4 * s :], flat[at - 5 * s :], flat[at - 6 * s :], flat[at - 7 * s :]
            a0, b0, c0, d0, e0, f0, g0, h0 = a[0], b[0], c[0], d[0], e[0], f[0], g[0], h[0]
            for t in range((bandwidth + 8 - back) & ~7):
                rest = column[t] - a0 * a[t] - b0 * b[t] - c0 * c[t] - d0 * d[t]
                column[t] = rest - e0 * e[t] - f0 * f[t] - g0 * g[t] - h0 * h[t]
            back += 8
        for last in range(back, most + 1):
            a = flat[j * pitch - last * s :]
            a0 = a[0]
            for t in range(bandwidth + 1 - last):
                column[t] -= a0 * a[t]
        scale = 1 / np.sqrt(max(column[0], out[0] * 1e-14))  # Rounding must not make a pivot negative.
        for t in range(1, bandwidth + 1):
            out[t] = column[t] * scale
        out[0] = 1 / scale


@helper
def substitute_forward(factor: Array, vector: Array) -> None:
    """Replace b by the x of L x = b."""
    for j in range(len(factor)):
        value = vector[j] = vector[j] / factor[j, 0]
        column, below = factor[j, 1:], vector[j + 1 : j + factor.shape[1] - PADDING]
        for t in range(len(below)):
            below[t] -= value * column[t]


@reduction
def substitute_back(factor: Array, vector: Array) -> None:
    """Replace b by the x of L' x = b."""
    for j in range(len(factor) - 1, -1, -1):
        column, below, total = factor[j, 1:], vector[j + 1 : j + factor.shape[1] - PADDING], 0.0
        for t in range(len(below)):
            total += column[t] * below[t]
        vector[j] = (vector[j] - total) / factor[j, 0]
