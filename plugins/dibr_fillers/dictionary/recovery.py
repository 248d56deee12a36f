"""Equations (9) and (11): the coefficients that fit a patch's known pixels rebuild its missing ones."""

import numpy as np

from dibr_engine import Array, Real, helper, kernel
from dibr_fillers.dictionary.atoms import Dictionary
from dibr_fillers.dictionary.canvas import Canvas, around
from dibr_fillers.dictionary.front import IDLE, Front, set_priority, update_front
from dibr_fillers.dictionary.problem import USUAL_DISTANCE, Problem, Rules
from dibr_fillers.sums import dot

TRUE_REPEAT = 4  # An atom whose distance from the signal is this many times less than the signal's own contrast.


@helper
def _combine(
    dictionary: Dictionary, flat: Array, problem: Problem, coefficients: Array, channel: int, out: Array
) -> None:
    """One channel of the whole patch, as the sum of the atoms."""
    height, width = dictionary.values.shape[2:]
    for y in range(len(out)):
        for x in range(len(out)):
            out[y, x] = problem.signal_means[channel]
    for k in range(len(coefficients)):
        if coefficients[k]:
            weight, mean = np.float32(coefficients[k] * problem.scales[k]), problem.atom_means[k, channel]
            corner = problem.atoms[k] + (channel * height - dictionary.radius) * width - dictionary.radius
            for y in range(len(out)):
                row, sums = flat[corner + y * width :], out[y]
                for x in range(len(sums)):
                    sums[x] += weight * (row[x] - mean)


@helper
def _trust(problem: Problem) -> Real:
    """How many times the signal's range the patch may span. Above 1, the best atom is a true repeat of a pattern."""
    likeness = np.float32(0)
    for k in range(len(problem.scales)):
        likeness = max(likeness, problem.scales[k] / USUAL_DISTANCE)
    return max(np.sqrt(dot(problem.signal, problem.signal) / len(problem.signal)) * likeness / TRUE_REPEAT, 1)


@helper
def _clip(problem: Problem, keep_brightness: bool, channel: int, patch: Array) -> None:
    low, high = 0.0, 1.0
    if keep_brightness:
        count, mean, trust = (
            len(problem.signal) // len(problem.signal_means),
            problem.signal_means[channel],
            _trust(problem),
        )
        below = above = np.float32(0)
        for i in range(channel * count, (channel + 1) * count):
            below, above = min(below, problem.signal[i]), max(above, problem.signal[i])
        low, high = max(mean + trust * below, low), min(mean + trust * above, high)
    for y in range(len(patch)):
        for x in range(len(patch)):
            patch[y, x] = min(max(patch[y, x], low), high)


@helper
def _paste(canvas: Canvas, front: Front, overlap: float, counts: Array, cy: int, cx: int, patch: Array) -> None:
    """Write the hole pixels that share the centre's background. Only those in the patch's core count as filled."""
    radius, level, limit = canvas.radius, canvas.level[cy, cx], canvas.limit[cy, cx]
    core, box = round(radius * (1 - overlap)), (cy, cy + 1, cx, cx + 1)
    top, bottom = around(cy, radius, canvas.known.shape[0])
    left, right = around(cx, radius, canvas.known.shape[1])
    for y in range(top, bottom):
        for x in range(left, right):
            same_layer = canvas.level[y, x] <= limit and level <= canvas.limit[y, x]
            if front.numbers[y, x] < 0 or not same_layer or (canvas.known[y, x] and not overlap):
                continue
            counts[y, x] += 1
            for channel in range(len(patch)):
                earlier = canvas.values[channel, y, x] * (counts[y, x] - 1)
                canvas.values[channel, y, x] = (earlier + patch[channel, y - cy + radius, x - cx + radius]) / counts[
                    y, x
                ]
            if not canvas.known[y, x] and max(abs(y - cy), abs(x - cx)) <= core:
                canvas.known[y, x] = True
                set_priority(front.tree, front.numbers[y, x] - front.first, IDLE)
                box = min(box[0], y), max(box[1], y + 1), min(box[2], x), max(box[3], x + 1)
    update_front(canvas, front, box[0], box[1], box[2], box[3])


@kernel
def recover_patch(
    canvas: Canvas,
    front: Front,
    dictionary: Dictionary,
    rules: Rules,
    counts: Array,
    problem: Problem,
    coefficients: Array,
) -> None:
    """A pixel gets the mean of the patches that cover it. `counts` holds how many have done so."""
    patch = np.empty((len(canvas.values), 2 * canvas.radius + 1, 2 * canvas.radius + 1), np.float32)
    for channel in range(len(patch)):
        _combine(dictionary, dictionary.values.reshape(-1), problem, coefficients, channel, patch[channel])
        _clip(problem, rules.keep_brightness, channel, patch[channel])
    _paste(canvas, front, rules.overlap, counts, problem.y, problem.x, patch)
