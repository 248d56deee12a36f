"""The auxiliary-variable Gibbs sampler: the scales z given the picture, then a block of unknowns given z, by (7)."""

import numpy as np

from dibr_engine import Array, Real, helper, kernel
from dibr_fillers.foe.banded import empty_band, factorize, substitute_back, substitute_forward
from dibr_fillers.foe.experts import EPSILON, PRECISIONS, SIDE, Experts, combine, gather_cliques, weigh_scales

KNOWN = -1


@kernel
def touching_cliques(shape: tuple[int, int, int], unknowns: Array) -> tuple[Array, Array]:
    """The corners of the K cliques that hold one of `unknowns`, which are flat indices into a picture of `shape`.

    Also returns the (channels * 9, K) places of their pixels in `unknowns`, or KNOWN.
    """
    channels, height, width = shape
    top, bottom, left, right = height, 0, width, 0
    for index in unknowns:
        y, x = divmod(index % (height * width), width)
        top, bottom, left, right = min(top, y), max(bottom, y), min(left, x), max(right, x)
    top, left = max(top + 1 - SIDE, 0), max(left + 1 - SIDE, 0)
    rows, columns = min(bottom + SIDE, height) - top, min(right + SIDE, width) - left
    numbers, touched = (
        np.full((channels, rows, columns), KNOWN, np.int32),
        np.zeros((rows + SIDE, columns + SIDE), np.bool_),
    )
    for number in range(len(unknowns)):
        channel, pixel = divmod(unknowns[number], height * width)
        y, x = pixel // width - top, pixel % width - left
        numbers[channel, y, x] = number
        for dy in range(SIDE):
            for dx in range(SIDE):
                touched[y + dy, x + dx] = True  # Indexed by a clique's bottom right pixel.
    corners, count = np.empty((2, rows * columns), np.int64), 0
    for y in range(rows + 1 - SIDE):
        for x in range(columns + 1 - SIDE):
            corners[0, count], corners[1, count] = (top + y) * width + left + x, y * columns + x
            count += touched[y + SIDE - 1, x + SIDE - 1]
    return corners[0, :count], gather_cliques(numbers, corners[1, :count])


@helper
def _pass_scale(term: Array, next_precision: Real, left: Array, drawn: Array) -> None:
    """Take one Gaussian's term from what is `left` of a uniform draw. Where some remains, a later one is drawn."""
    for k in range(len(left)):
        rest = left[k] - term[k]
        left[k], drawn[k] = rest, max(drawn[k], next_precision if rest > 0 else np.float32(0))


@kernel
def sample_scales(experts: Experts, cliques: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draw z. Returns the (N, K) precisions of the Gaussians that were drawn, and the filters' responses."""
    shape = len(experts.filters), cliques.shape[1]
    precisions, responses = np.empty(shape), np.empty(shape, np.float32)
    terms = np.empty((len(PRECISIONS) + 2, shape[1]), np.float32)
    left, drawn = terms[-1], terms[-2]
    for i in range(shape[0]):
        combine(experts.filters[i], cliques, responses[i])
        weigh_scales(experts.peaks[i], responses[i], terms, left)
        for k in range(shape[1]):
            left[k] *= np.float32(rng.random())
            drawn[k] = PRECISIONS[0]
        for j in range(1, len(PRECISIONS)):
            _pass_scale(terms[j - 1], PRECISIONS[j], left, drawn)
        for k in range(shape[1]):
            precisions[i, k] = drawn[k]
    return precisions, responses


@helper
def _bandwidth(places: Array) -> int:
    widest = 0
    for k in range(places.shape[1]):
        first, last = 1 << 30, 0  # Without its sign bit, KNOWN is neither.
        for tap in range(len(places)):
            first, last = min(first, places[tap, k] & 0x7FFFFFFF), max(last, places[tap, k])
        widest = max(widest, last - first)
    return widest


@helper
def _any_unknown(places: Array) -> bool:
    found = False
    for k in range(len(places)):
        found |= places[k] != KNOWN
    return found


@kernel
def conditional_system(
    filters: Array, places: Array, precisions: Array, responses: Array, values: Array
) -> tuple[Array, Array]:
    """The matrix A of equation (7) as a band, and minus the gradient of that Gaussian's energy at `values`."""
    count, band, pull = places.shape[1], empty_band(len(values), _bandwidth(places)), np.empty(len(values))
    for n in range(len(values)):
        band[n, 0], pull[n] = EPSILON, -EPSILON * values[n]
    forces, weights, sums = np.empty(precisions.shape), np.empty(len(filters)), np.empty(count)
    for i in range(len(filters)):
        for k in range(count):
            forces[i, k] = precisions[i, k] * responses[i, k]
    taps = [tap for tap in range(len(places)) if _any_unknown(places[tap])]
    for n in range(len(taps)):
        ours = places[taps[n]]
        for i in range(len(filters)):
            weights[i] = filters[i, taps[n]]
        combine(weights, forces, sums)
        for k in range(count):
            if ours[k] != KNOWN:
                pull[np.uint32(ours[k])] -= sums[k]
        for other in taps[: n + 1]:
            theirs = places[other]
            for i in range(len(filters)):
                weights[i] = np.float64(filters[i, taps[n]]) * filters[i, other]
            combine(weights, precisions, sums)
            for k in range(count):
                first = min(ours[k], theirs[k])
                if first != KNOWN:
                    band[np.uint32(first), np.uint32(abs(ours[k] - theirs[k]))] += sums[k]
    return band, pull


@kernel
def sweep(
    image: Array, unknowns: Array, starts: Array, experts: Experts, rng: np.random.Generator, means: Array, heat: float
) -> None:
    """Draw each block ``unknowns[starts[i]:starts[i + 1]]`` of `image` anew, given all the rest.

    The mean of the Gaussian that it was drawn from is added to `means`: an average of those settles sooner than one of
    the samples. `heat` scales the draw's deviation from that mean, and is 1 for true sampling.
    """
    flat, sums = image.reshape(-1), means.reshape(-1)
    for i in range(len(starts) - 1):
        block = unknowns[starts[i] : starts[i + 1]]
        corners, places = touching_cliques(image.shape, block)
        precisions, responses = sample_scales(experts, gather_cliques(image, corners), rng)
        values, noise = np.empty((2, len(block)))
        for n in range(len(block)):
            values[n], noise[n] = flat[block[n]], rng.standard_normal()
        band, step = conditional_system(experts.filters, places, precisions, responses, values)
        factorize(band)
        substitute_forward(band, step)
        substitute_back(band, step)
        substitute_back(band, noise)
        for n in range(len(block)):
            flat[block[n]] = values[n] + step[n] + heat * noise[n]
            sums[block[n]] += values[n] + step[n]
