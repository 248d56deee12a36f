"""How a direction becomes a place on the sensor, before the intrinsics make that a pixel.

A model gives the ideal place: (x/z, y/z), or the angle from the axis, or longitude and latitude.
Distortion then moves it.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np

from dibr_engine.arrays import Array, Real
from dibr_engine.compiled import helper, kernel
from dibr_engine.errors import DibrError, about, require_choice

Model = Literal["perspective", "fisheye", "equirectangular"]
PERSPECTIVE, FISHEYE, EQUIRECTANGULAR = range(3)
ZERO, ONE, TWO, TINY, PI = (np.float32(value) for value in (0, 1, 2, 1e-20, math.pi))
# atan(t) / t for t from 0 to 1, as a polynomial in t², highest power first. Unlike atan2, it vectorises.
_SERIES = (
    0.002834922,
    -0.016010456,
    0.042600218,
    -0.074969061,
    0.106376797,
    -0.142028943,
    0.199925423,
    -0.333330721,
    1.000000000,
)
ARCTANGENT = tuple(map(np.float32, _SERIES))
NEWTON_STEPS, NUDGE, CONVERGED = 30, 1e-6, 1e-9
HALVINGS = 200  # Of a step that leaves the lens's field. An infinite one would be halved for ever.
_LARGEST_COEFFICIENT = 1e9  # Rational models reach thousands. The kernels' float32 must not overflow.
_MOST_COEFFICIENTS = {"perspective": 12, "fisheye": 4, "equirectangular": 0}


class Optics(NamedTuple):
    """A lens, for kernels."""

    model: int
    terms: tuple[Real, ...]  # Radial: four above the line and three below it. Then two tangential and four of a prism.
    limit: Real  # The squared ideal radius beyond which the distortion folds back into the picture.


@dataclass(frozen=True)
class Lens:
    """`distortion` is OpenCV's: k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4, or for a fisheye k1 to k4, as far as it goes.

    Depth lies along the axis, but along the ray in a fisheye or a panorama.
    """

    model: Model = "perspective"
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        require_choice("lens", self.model, get_args(Model))
        with about("the distortion", ValueError, TypeError, OverflowError):
            terms = tuple(np.trim_zeros(np.array(self.distortion, float).ravel(), "b").tolist())
        if len(terms) > (most := _MOST_COEFFICIENTS[self.model]) or not np.isfinite(terms).all():
            raise DibrError(f"the distortion of the {self.model} model is up to {most} finite numbers, not {terms}")
        if (largest := max(map(abs, terms), default=0)) > _LARGEST_COEFFICIENT:
            raise DibrError(f"a distortion coefficient of {largest:g} is beyond the limit of {_LARGEST_COEFFICIENT:g}")
        object.__setattr__(self, "distortion", terms)

    @property
    def is_pinhole(self) -> bool:
        return self.model == "perspective" and not self.distortion

    @cached_property
    def optics(self) -> Optics:
        k = (*self.distortion, *[0.0] * 13)
        above, rest = ((*k[:2], k[4], 0), (*k[5:8], *k[2:4], *k[8:12])) if self.model != "fisheye" else (k[:4], k[4:13])
        radii = np.geomspace(1e-3, 1e4 if self.model == "perspective" else math.pi, 4000)
        bent = radii * np.polyval([*above[::-1], 1], radii**2) / np.polyval([*rest[2::-1], 1], radii**2)
        rising = np.argmin(np.append(np.diff(bent) > 0, False))
        limit = radii[rising] ** 2 if self.distortion else 1e30
        return Optics(get_args(Model).index(self.model), tuple(map(np.float32, (*above, *rest))), np.float32(limit))

    def places(self, rays: Array) -> tuple[Array, Array]:
        """For (..., 3) points, their places (..., 2) and depths (...). Where the lens cannot see, that is 0 or less."""
        out = np.empty(rays.shape)
        _places(self.optics, np.ascontiguousarray(rays, float).reshape(-1, 3), out.reshape(-1, 3))
        return out[..., :2], out[..., 2]

    def rays(self, places: Array) -> Array:
        """The points (..., 3) at depth 1 that are seen at `places` (..., 2), or zeros where none is."""
        ideal = np.array(places, float, order="C")
        if self.distortion:
            _undistort(self.optics, ideal.reshape(-1, 2))
        u, v = ideal[..., 0], ideal[..., 1]
        if self.model == "equirectangular":
            return np.stack([np.cos(v) * np.sin(u), np.sin(v), np.cos(v) * np.cos(u)], -1)
        angle = np.hypot(u, v)[..., None] * (self.model == "fisheye")
        rays = np.concatenate([ideal * np.sinc(angle / math.pi), np.cos(angle)], -1)
        return np.where(angle < math.pi, rays, 0)


PINHOLE = Lens()


@helper
def _angle(y: Real, x: Real) -> Real:
    """atan2."""
    t, series = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), TINY), ZERO
    for k in range(len(ARCTANGENT)):
        series = series * t * t + ARCTANGENT[k]
    angle = PI / TWO - t * series if abs(y) > abs(x) else t * series
    angle = PI - angle if x < ZERO else angle
    return -angle if y < ZERO else angle


@helper
def _distorted(k: tuple[Real, ...], u: Real, v: Real) -> tuple[Real, Real]:
    r = u * u + v * v
    radial = (ONE + r * (k[0] + r * (k[1] + r * (k[2] + r * k[3])))) / (ONE + r * (k[4] + r * (k[5] + r * k[6])))
    return (
        u * radial + TWO * k[7] * u * v + k[8] * (r + TWO * u * u) + r * (k[9] + r * k[10]),
        v * radial + TWO * k[8] * u * v + k[7] * (r + TWO * v * v) + r * (k[11] + r * k[12]),
    )


@helper
def place(model: int, optics: Optics, x: Real, y: Real, z: Real) -> tuple[Real, Real, Real]:
    """`Lens.places` for one point. `model` is that of the `optics`; a loop is vectorised only if it is a constant."""
    if model == EQUIRECTANGULAR:
        return _angle(x, z), _angle(y, np.sqrt(x * x + z * z)), np.sqrt(x * x + y * y + z * z)
    off_axis = max(np.sqrt(x * x + y * y), TINY)
    scale = _angle(off_axis, z) / off_axis if model == FISHEYE else ONE / max(z, np.float32(1e-4) * off_axis)
    seen = (off_axis * scale) ** 2 < optics.limit
    u, v = _distorted(optics.terms, x * scale if seen else ZERO, y * scale if seen else ZERO)
    distance = np.sqrt(x * x + y * y + z * z) if model == FISHEYE else z
    return u, v, distance if seen else ZERO


@kernel
def _places(optics: Optics, points: Array, out: Array) -> None:
    for i in range(len(points)):
        out[i, 0], out[i, 1], out[i, 2] = place(optics.model, optics, points[i, 0], points[i, 1], points[i, 2])


@helper
def _newton(optics: Optics, goal_u: float, goal_v: float) -> tuple[float, float, bool]:
    u, v, k = 0.0, 0.0, optics.terms
    for _ in range(NEWTON_STEPS):
        (here_u, here_v), right, down = _distorted(k, u, v), _distorted(k, u + NUDGE, v), _distorted(k, u, v + NUDGE)
        miss_u, miss_v = goal_u - here_u, goal_v - here_v
        if abs(miss_u) + abs(miss_v) < CONVERGED:
            return u, v, True
        a, b, c, d = right[0] - here_u, down[0] - here_u, right[1] - here_v, down[1] - here_v
        scale = NUDGE / max(a * d - b * c, 1e-30)
        step_u, step_v = scale * (d * miss_u - b * miss_v), scale * (a * miss_v - c * miss_u)
        for _ in range(HALVINGS):
            if (u + step_u) ** 2 + (v + step_v) ** 2 <= optics.limit:
                break
            step_u, step_v = step_u / 2, step_v / 2
        u, v = u + step_u, v + step_v
    return u, v, False


@kernel
def _solve(optics: Optics, places: Array, found: Array) -> None:
    for i in range(len(places)):
        places[i, 0], places[i, 1], found[i] = _newton(optics, places[i, 0], places[i, 1])


def _undistort(optics: Optics, places: Array) -> None:
    found = np.empty(len(places), bool)
    _solve(optics, places, found)
    places[~found] = np.nan
