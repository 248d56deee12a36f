"""The dictionary: the patches that are wholly known and wholly background."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from dibr_engine import Array, Depth, Real, helper, kernel
from dibr_fillers.dictionary.canvas import around

UNUSABLE = np.float32(1e30)

Box = tuple[int, int, int, int]  # Top, bottom, left and right, half-open.


class Sheet(NamedTuple):
    """A picture to cut atoms from."""

    values: Array  # (channels, H, W)
    depth: Depth  # In the canvas's terms, and UNUSABLE where the picture is unknown.
    from_canvas: Array  # 3x4, on the canvas's (x, y, 1, depth).


class Dictionary(NamedTuple):
    """Sheets of one size. An atom is named by the flat index of its centre in the first channel of `values`."""

    values: Array  # (sheets, channels, H, W)
    nearest: Array  # (sheets, H, W): the nearest depth in the atom around each pixel, or UNUSABLE.
    farthest_atom: Real  # The least of those.
    from_canvas: Array  # (sheets, 3, 4)
    radius: int


def build_dictionary(sheets: Sequence[Sheet], radius: int) -> Dictionary:
    height, width = np.max([sheet.depth.shape for sheet in sheets], axis=0)
    values = np.zeros((len(sheets), len(sheets[0].values), height, width), np.float32)
    nearest = np.full((len(sheets), height, width), UNUSABLE)
    patch = np.ones((2 * radius + 1,) * 2, np.uint8)
    for i, sheet in enumerate(sheets):
        rows, columns = sheet.depth.shape
        values[i, :, :rows, :columns] = sheet.values
        nearest[i, :rows, :columns] = cv2.dilate(sheet.depth, patch, borderValue=float(UNUSABLE))
    return Dictionary(values, nearest, nearest.min(), np.array([sheet.from_canvas for sheet in sheets]), radius)


@helper
def center_in(dictionary: Dictionary, sheet: int, y: int, x: int, level: Real) -> tuple[int, int]:
    """The pixel of a sheet that shows the canvas's (y, x) at the depth `level`."""
    m, (height, width) = dictionary.from_canvas[sheet], dictionary.nearest.shape[1:]
    scale = 1 / max(m[2, 0] * x + m[2, 1] * y + m[2, 2] + m[2, 3] * level, 1e-6)
    column = (m[0, 0] * x + m[0, 1] * y + m[0, 2] + m[0, 3] * level) * scale
    row = (m[1, 0] * x + m[1, 1] * y + m[1, 2] + m[1, 3] * level) * scale
    return int(min(max(row + 0.5, 0), height - 1)), int(min(max(column + 0.5, 0), width - 1))


@helper
def window(nearest: Depth, center: tuple[int, int], reach: int) -> Box:
    return around(center[0], reach, nearest.shape[0]) + around(center[1], reach, nearest.shape[1])


@helper
def count_atoms(nearest: Depth, box: Box, limit: Real) -> int:
    count = 0
    for y in range(box[0], box[1]):
        row = nearest[y, box[2] : box[3]]
        for x in range(len(row)):
            count += row[x] <= limit
    return count


@kernel
def sample_atoms(dictionary: Dictionary, y: int, x: int, level: Real, limit: Real, reach: int, most: int) -> Array:
    """`most` of the atoms within `reach`, evenly spread, or all if there are no more."""
    sheets, channels, height, width = dictionary.values.shape
    count = 0
    for sheet in range(sheets):
        nearest = dictionary.nearest[sheet]
        count += count_atoms(nearest, window(nearest, center_in(dictionary, sheet, y, x, level), reach), limit)
    atoms, size, seen = np.empty(min(most, count), np.int64), 0, 0
    for sheet in range(sheets):
        nearest = dictionary.nearest[sheet]
        top, bottom, left, right = window(nearest, center_in(dictionary, sheet, y, x, level), reach)
        for row in range(top, bottom):
            for column in range(left, right):
                if nearest[row, column] <= limit:
                    seen += 1
                    if seen * len(atoms) > size * count + count // 2:
                        atoms[size] = (sheet * channels * height + row) * width + column
                        size += 1
    return atoms[:size]
