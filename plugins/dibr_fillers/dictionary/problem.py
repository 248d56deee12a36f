"""The next patch as a regression: the signal of equation (8), and the dictionary's rows for (7) and (10)."""

from typing import NamedTuple

import numpy as np

from dibr_engine import Array, Real, helper, kernel, reduction
from dibr_fillers.dictionary.atoms import Dictionary, sample_atoms
from dibr_fillers.dictionary.canvas import Canvas, around
from dibr_fillers.dictionary.front import IDLE, Front, highest_priority, set_priority
from dibr_fillers.dictionary.priority import survey
from dibr_fillers.dictionary.screening import screen_atoms

# The paper leaves the atoms' scale open. Each is divided by its distance from the signal, in units of this root mean
# square, so that an unlike atom pays more for its coefficient. That is why screening such atoms out changes little.
USUAL_DISTANCE = np.float32(0.05)
LEAST_DISTANCE = np.float32(1e-3)  # In those units. It keeps a perfect match finite.


class Rules(NamedTuple):
    """A pass's options, which `options.py` describes."""

    penalty: float
    threshold: int
    atoms: int
    reach: int
    screen: bool
    keep_brightness: bool
    overlap: float


class Problem(NamedTuple):
    """The patch around (y, x). It has no atoms when the front is empty."""

    y: int
    x: int
    atoms: Array  # (K,): their names in the dictionary.
    rows: Array  # (K, channels * n): their values at the signal's pixels, less `atom_means`, times `scales`.
    signal: Array  # (channels * n,), less `signal_means`.
    scales: Array  # (K,)
    atom_means: Array  # (K, channels): 0 unless brightness is kept.
    signal_means: Array  # (channels,)


@helper
def _next_pixel(canvas: Canvas, front: Front, dictionary: Dictionary) -> tuple[int, int]:
    """The front's pixel of highest priority for which some atom is background, or (-1, -1)."""
    while True:
        index = highest_priority(front.tree)
        if index < 0:
            return -1, -1
        y, x = divmod(front.pixels[index], canvas.known.shape[1])
        if dictionary.farthest_atom <= canvas.limit[y, x]:
            return y, x
        set_priority(front.tree, index, IDLE)


@helper
def _known_places(canvas: Canvas, y: int, x: int, background: bool, places: Array) -> int:
    top, bottom = around(y, canvas.radius, canvas.known.shape[0])
    left, right = around(x, canvas.radius, canvas.known.shape[1])
    count = 0
    for row in range(top, bottom):
        for column in range(left, right):
            if canvas.known[row, column] and (canvas.depth[row, column] <= canvas.limit[y, x]) == background:
                places[count, 0], places[count, 1] = row - y + canvas.radius, column - x + canvas.radius
                count += 1
    return count


@kernel
def input_signal(canvas: Canvas, y: int, x: int, threshold: int) -> tuple[Array, Array]:
    """Equation (8): the patch's known background, or its foreground if there are fewer than `threshold` such pixels.

    Returns their (n, 2) places in the patch, and their (channels, n) values. A patch of one layer uses that layer.
    """
    places = np.empty(((2 * canvas.radius + 1) ** 2, 2), np.int64)
    background = survey(canvas, y, x)[0] >= threshold
    count = _known_places(canvas, y, x, background, places) or _known_places(canvas, y, x, not background, places)
    signal = np.empty((len(canvas.values), count), np.float32)
    for channel in range(len(signal)):
        for i in range(count):
            signal[channel, i] = canvas.values[
                channel, y - canvas.radius + places[i, 0], x - canvas.radius + places[i, 1]
            ]
    return places[:count], signal


@reduction
def _subtract_mean(values: Array) -> Real:
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i]
    mean = total / np.float32(len(values))
    for i in range(len(values)):
        values[i] -= mean
    return mean


@reduction
def _scale_by_likeness(row: Array, signal: Array) -> Real:
    total = np.float32(0)
    for i in range(len(row)):
        total += (row[i] - signal[i]) ** 2
    scale = np.float32(1) / (LEAST_DISTANCE + np.sqrt(total / np.float32(len(row))) / USUAL_DISTANCE)
    for i in range(len(row)):
        row[i] *= scale
    return scale


@kernel
def _regression(
    dictionary: Dictionary, y: int, x: int, atoms: Array, places: Array, signal: Array, center: bool
) -> Problem:
    _, channels, height, width = dictionary.values.shape
    count, flat, offsets = len(places), dictionary.values.reshape(-1), np.empty(len(places), np.uint32)
    for i in range(count):
        offsets[i] = places[i, 0] * width + places[i, 1]
    rows, scales = np.empty((len(atoms), channels * count), np.float32), np.empty(len(atoms), np.float32)
    atom_means, signal_means = np.zeros((len(atoms), channels), np.float32), np.zeros(channels, np.float32)
    for channel in range(channels * center):
        signal_means[channel] = _subtract_mean(signal[channel])
    problem = Problem(y, x, atoms, rows, signal.reshape(-1), scales, atom_means, signal_means)
    for k in range(len(atoms)):
        for channel in range(channels):
            patch = flat[atoms[k] + (channel * height - dictionary.radius) * width - dictionary.radius :]
            row = rows[k, channel * count : (channel + 1) * count]
            for i in range(count):
                row[i] = patch[offsets[i]]
            if center:
                atom_means[k, channel] = _subtract_mean(row)
        scales[k] = _scale_by_likeness(rows[k], problem.signal)
    return problem


@kernel
def pose_problem(canvas: Canvas, front: Front, dictionary: Dictionary, rules: Rules) -> Problem:
    y, x = _next_pixel(canvas, front, dictionary)
    if y < 0:
        vector, matrix = np.empty(0, np.float32), np.empty((0, 0), np.float32)
        return Problem(y, x, np.empty(0, np.int64), matrix, vector, vector, matrix, vector)
    places, signal = input_signal(canvas, y, x, rules.threshold)
    level, limit, reach = canvas.level[y, x], canvas.limit[y, x], rules.reach
    while True:
        if rules.screen:
            atoms = screen_atoms(dictionary, y, x, level, limit, reach, rules.atoms, places, signal)
        else:
            atoms = sample_atoms(dictionary, y, x, level, limit, reach, rules.atoms)
        if len(atoms):
            return _regression(dictionary, y, x, atoms, places, signal, rules.keep_brightness)
        reach += reach // 2 + 1  # There is an atom somewhere.
