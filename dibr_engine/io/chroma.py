"""Chroma planes between a file's size and full size. Repeating and then averaging gives back the same codes."""

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.color import Matrix
from dibr_engine.compiled import kernel

_HIGH_DEFINITION = 1280


def usual_matrix(size: tuple[int, int]) -> Matrix:
    """The matrix that players assume for video that names none."""
    return "bt709" if max(size) >= _HIGH_DEFINITION else "bt601"


def expand(plane: Array, subsampling: tuple[int, int], out: Array) -> None:
    """Repeat the samples of `plane` over `out`. The rows of `plane` may be longer than needed."""
    if subsampling == (1, 1):
        out[:] = plane[:, : out.shape[1]]
    else:
        _double(plane, subsampling[1], out)


def reduce(plane: Array, subsampling: tuple[int, int]) -> Array:
    if subsampling == (1, 1):
        return plane
    out = np.empty((-(-plane.shape[0] // subsampling[1]), -(-plane.shape[1] // 2)), plane.dtype)
    _halve(plane, subsampling[1], out)
    return out


@kernel
def _double(plane: Array, down: int, out: Array) -> None:
    height, width = out.shape
    for y in range(height):
        small, row = plane[y // down], out[y]
        for x in range(width // 2):
            row[2 * x] = row[2 * x + 1] = small[x]
        row[width - 1] = small[(width - 1) // 2]


@kernel
def _halve(plane: Array, down: int, out: Array) -> None:
    height, width = plane.shape
    for y in range(out.shape[0]):
        upper, lower, row = plane[y * down], plane[min(y * down + down, height) - 1], out[y]
        for x in range(width // 2):
            row[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2
        if width % 2:
            row[width // 2] = (upper[width - 1] + lower[width - 1] + 1) >> 1
