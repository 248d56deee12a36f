"""The camera.

x is right, y down and z forward, and pixel centres are at integers. Depth is inverse depth, 1/z along the camera's
axis, or in a fisheye or a panorama along the ray. Transforms are named destination-from-source.
Every other convention ends in the reader of its file.
"""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from dibr_engine.arrays import Array
from dibr_engine.errors import DibrError, about
from dibr_engine.lens import PINHOLE, Lens

MAX_SIDE = 16384
MAX_PIXELS = MAX_SIDE * MAX_SIDE // 2  # A 16K panorama, or four times 8K.
SIZE_LIMIT = f"the limit of 1 to {MAX_SIDE} pixels a side and {MAX_PIXELS:,} in all"
MAX_NUMBER = 1e12  # In its matrices. The Earth is 1e10 millimetres wide, and the kernels work in float32.
# Calibration files print few digits, so their rotations are only nearly orthogonal.
_ROTATION_TOLERANCE = 0.02


def require_size(size: tuple[int, int]) -> None:
    if not all(1 <= side <= MAX_SIDE for side in size) or size[0] * size[1] > MAX_PIXELS:
        raise DibrError(f"a picture of {size[0]}x{size[1]} is outside {SIZE_LIMIT}")


def intrinsics_of(fx: float, fy: float, cx: float, cy: float) -> Array:
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])


def pose_of(rotation: ArrayLike, center: ArrayLike) -> Array:
    """[R t] for a camera at `center`."""
    with np.errstate(invalid="ignore", over="ignore"):  # A camera refuses what is not finite.
        return np.column_stack([rotation, -np.asarray(rotation) @ np.asarray(center)])


@dataclass(frozen=True, eq=False, init=False)
class Camera:
    """3x3 `intrinsics`, a 3x4 `cam_from_world` ([R t]), the picture's `size` as (width, height), and a `lens`."""

    intrinsics: Array
    cam_from_world: Array
    size: tuple[int, int]
    lens: Lens

    def __init__(
        self, intrinsics: ArrayLike, cam_from_world: ArrayLike, size: tuple[int, int], lens: Lens = PINHOLE
    ) -> None:
        with about("a camera takes two matrices and a size", ValueError, TypeError, OverflowError):
            matrix, pose = np.array(intrinsics, float), np.array(cam_from_world, float)
            width, height = map(int, size)
        if matrix.shape != (3, 3) or pose.shape != (3, 4):
            raise DibrError(f"intrinsics must be 3x3 and cam_from_world 3x4, not {matrix.shape} and {pose.shape}")
        if not (np.isfinite(matrix).all() and np.isfinite(pose).all()):
            raise DibrError("the camera has a number that is not finite")
        if (largest := max(np.abs(matrix).max(), np.abs(pose).max())) > MAX_NUMBER:
            raise DibrError(f"the camera has the number {largest:g}, which is beyond the limit of {MAX_NUMBER:g}")
        if np.linalg.matrix_rank(matrix) < 3:
            raise DibrError("the intrinsics are singular; check the focal lengths")
        if not np.allclose(matrix[2], (0, 0, 1)):
            raise DibrError("the last row of the intrinsics must be 0, 0, 1; is the matrix transposed?")
        if not np.allclose(pose[:, :3] @ pose[:, :3].T, np.eye(3), atol=_ROTATION_TOLERANCE):
            raise DibrError("the left 3x3 of cam_from_world is singular or not a rotation")
        require_size((width, height))
        matrix.flags.writeable = pose.flags.writeable = False
        vars(self).update(intrinsics=matrix, cam_from_world=pose, size=(width, height), lens=lens)

    @classmethod
    def frontal(cls, size: tuple[int, int], *, x: complex = 0, shift: complex = 0) -> "Camera":
        """A camera of a rectified rig, for pictures without a calibration.

        Against the camera at x = 0, a point appears ``shift - x * inverse_depth`` pixels further right. Imaginary
        parts mean the same downward.
        """
        width, height = size
        intrinsics = intrinsics_of(width, width, (width - 1) / 2 + shift.real, (height - 1) / 2 + shift.imag)
        return cls(intrinsics, pose_of(np.eye(3), np.array([x.real, x.imag, 0]) / max(width, 1)), size)

    @classmethod
    def equirectangular(
        cls,
        cam_from_world: ArrayLike,
        size: tuple[int, int],
        across: tuple[float, float] = (-180, 180),
        down: tuple[float, float] = (-90, 90),
    ) -> "Camera":
        """A panorama. The angles are those of its outer edges, in degrees to the right of the axis and below it."""
        if not (0 < across[1] - across[0] <= 360 and -90 <= down[0] < down[1] <= 90):
            raise DibrError(f"a panorama spans up to 360 degrees, and from -90 to 90; not {across} and {down}")
        (left, right), (top, bottom) = np.radians([across, down])
        fx, fy = size[0] / (right - left), size[1] / (bottom - top)
        intrinsics = intrinsics_of(fx, fy, -left * fx - 0.5, -top * fy - 0.5)
        return cls(intrinsics, cam_from_world, size, Lens("equirectangular"))

    def posed(self, rotation: ArrayLike, center: ArrayLike) -> "Camera":
        """The same camera elsewhere. `rotation` is from the world's axes to its own."""
        return replace(self, cam_from_world=pose_of(rotation, center))

    @property
    def wraps(self) -> bool:
        """Whether its left and right edges meet."""
        turn = 2 * np.pi * abs(self.intrinsics[0, 0])
        return self.lens.model == "equirectangular" and self.size[0] > 1 and bool(abs(turn - self.size[0]) < 0.01)

    def seen_from(self, other: "Camera") -> Array:
        """[R t] from the frame of `other` to this one's."""
        return self.cam_from_world @ np.linalg.inv(np.vstack([other.cam_from_world, (0, 0, 0, 1)]))

    @cached_property
    def center(self) -> Array:
        """The camera's position in the world."""
        return -np.linalg.solve(self.cam_from_world[:, :3], self.cam_from_world[:, 3])

    @cached_property
    def pixel_from_world(self) -> Array:
        """The 4x4 matrix that takes a world point to a multiple of (x, y, 1, inverse depth)."""
        if not self.lens.is_pinhole:
            raise DibrError("a camera with distortion, or a panorama, has no matrix; use its project and unproject")
        return np.vstack([self.intrinsics @ self.cam_from_world, (0, 0, 0, 1)])

    def project(self, points: ArrayLike) -> tuple[Array, Array]:
        """The pixels (..., 2) and inverse depths (...) of world points (..., 3)."""
        pixels, depth = self.pixels(np.asarray(points) @ self.cam_from_world[:, :3].T + self.cam_from_world[:, 3])
        return pixels, np.divide(1, depth, out=np.full_like(depth, -1), where=depth != 0)

    def pixels(self, points: Array) -> tuple[Array, Array]:
        """The same for points in its own frame, with their depths. These are not positive where it cannot see."""
        places, depth = self.lens.places(points)
        return places @ self.intrinsics[:2, :2].T + self.intrinsics[:2, 2], depth

    def rays(self, pixels: ArrayLike) -> Array:
        """The points (..., 3) in its own frame that are seen at pixels (..., 2), at a depth of 1."""
        inverse = np.linalg.inv(self.intrinsics)
        return self.lens.rays(np.asarray(pixels) @ inverse[:2, :2].T + inverse[:2, 2])

    def unproject(self, pixels: ArrayLike, inverse_depth: ArrayLike) -> Array:
        """The world points (..., 3) that are seen at pixels (..., 2) with inverse depths (...)."""
        rays = self.rays(pixels) @ np.linalg.inv(self.cam_from_world[:, :3]).T
        return self.center + rays / np.asarray(inverse_depth)[..., None]

    def toward(self, other: "Camera", fraction: float) -> "Camera":
        """The camera `fraction` of the way to `other`: on a straight line, turning at an even rate, in this size.

        Where the other's lens is of another model, it keeps this lens and these intrinsics.
        """
        rotation = self.cam_from_world[:, :3]
        turn = other.cam_from_world[:, :3] @ np.linalg.inv(rotation)
        if np.linalg.det(turn) < 0:
            raise DibrError("one camera is a mirror image of the other, so there is no position between them")
        rotation = cv2.Rodrigues(cv2.Rodrigues(turn)[0] * fraction)[0] @ rotation
        center = self.center + fraction * (other.center - self.center)
        sx, sy = np.divide(self.size, other.size)
        resized = np.array([[sx, 0, (sx - 1) / 2], [0, sy, (sy - 1) / 2], [0, 0, 1]]) @ other.intrinsics
        share = fraction * (self.lens.model == other.lens.model)
        terms = itertools.zip_longest(self.lens.distortion, other.lens.distortion, fillvalue=0)
        lens = Lens(self.lens.model, tuple(ours + share * (theirs - ours) for ours, theirs in terms))
        return Camera(self.intrinsics + share * (resized - self.intrinsics), pose_of(rotation, center), self.size, lens)
