"""The motion of the background from an anchor frame to later ones.

A rigid scene moves by one 4x4 matrix on (x, y, 1, inverse depth), whatever the cameras and whatever the depth's scale
and offset. That covers pans, zooms and parallax, and an estimator's drift. It is fitted to sparse optical flow.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from dibr_engine import Array, View

# All lengths here are in pixels of a thumbnail.
SIDE, POINTS, WINDOW, LEVELS = 480, 200, 13, 3
LEAST_POINTS = 16
STILL, STILL_SHARE = 0.08, 0.5  # If this share of the points moves less than this, the camera is fixed.
SCALES = (2, 1, 0.5, 0.3)  # Of the errors that count, in each round of the fit.
# The pull toward no motion, for the affine part, the perspective and the parallax. It decides what the points do not.
RIDGE = np.array([1e-3] * 6 + [0.05] * 2 + [0.02, 0.02, 0.2])
# A new anchor is taken after this much motion, or when this share of the points has stopped fitting.
FAR, LOST = 3, 0.3
DARK = 0.02  # Of the peak. Darker places tell the exposure only if there are no others.
BLACK = 1e-3  # Added to those, so that a black frame's is not 0.


class Motion(NamedTuple):
    """Of a frame, against the anchor."""

    matrix: Array
    exposure: float
    tracked: bool  # Where nothing can be tracked, there is taken to be no motion.
    anchors: bool = True  # Whether the frame is the anchor from now on.


@dataclass(frozen=True)
class _Thumbnail:
    view: View
    scale: int
    light: Array  # From 0, black, to 1.
    even: Array  # uint8, at one mean level whatever the exposure.

    @classmethod
    def of(cls, view: View) -> "_Thumbnail":
        scale = min(-(-max(view.size) // SIDE), *view.size)
        (width, height), channel = (side // scale for side in view.size), view.space.bright
        plane = view.color[channel, : height * scale, : width * scale]
        if scale % 4 == 0:  # OpenCV halves several times quicker than it reduces by any other factor.
            plane = cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        small = cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA)
        light = (small - np.float32(view.space.black[channel])) / np.float32(view.space.peak)
        return cls(view, scale, light, cv2.convertScaleAbs(light, alpha=100 / max(cv2.mean(light)[0], DARK)))

    def grid(self) -> Array:
        height, width = self.light.shape
        step = max(np.sqrt(self.light.size / POINTS), 2)
        return np.stack(np.meshgrid(*(np.arange(step / 2, side, step) // 1 for side in (width, height))), -1).reshape(
            -1, 2
        )

    def lift(self, points: Array) -> tuple[Array, Array, Array]:
        """Points as (x, y, 1, inverse depth) in the view, their light, and whether they are inside and have depth."""
        limits = np.array(self.light.shape[::-1]) - 1
        inside = points.clip(0, limits)
        full = points * self.scale + (self.scale - 1) / 2
        at = tuple(np.rint(inside * self.scale + (self.scale - 1) / 2).astype(int).T[::-1])
        x, y = inside.T.astype(np.float32, order="C")
        light = cv2.remap(self.light, x[None], y[None], cv2.INTER_LINEAR)[0]
        valid = (inside == points).all(axis=1) & ~self.view.depth_holes[at]
        return np.column_stack([full, np.ones(len(full)), self.view.inverse_depth[at]]), light, valid


class Tracker:
    """Each frame is measured against an anchor, not against the one before, so that small errors do not add up."""

    def __init__(self) -> None:
        self._anchor: _Thumbnail | None = None
        self._fitted = 0  # The most points that a frame has had in common with the anchor.

    def follow(self, view: View) -> Motion:
        """Where the cameras differ, they give the motion."""
        new = _Thumbnail.of(view)
        motion = Motion(np.eye(4), 1, False) if self._anchor is None else self._compare(self._anchor, new)
        if motion.anchors:
            self._anchor, self._fitted = new, 0
        return motion

    def _compare(self, anchor: _Thumbnail, new: _Thumbnail) -> Motion:
        points, cameras = anchor.grid(), [each.view.camera.pixel_from_world for each in (anchor, new)]
        if len(points) < LEAST_POINTS:
            return _untracked(anchor, new)
        before, light, known = anchor.lift(points)
        if not np.array_equal(cameras[0], cameras[1]):
            matrix = cameras[1] @ np.linalg.inv(cameras[0])
            moved = before @ matrix.T
            _, later, seen = new.lift((moved[:, :2] / moved[:, 2:3].clip(1e-6) - (new.scale - 1) / 2) / new.scale)
            return Motion(matrix, _exposure(light[known & seen], later[known & seen]), True)
        found, tracked, _ = cv2.calcOpticalFlowPyrLK(
            anchor.even, new.even, points.astype(np.float32), np.empty(0), winSize=(WINDOW,) * 2, maxLevel=LEVELS
        )
        after, later, seen = new.lift(np.nan_to_num(found))
        usable = np.flatnonzero(known & seen & (tracked[:, 0] > 0))
        if len(usable) < LEAST_POINTS:
            return _untracked(anchor, new)
        matrix, fitting = fit_motion(before[usable], after[usable], new.scale)
        chosen = usable[fitting]
        if len(chosen) < LEAST_POINTS:
            return _untracked(anchor, new)
        self._fitted = max(self._fitted, len(chosen))
        near = np.median(np.hypot(*(found - points)[chosen].T)) < FAR
        holds = near and len(chosen) > (1 - LOST) * self._fitted
        return Motion(matrix, _exposure(light[chosen], later[chosen]), True, not holds)


def _untracked(anchor: _Thumbnail, new: _Thumbnail) -> Motion:
    return Motion(np.eye(4), _exposure(anchor.light.ravel(), new.light.ravel()), False)


def _exposure(before: Array, after: Array) -> float:
    lit = (before > DARK) & (after > DARK)
    if lit.sum() < LEAST_POINTS:
        return float(np.append(after.clip(0) + BLACK, BLACK).sum() / np.append(before.clip(0) + BLACK, BLACK).sum())
    return float(np.median(after[lit] / before[lit]))


def fit_motion(before: Array, after: Array, pixel: float) -> tuple[Array, Array]:
    """The 4x4 matrix that takes most (N, 4) points `before` to `after`, and which of them it does."""
    middle, size, spread = before.mean(axis=0), np.ptp(before[:, :2]) / 2, np.ptp(before[:, 3])
    unit = np.diag([1 / size, 1 / size, 1, 1 / (spread or abs(middle[3]) or 1)])
    unit[[0, 1, 3], 2] = -(unit @ middle)[[0, 1, 3]]
    a, b, pixel = before @ unit.T, after @ unit.T, pixel / size
    flow, far, matrix = (b - a)[:, :2], a[:, 3] <= np.median(a[:, 3]), np.eye(4)
    errors = np.hypot(*flow.T) / pixel
    if np.mean(errors[far] < STILL) < STILL_SHARE:
        matrix[:3], errors = _fit_positions(a, b, far, pixel)
    fitting = errors < 2 * SCALES[-1]
    if fitting.any():
        matrix[3, 2:] = _fit_depths(a[fitting, 3], b[fitting, 3] * (a[fitting] @ matrix[2]))
    sane = np.isfinite(matrix).all() and np.linalg.cond(matrix) < 10
    return (np.linalg.inv(unit) @ matrix @ unit, fitting) if sane else (np.eye(4), np.zeros_like(fitting))


def _fit_positions(a: Array, b: Array, far: Array, pixel: float) -> tuple[Array, Array]:
    """The matrix's first three rows, and each point's error. It starts from the farther half's common motion."""
    start, _ = cv2.estimateAffinePartial2D(
        a[far, :2] / pixel, b[far, :2] / pixel, ransacReprojThreshold=1, maxIters=200
    )
    flow = (b - a)[:, :2].T
    errors = np.hypot(
        *(flow / pixel if start is None else start @ (a[:, :3] / (pixel, pixel, 1)).T - b[:, :2].T / pixel)
    )
    system = np.zeros((2 * len(a), 11))
    for axis, rows in enumerate(np.split(system, 2)):
        rows[:, 3 * axis : 3 * axis + 3], rows[:, 8 + axis] = a[:, :3], a[:, 3]
        rows[:, [6, 7, 10]] = -b[:, axis, None] * a[:, [0, 1, 3]]
    for scale in SCALES:
        weighted = system.T * np.tile((1 + (errors / scale) ** 2) ** -2, 2)
        change = np.linalg.solve(weighted @ system + np.diag(RIDGE), weighted @ flow.ravel())
        errors = np.hypot(*((system @ change).reshape(2, -1) - flow)) / pixel
    return np.eye(3, 4) + np.append(change, 0)[[[0, 1, 2, 8], [3, 4, 5, 9], [6, 7, 11, 10]]], errors


def _fit_depths(before: Array, after: Array) -> tuple[float, float]:
    """The offset and scale between two sets of depths. Both are noisy, so a regression would shrink the scale."""
    misfit = np.abs(after - before - np.median(after - before))
    before, after = (each[misfit <= 4 * np.median(misfit) + 0.02] for each in (before, after))
    scale = (after.std() + 0.01) / (before.std() + 0.01)
    return after.mean() - scale * before.mean(), scale
