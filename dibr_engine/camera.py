"""The pinhole camera.

x is right, y down and z forward, and pixel centres are at integers. Depth is inverse depth, 1/z along the camera's
axis. Transforms are named destination-from-source. Every other convention ends in the reader of its file.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from dibr_engine.arrays import Array
from dibr_engine.errors import DibrError

MAX_SIDE = 16384
# Calibration files print few digits, so their rotations are only nearly orthogonal.
_ROTATION_TOLERANCE = 0.02


def require_size(size: tuple[int, int]) -> None:
    if not all(0 < side <= MAX_SIDE for side in size):
        raise DibrError(f"a picture of {size[0]}x{size[1]} is outside the limit of 1 to {MAX_SIDE} pixels a side")


@dataclass(frozen=True, eq=False, init=False)
class Camera:
    """3x3 `intrinsics`, a 3x4 `cam_from_world` ([R t]), and the picture's `size` as (width, height)."""

    intrinsics: Array
    cam_from_world: Array
    size: tuple[int, int]

    def __init__(self, intrinsics: ArrayLike, cam_from_world: ArrayLike, size: tuple[int, int]) -> None:
        matrix, pose = np.array(intrinsics, float), np.array(cam_from_world, float)
        if matrix.shape != (3, 3) or pose.shape != (3, 4):
            raise DibrError(f"intrinsics must be 3x3 and cam_from_world 3x4, not {matrix.shape} and {pose.shape}")
        if not (np.isfinite(matrix).all() and np.isfinite(pose).all()):
            raise DibrError("the camera has a number that is not finite")
        if np.linalg.matrix_rank(matrix) < 3:
            raise DibrError("the intrinsics are singular; check the focal lengths")
        if not np.allclose(matrix[2], (0, 0, 1)):
            raise DibrError("the last row of the intrinsics must be 0, 0, 1; is the matrix transposed?")
        if not np.allclose(pose[:, :3] @ pose[:, :3].T, np.eye(3), atol=_ROTATION_TOLERANCE):
            raise DibrError("the left 3x3 of cam_from_world is singular or not a rotation")
        require_size(size)
        matrix.flags.writeable = pose.flags.writeable = False
        vars(self).update(intrinsics=matrix, cam_from_world=pose, size=(int(size[0]), int(size[1])))

    @classmethod
    def frontal(cls, size: tuple[int, int], *, x: float = 0, shift: float = 0) -> "Camera":
        """A camera of a rectified rig, for pictures without a calibration.

        Against the camera at x = 0, a point appears ``shift - x * inverse_depth`` pixels further right.
        """
        width, height = size
        intrinsics = np.array([[width, 0, (width - 1) / 2 + shift], [0, width, (height - 1) / 2], [0, 0, 1]])
        return cls(intrinsics, np.column_stack([np.eye(3), (-x / max(width, 1), 0, 0)]), size)

    @cached_property
    def center(self) -> Array:
        """The camera's position in the world."""
        return -np.linalg.solve(self.cam_from_world[:, :3], self.cam_from_world[:, 3])

    @cached_property
    def pixel_from_world(self) -> Array:
        """The 4x4 matrix that takes a world point to a multiple of (x, y, 1, inverse depth)."""
        return np.vstack([self.intrinsics @ self.cam_from_world, (0, 0, 0, 1)])

    def project(self, points: ArrayLike) -> tuple[Array, Array]:
        """The pixels (..., 2) and inverse depths (...) of world points (..., 3)."""
        matrix = self.pixel_from_world
        seen = np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]
        return seen[..., :2] / seen[..., 2:], 1 / seen[..., 2]

    def unproject(self, pixels: ArrayLike, inverse_depth: ArrayLike) -> Array:
        """The world points (..., 3) that are seen at pixels (..., 2) with inverse depths (...)."""
        matrix = np.linalg.inv(self.pixel_from_world)
        rays = np.asarray(pixels) @ matrix[:3, :2].T + matrix[:3, 2]
        return matrix[:3, 3] + rays / np.asarray(inverse_depth)[..., None]

    def toward(self, other: "Camera", fraction: float) -> "Camera":
        """The camera `fraction` of the way to `other`: on a straight line, turning at an even rate, in this size."""
        rotation = self.cam_from_world[:, :3]
        turn = other.cam_from_world[:, :3] @ np.linalg.inv(rotation)
        if np.linalg.det(turn) < 0:
            raise DibrError("one camera is a mirror image of the other, so there is no position between them")
        rotation = cv2.Rodrigues(cv2.Rodrigues(turn)[0] * fraction)[0] @ rotation
        center = self.center + fraction * (other.center - self.center)
        sx, sy = np.divide(self.size, other.size)
        resized = np.array([[sx, 0, (sx - 1) / 2], [0, sy, (sy - 1) / 2], [0, 0, 1]]) @ other.intrinsics
        intrinsics = self.intrinsics + fraction * (resized - self.intrinsics)
        return Camera(intrinsics, np.column_stack([rotation, -rotation @ center]), self.size)
