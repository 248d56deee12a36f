"""Which sources a view is made from."""

from collections.abc import Mapping

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import Camera
from dibr_engine.errors import DibrError

MAX_SOURCES = 1000  # Of one view. Each is decoded and warped in every frame.
_MOST_IN_A_ROW = 8  # A rig with more cameras is seldom one row.
_PARALLEL = np.cos(np.radians(45))
_GRID = 4  # Directions are sampled on so many rows and columns of the target.
_OUT_OF_SIGHT = np.radians(15)  # A direction this far outside a source's field doubles its distance.
_FADED = 1.3  # A source has no say at so many times the distance of the last of the nearest.


def require_sources(count: int) -> None:
    if count > MAX_SOURCES:
        raise DibrError(f"{count} sources for one view are over the limit of {MAX_SOURCES}; name fewer with --from")


def is_a_row(sources: Mapping[str, Camera], camera: Camera) -> bool:
    """Whether `around` will do."""
    axis = camera.cam_from_world[2, :3]
    alike = (each.lens.is_pinhole and each.cam_from_world[2, :3] @ axis > _PARALLEL for each in sources.values())
    return len(sources) <= _MOST_IN_A_ROW and camera.lens.is_pinhole and all(alike)


def around(sources: Mapping[str, Camera], camera: Camera) -> dict[str, float]:
    """The nearest source, and the nearest on the target's other side, which sees into the first one's holes."""
    offsets = {name: source.center - camera.center for name, source in sources.items()}
    first, *others = sorted(offsets, key=lambda name: float(np.linalg.norm(offsets[name])))
    opposite = [name for name in others if offsets[name] @ offsets[first] < 0]
    return {name: 1 for name in sources if name in (first, *(opposite or others)[:1])}


class Chooser:
    """For each direction of a view, the `count` nearest sources that look that way.

    Those just beyond fade out with their distance, so each source's say changes smoothly as the view moves.
    """

    def __init__(self, sources: Mapping[str, Camera], count: int) -> None:
        self._names, self._count = list(sources), min(count, len(sources))
        self._centers = np.array([each.center for each in sources.values()])
        directions = [_directions(each, np.linspace(0, 1, 5)) for each in sources.values()]
        self._axes = np.array([each[len(each) // 2] for each in directions])
        self._fields = np.arccos(np.einsum("srk,sk->sr", directions, self._axes).clip(-1, 1)).max(axis=1)
        # Keeps the sources of a rig that only turns from all being at distance 0.
        self._least = 0.02 * np.ptp(self._centers, axis=0).max() or 1

    def __call__(self, camera: Camera) -> dict[str, float]:
        """Each chosen source's share of its usual say."""
        angles = np.arccos((_directions(camera, (np.arange(_GRID) + 0.5) / _GRID) @ self._axes.T).clip(-1, 1))
        outside = np.maximum(angles - self._fields, 0) / _OUT_OF_SIGHT
        distances = (np.linalg.norm(self._centers - camera.center, axis=1) + self._least) * (1 + outside**2)
        ratios = distances / np.sort(distances, axis=1)[:, self._count - 1, None]
        fades = ((_FADED - ratios.min(axis=0)) / (_FADED - 1)).clip(0, 1).round(6)
        require_sources(int(np.count_nonzero(fades)))
        return {name: float(fade) for name, fade in zip(self._names, fades, strict=True) if fade}


def _directions(camera: Camera, shares: Array) -> Array:
    """Unit vectors in the world, through a grid at these `shares` of the picture's sides."""
    pixels = np.dstack(np.meshgrid(shares, shares)).reshape(-1, 2) * camera.size - 0.5
    rays = camera.rays(pixels) @ camera.cam_from_world[:, :3]
    return rays / np.linalg.norm(rays, axis=1, keepdims=True).clip(1e-9)
