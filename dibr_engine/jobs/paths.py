"""Cameras that move: between others, or in a swing or a circle around one."""

import cmath
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dibr_engine.camera import Camera
from dibr_engine.errors import DibrError
from dibr_engine.film.depth_range import DepthRange

_FURTHEST = 5  # For each percent of strength, a camera goes at most so many percent of the way to the nearest thing.
_WINDING = 1.5  # A line through cameras that is so many times longer than its span is no row.


def swing(path: str, frame: int, length: int) -> complex:
    """How far to the right, and in the imaginary part down, from -1 to 1. The last frame leads back into the first."""
    place = cmath.exp(2j * math.pi * frame / length)
    return place if path == "orbit" else place.imag


def between(first: Camera, last: Camera, fraction: float) -> Camera:
    """At either end, exactly that camera."""
    if abs(fraction - 1) < 1e-9 and first.size == last.size:
        return last
    return first if abs(fraction) < 1e-9 else first.toward(last, fraction)


def _distances(stops: Sequence[Camera]) -> list[float]:
    return [0, *itertools.accumulate(math.dist(a.center, b.center) for a, b in itertools.pairwise(stops))]


def along(stops: Sequence[Camera], share: float) -> Camera:
    """That share of the way along the line through `stops`."""
    if not (distances := _distances(stops))[-1]:
        raise DibrError("needs two cameras to go between; name them as in --to cam3:cam5")
    place = float(np.interp(share * distances[-1], distances, range(len(stops))))
    leg = min(int(place), len(stops) - 2)
    return between(stops[leg], stops[leg + 1], place - leg)


def across(cameras: Sequence[Camera]) -> Sequence[Camera]:
    """A row of cameras as it is, and of any other rig the two that are furthest apart."""
    centers = np.array([each.center for each in cameras])
    partners = (np.linalg.norm(centers - center, axis=1).argmax() for center in centers)
    ends = max(zip(cameras, (cameras[i] for i in partners), strict=True), key=lambda pair: _distances(pair)[-1])
    return cameras if _distances(cameras)[-1] <= _WINDING * _distances(ends)[-1] else ends


def beside(base: Camera, place: complex, strength: float, depth: DepthRange, metric: bool) -> Camera:
    """At a `place` of 1, the range of `depth` has slid by `strength` percent of the width. Its subject stays still."""
    focal, rotation = np.abs(base.intrinsics[:2, :2]).max(), base.cam_from_world[:, :3]
    radius = base.size[0] / focal / (depth.span or math.inf)
    radius = min(radius, _FURTHEST / depth.near) if metric and depth.near > 0 else radius
    offset = np.array([place.real, place.imag, 0]) * radius * strength / 100
    intrinsics = base.intrinsics.copy()
    if base.lens.model != "equirectangular":
        intrinsics[:, 2] += intrinsics @ offset * depth.subject
    return replace(base.posed(rotation, base.center + np.linalg.solve(rotation, offset)), intrinsics=intrinsics)
