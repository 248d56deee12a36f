"""The experts of equation (2): Gaussian scale mixtures of the responses to linear filters.

Kernels work on many cliques at once, with the clique as the last axis, so that their loops vectorise.
"""

from typing import NamedTuple

import numpy as np

from dibr_engine import Array, Real, helper, kernel

SIDE = 3  # Of a clique.
BASE_VARIANCE = 500
SCALES = np.exp([-9.0, -7, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 7, 9])
PRECISIONS = (SCALES / BASE_VARIANCE).astype(np.float32)
EPSILON = 1e-8  # The precision of the broad Gaussian in equation (1).


class Experts(NamedTuple):
    """A prior, as kernels take it."""

    filters: Array  # (N, channels * 9) float32
    peaks: Array  # (N, 15) float32: each Gaussian's weight times its density at 0.


@helper
def combine(weights: Array, rows: Array, out: Array) -> None:
    """``out = weights @ rows``. Four rows at a time spare loads and stores."""
    for k in range(len(out)):
        out[k] = 0
    for i in range(0, len(rows) - 3, 4):
        a, b, c, d = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        p, q, r, s = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for k in range(len(out)):
            out[k] = out[k] + p * a[k] + q * b[k] + r * c[k] + s * d[k]
    for i in range(len(rows) & ~3, len(rows)):
        a, p = rows[i], weights[i]
        for k in range(len(out)):
            out[k] += p * a[k]


@kernel
def gather_cliques(image: Array, corners: Array) -> Array:
    """The (channels * 9, K) values of the cliques whose top left pixels have the flat indices `corners`."""
    channels, height, width = image.shape
    flat, out = image.reshape(-1), np.empty((channels * SIDE * SIDE, len(corners)), image.dtype)
    for tap in range(len(out)):
        values, row = flat[(tap // SIDE**2 * height + tap // SIDE % SIDE) * width + tap % SIDE :], out[tap]
        for k in range(len(corners)):
            row[k] = values[np.uint32(corners[k])]
    return out


@helper
def _decay(t: Real) -> Real:
    """exp(-t) for t >= 0, in operations that vectorise. It is within 1e-4 up to t = 15, and stops falling at 40."""
    s, one = min(t, np.float32(40)) * np.float32(-1 / 64), np.float32(1)
    value = one + s * (
        one + s * (np.float32(1 / 2) + s * (np.float32(1 / 6) + s * (np.float32(1 / 24) + s * np.float32(1 / 120))))
    )
    return (((((value**2) ** 2) ** 2) ** 2) ** 2) ** 2


@helper
def weigh_scales(peaks: Array, responses: Array, terms: Array, total: Array) -> None:
    """One expert's (15, K) terms of equation (2) and their sum, divided by the broadest Gaussian's decay."""
    for k in range(len(total)):
        total[k] = 0
    for j in range(len(peaks)):
        row, peak, half = terms[j], peaks[j], (PRECISIONS[j] - PRECISIONS[0]) * np.float32(0.5)
        for k in range(len(total)):
            term = peak * _decay(half * responses[k] * responses[k])
            row[k] = term
            total[k] += term


@kernel
def clique_energies(experts: Experts, cliques: Array) -> Array:
    """Minus the logarithm of the product of all experts, for each clique."""
    count = cliques.shape[1]
    terms, energy = np.empty((len(PRECISIONS) + 2, count), np.float32), np.zeros(count, np.float32)
    responses, total = terms[-1], terms[-2]
    for i in range(len(experts.filters)):
        combine(experts.filters[i], cliques, responses)
        weigh_scales(experts.peaks[i], responses, terms, total)
        for k in range(count):
            energy[k] += PRECISIONS[0] * responses[k] ** 2 / 2 - np.log(total[k])
    return energy


def all_corners(shape: tuple[int, ...]) -> Array:
    """Those of every clique that lies inside a picture."""
    return np.arange(shape[-2] * shape[-1]).reshape(shape[-2:])[: 1 - SIDE, : 1 - SIDE].ravel()
