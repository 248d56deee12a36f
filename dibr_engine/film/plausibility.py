"""Signs, in a few frames, that depth does not mean what it is taken to mean."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from dibr_engine.arrays import Array, Depth
from dibr_engine.errors import DibrError
from dibr_engine.film.bars import Bars
from dibr_engine.film.rig import StereoRig
from dibr_engine.view import Gray, Picture
from dibr_engine.warp.unknown import completed

_SIZE = 128, 128
_TURNS: dict[str, Callable[[Array], Array]] = {
    "turned by 180 degrees": lambda array: array[::-1, ::-1],
    "turned by 90 degrees": lambda array: np.rot90(array),
    "turned by 270 degrees": lambda array: np.rot90(array, 3),
    "upside down": np.flipud,
    "mirrored": np.fliplr,
}
# The correlation of depth edges with colour edges: a turn must reach this, and that many times the unturned one.
_FIT, _BETTER = 0.2, 2.5
# Nearly all pictures are nearer at the bottom, and in the middle than at the sides' tops. These are correlations.
_PLAINLY = -0.4


def require_plausible(pairs: Sequence[tuple[Picture, Gray]], rig: StereoRig) -> None:
    """Frames without relief are no evidence."""
    thumbnails = [(luma, depth) for luma, depth in (_thumbnails(*pair, rig) for pair in pairs) if np.ptp(depth)]
    if not thumbnails:
        return
    edges = [(_edges(luma), _edges(depth)) for luma, depth in thumbnails]
    fits = {name: np.mean([_correlation(a, turn(b)) for a, b in edges]) for name, turn in _TURNS.items()}
    best = max(fits, key=fits.__getitem__)
    if fits[best] > max(_FIT, _BETTER * np.mean([_correlation(*pair) for pair in edges])):
        raise DibrError(
            f"its edges fit the video's only when it is {best}; estimate it from the upright video, or if it is right"
            " as it is, say so with --depth-kind inverse"
        )
    if not rig.disparity_scale and _looks_reversed([depth for _, depth in thumbnails]):
        raise DibrError(
            "larger values seem to be farther; give --depth-kind metric if they are distances, --depth-kind reversed"
            " if it is an estimator's picture with dark for near, or --depth-kind inverse if bright is near after all"
        )


def _thumbnails(picture: Picture, stored: Gray, rig: StereoRig) -> tuple[Array, Depth]:
    """Of what lies between the bars. The depth is by rank, so that neither its unit nor outliers matter."""
    depth, unknown = rig.coding(stored).decode(stored.values)
    depth = np.zeros_like(depth) if unknown.all() else completed(depth, unknown)
    depth = cv2.resize(depth, picture.size, interpolation=cv2.INTER_NEAREST)
    window = Bars().following(picture).window(picture.size)
    luma, depth = (cv2.resize(each[window], _SIZE, interpolation=cv2.INTER_AREA) for each in (picture.luma, depth))
    return luma, depth.clip(*np.quantile(depth, [0.01, 0.99]).astype(np.float32))


def _edges(plane: Array) -> Array:
    """Their strength, less that of the neighbourhood."""
    strength = np.sqrt(np.hypot(*np.gradient(plane)))
    return cv2.GaussianBlur(strength, (0, 0), 1) - cv2.GaussianBlur(strength, (0, 0), 8)


def _correlation(a: Array, b: Array) -> float:
    a, b = a - a.mean(dtype=np.float64), b - b.mean(dtype=np.float64)
    return float((a * b).sum() / (np.sqrt((a * a).sum() * (b * b).sum()) or 1))


def _looks_reversed(depths: Sequence[Depth]) -> bool:
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in _SIZE), indexing="ij")
    usual = y - np.abs(x) * 0
    return bool(np.quantile([_correlation(depth, usual) for depth in depths], 0.75) < _PLAINLY)
