"""Signs, in a few frames, that depth does not mean what it is taken to mean."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.errors import DibrError
from dibr_engine.film.bars import Bars
from dibr_engine.film.rig import StereoRig
from dibr_engine.view import Gray, Picture
from dibr_engine.warp.unknown import completed

_SIZE = 128, 128
_MOST = 0.7  # The share of the frames that must agree.
_TURNS: dict[str, Callable[[Array], Array]] = {
    "turned by 180 degrees": lambda array: array[::-1, ::-1],
    "turned by 90 degrees": lambda array: np.rot90(array),
    "turned by 270 degrees": lambda array: np.rot90(array, 3),
    "upside down": np.flipud,
    "mirrored": np.fliplr,
}
# The correlation of depth edges with colour edges: a turn must reach this, and that many times the unturned one.
_FIT, _BETTER = 0.2, 2.0
# Correlations of ranks. Nearly all pictures are nearer toward the bottom, so values that plainly fall that way are
# reversed. A slight fall is enough if they also get steeper as they grow, as distances do.
_PLAINLY, _SLIGHTLY, _STEEPER = -0.3, -0.1, 0.4
# A sensor leaves so many patches of 0, and measures nothing below that share of its median.
_PATCHES, _NEAREST = 20, 0.05


def require_plausible(pairs: Sequence[tuple[Picture, Gray]], rig: StereoRig, noise: float) -> None:
    """Frames whose depth spans no more than `noise` are no evidence."""
    thumbnails = [(luma, depth) for luma, depth in (_thumbnails(*pair, rig) for pair in pairs) if np.ptp(depth) > noise]
    if not thumbnails:
        return
    edges = [(_edges(luma), _edges(depth)) for luma, depth in thumbnails]
    fits = {name: np.mean([_correlation(a, turn(b)) for a, b in edges]) for name, turn in _TURNS.items()}
    best = max(fits, key=fits.__getitem__)
    detailed = min(pairs[0][0].size) >= min(_SIZE)  # A smaller picture has so few edges that they may fit by chance.
    if detailed and fits[best] > max(_FIT, _BETTER * np.mean([_correlation(*pair) for pair in edges])):
        raise DibrError(
            f"its edges fit the video's only when it is {best}; estimate it from the upright video, or if it is right"
            " as it is, say so with --depth-kind inverse"
        )
    if rig.disparity_scale:
        return
    if rig.invalid is None and all(_from_a_sensor(stored) for _, stored in pairs):
        raise DibrError(
            "its scattered zeros look like the holes in a sensor's distances; give --depth-kind metric if it is that,"
            " or --invalid 0 if it is disparity"
        )
    if np.mean([_looks_reversed(depth) for _, depth in thumbnails]) > _MOST:
        raise DibrError(
            "larger values seem to be farther; give --depth-kind metric if they are distances, --depth-kind reversed"
            " if it is an estimator's picture with dark for near, or --depth-kind inverse if bright is near after all"
        )


def _thumbnails(picture: Picture, stored: Gray, rig: StereoRig) -> tuple[Array, Array]:
    """Of what lies between the bars, without the depth's outliers."""
    depth, unknown = rig.coding(stored).decode(stored.values)
    known = np.zeros_like(depth) if unknown.all() else completed(depth, unknown)
    whole = cv2.resize(known, picture.size, interpolation=cv2.INTER_NEAREST)
    window = Bars().following(picture).window(picture.size)
    luma, small = (cv2.resize(each[window], _SIZE, interpolation=cv2.INTER_AREA) for each in (picture.luma, whole))
    return luma, small.clip(*np.quantile(small, [0.01, 0.99]).astype(np.float32))


def _edges(plane: Array) -> Array:
    """Their strength, less that of the neighbourhood."""
    strength = np.sqrt(np.hypot(*np.gradient(plane)))
    return cv2.GaussianBlur(strength, (0, 0), 1) - cv2.GaussianBlur(strength, (0, 0), 8)


def _correlation(a: Array, b: Array) -> float:
    a, b = a - a.mean(dtype=np.float64), b - b.mean(dtype=np.float64)
    return float((a * b).sum() / (np.sqrt((a * a).sum() * (b * b).sum()) or 1))


def _ranks(plane: Array) -> Array:
    return np.searchsorted(np.sort(plane, axis=None), plane)


def _looks_reversed(depth: Array) -> bool:
    ranks, slope = _ranks(depth), cv2.medianBlur(np.hypot(*np.gradient(depth)), 5)
    downward = _correlation(ranks, np.indices(depth.shape)[0])
    return downward < (_SLIGHTLY if _correlation(ranks, _ranks(slope)) > _STEEPER else _PLAINLY)


def _from_a_sensor(stored: Gray) -> bool:
    measured = stored.values[stored.values > 0]
    if stored.bits == 8 or not measured.size or measured.min() < _NEAREST * np.median(measured):
        return False
    return cv2.connectedComponents((stored.values == 0).view(np.uint8))[0] > _PATCHES
