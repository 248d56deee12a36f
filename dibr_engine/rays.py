"""The ray of every pixel of a camera, worked out once."""

from functools import lru_cache

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import Camera
from dibr_engine.lens import Lens

_ROWS_AT_ONCE = 64


def ray_table(camera: Camera) -> Array:
    """(3, H + 2, W + 2), with a border of one pixel. Cameras that differ only in their pose share one."""
    return _ray_table(camera.lens, tuple(camera.intrinsics.flat), camera.size)


@lru_cache(maxsize=16)
def _ray_table(lens: Lens, intrinsics: tuple[float, ...], size: tuple[int, int]) -> Array:
    camera = Camera(np.reshape(intrinsics, (3, 3)), np.eye(3, 4), size, lens)
    table = np.empty((3, size[1] + 2, size[0] + 2), np.float32)
    for top in range(0, size[1] + 2, _ROWS_AT_ONCE):
        part = table[:, top : top + _ROWS_AT_ONCE]
        y, x = np.indices(part.shape[1:])
        part[:] = camera.rays(np.dstack([x - 1, y + top - 1])).transpose(2, 0, 1)
    return table
