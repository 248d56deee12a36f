"""Where one camera's pixels lie in another's picture."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from dibr_engine.arrays import Array, Real
from dibr_engine.camera import Camera
from dibr_engine.compiled import helper
from dibr_engine.errors import about

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
# Marks a pixel of a z-buffer that nothing has reached. It loses against every depth.
EMPTY = np.float32(-1e30)
# Points that the target sees at less than this share of their distance from the source are clipped.
NEAR_CLIP = np.float32(0.01)
# Cameras count as rectified if treating them so moves no pixel further than this.
_RECTIFIED_PIXELS = 1e-3

Projection = tuple[Real, ...]


@dataclass(frozen=True, eq=False)
class Baseline:
    """The geometry between a source and a target camera."""

    target_from_source: Array  # 4x4, on (x, y, 1, inverse depth). Where it is `curved`, it is just the rigid motion.
    rectified: bool  # Pixels only move along their row, by `parallax` * inverse depth + `offset`.
    reach: float  # The most pixels that a point moves for one unit of inverse depth.
    curved: bool = False  # One of the cameras is no pinhole.

    @staticmethod
    @lru_cache(maxsize=8)
    def between(source: Camera, target: Camera) -> "Baseline":
        pairs = ((getattr(source, name), getattr(target, name)) for name in ("intrinsics", "cam_from_world", "lens"))
        same = all(np.array_equal(*pair) for pair in pairs)
        if not (source.lens.is_pinhole and target.lens.is_pinhole) and not (same and source.size == target.size):
            motion, focal = target.seen_from(source), np.abs(target.intrinsics[:2, :2]).max()
            return Baseline(np.vstack([motion, (0, 0, 0, 1)]), False, float(focal * np.linalg.norm(motion[:, 3])), True)
        matrix = np.eye(4) if same else target.pixel_from_world @ np.linalg.inv(source.pixel_from_world)
        width, height = target.size
        corners = np.array([(0, 0), (width, 0), (0, height), (width, height)])
        reach = float(np.linalg.norm(matrix[:2, 3] - corners * matrix[2, 3], axis=1).max())
        rest = matrix - np.eye(4)
        rest[0, 2:] = 0
        # A point may cross the whole picture, at an inverse depth of width / reach.
        extent = (width, height, 1, width / max(reach, 1e-6))
        error = (np.abs(rest[:3]) @ extent * (1, 1, max(width, height))).max()
        return Baseline(matrix, source.size == target.size and bool(error < _RECTIFIED_PIXELS), reach)

    @property
    def identical(self) -> bool:
        """Whether no pixel moves."""
        return self.rectified and self.reach == 0 and abs(self.offset) < _RECTIFIED_PIXELS

    @property
    def vertical(self) -> bool:
        """Whether points move more up and down than sideways."""
        return bool(abs(self.target_from_source[1, 3]) > abs(self.target_from_source[0, 3]))

    @property
    def parallax(self) -> Real:
        return np.float32(self.target_from_source[0, 3])

    @property
    def offset(self) -> Real:
        return np.float32(self.target_from_source[0, 2])

    @property
    def forward(self) -> Projection:
        return tuple(self.target_from_source[:3].astype(np.float32).flat)

    @cached_property
    def backward(self) -> Projection:
        with about("the cameras' matrices cannot be inverted", np.linalg.LinAlgError):
            return tuple(np.linalg.inv(self.target_from_source)[:3].astype(np.float32).flat)

    def depth_step(self, pixels: float) -> Real:
        """The difference in inverse depth that slides one surface `pixels` past another."""
        return np.float32(pixels / max(self.reach, 1e-20))


@helper
def project(m: Projection, x: Real, y: Real, depth: Real) -> tuple[Real, Real, Real]:
    """A pixel's x, y and inverse depth in the other camera. The depth is EMPTY if the point is behind that camera."""
    distance = m[8] * x + m[9] * y + m[10] + m[11] * depth
    scale = ONE / max(distance, NEAR_CLIP)
    return (
        (m[0] * x + m[1] * y + m[2] + m[3] * depth) * scale,
        (m[4] * x + m[5] * y + m[6] + m[7] * depth) * scale,
        depth * scale if distance > NEAR_CLIP else EMPTY,
    )


@helper
def real(index: int) -> Real:
    """An index as float32, by way of int32, which every vector unit can convert."""
    return np.float32(np.int32(index))


@helper
def clamp(value: Real, low: Real, high: Real) -> Real:
    return min(max(value, low), high)
