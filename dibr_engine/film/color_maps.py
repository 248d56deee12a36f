"""Depth that an estimator painted in a colour map, turned back into numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from dibr_engine.arrays import Array, Planes
from dibr_engine.color import ColorSpace
from dibr_engine.compiled import helper, kernel
from dibr_engine.io.clip import Stored
from dibr_engine.view import Gray, Picture

_OPENCV_MAPS = {
    "inferno": cv2.COLORMAP_INFERNO,
    "magma": cv2.COLORMAP_MAGMA,
    "plasma": cv2.COLORMAP_PLASMA,
    "viridis": cv2.COLORMAP_VIRIDIS,
    "turbo": cv2.COLORMAP_TURBO,
}
# Cynthia Brewer's eleven colours, from far to near: the estimators that use them all paint near things red.
_SPECTRAL = "5e4fa2 3288bd 66c2a5 abdda4 e6f598 ffffbf fee08b fdae61 f46d43 d53e4f 9e0142"
NAMES = (*_OPENCV_MAPS, "Spectral")
_SAMPLE = 2000  # Pixels of each picture.
# In 8-bit codes of Y, Cb and Cr. Nine tenths of a picture lie this near to its map, and further than that from grey.
_NEAR_MAP, _SHARE = 9.0, 0.9
_OFF_GRAY = 4.0
_BLACK = 6  # Codes. A pixel this near to black may be a bar, a fade or the far end of a map, so it tells nothing.
_SMEAR = np.ones((9, 9), np.uint8)  # Nor do those around it, into whose chroma it rings.
# Video keeps luma sharp and smears chroma, so at an edge only the luma is to be believed.
LUMA_WEIGHT = 9
DOUBTFUL, DOUBT_DISTANCE, REACH = 1 << 9, 10, 3
KNOWN = 1 << 8


def _palette(name: str) -> Planes:
    """(3, 256) RGB."""
    if name in _OPENCV_MAPS:
        return cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], _OPENCV_MAPS[name])[0, :, ::-1].T.copy()
    stops = np.frombuffer(bytes.fromhex(_SPECTRAL), np.uint8).reshape(-1, 3).T
    return np.rint([np.interp(np.arange(256), np.linspace(0, 255, len(each)), each) for each in stops]).astype(np.uint8)


def _codes(picture: Picture) -> Planes:
    """8-bit Y, Cb and Cr: a video's own, and for RGB those of JPEG."""
    space = ColorSpace("bt601") if picture.space.matrix == "rgb" else replace(picture.space, bits=8)
    return picture.space.convert(picture.color, space)


def _readings(space: ColorSpace) -> Iterator[ColorSpace]:
    """What those codes may mean. Tools that write depth videos seldom say, or say right."""
    if space.matrix == "rgb":
        yield ColorSpace("bt601")
    else:
        yield from (ColorSpace(matrix, 8, full) for matrix in ("bt601", "bt709") for full in (False, True))


def _telling(picture: Picture) -> tuple[Array, Array]:
    """(3, N) codes, and which of them are clear of black."""
    codes, neutral = _codes(picture), 128
    black = 0 if picture.space.full_range else 16
    tinted = (codes[1:] < neutral - _BLACK) | (codes[1:] > neutral + _BLACK)
    lit = (codes[0] > black + _BLACK) | tinted[0] | tinted[1]
    return codes.reshape(3, -1), cv2.erode(lit.view(np.uint8), _SMEAR).view(bool)


def is_blank(picture: Picture) -> bool:
    """Whether it is too black to tell if it is painted in a map."""
    return not _telling(picture)[1].any()


class ColorMap:
    def __init__(self, name: str, space: ColorSpace) -> None:
        self.name, self._palette = name, ColorSpace().convert(_palette(name), space).astype(np.int32)
        # For each colour, filled in as it is met. Threads that race write the same value.
        self._table = np.zeros(1 << 24, np.uint16)
        if self._distances(space.black.astype(np.float32)[:, None])[0] > DOUBT_DISTANCE:  # Then black is a bar: far.
            neutral = slice(128 - _BLACK, 128 + _BLACK + 1)
            self._table.reshape(256, 256, 256)[neutral, neutral, : int(space.black[0]) + _BLACK + 1] = KNOWN

    @classmethod
    def of(cls, pictures: Sequence[Picture]) -> "ColorMap | None":
        """The map that they are painted in. None if they are grey or blank, or in no map."""
        rng = np.random.default_rng(0)
        samples = [
            codes[:, rng.choice(np.flatnonzero(lit), _SAMPLE)].astype(np.float32)
            for codes, lit in map(_telling, pictures)
            if lit.any()
        ]
        off_gray = max((np.quantile(np.hypot(*(sample[1:] - 128)), _SHARE) for sample in samples), default=0)
        if off_gray < _OFF_GRAY:
            return None
        maps = [cls(name, space) for name in NAMES for space in _readings(pictures[0].space)]
        distances = [np.array([each._distances(sample) for sample in samples]) for each in maps]
        best = int(np.argmin([each.mean() for each in distances]))
        misfit = np.quantile(distances[best], _SHARE, axis=1).max()
        return maps[best] if misfit < min(_NEAR_MAP, off_gray / 2) else None

    def _distances(self, sample: Array) -> Array:
        palette = self._palette.astype(np.float32)
        squares = (np.square(palette).sum(0) - 2 * sample.T @ palette).min(axis=1) + np.square(sample).sum(0)
        return np.sqrt(np.maximum(squares, 0))

    def invert(self, picture: Picture) -> Gray:
        codes = _codes(picture)
        found, values = np.empty(codes.shape[1:], np.uint16), np.empty(codes.shape[1:], np.uint8)
        _look_up(codes, self._palette, self._table, found)
        _settle(codes[0], found, values)
        return Gray(values, 8)

    def inverted(self, stored: Stored) -> Stored:
        return replace(stored, gray=lambda: self.invert(stored.color()))


@helper
def _nearest(luma: int, blue: int, red: int, palette: Array) -> int:
    best, least, off = 0, 1 << 30, 0
    for i in range(256):
        light, tint = (luma - palette[0, i]) ** 2, (blue - palette[1, i]) ** 2 + (red - palette[2, i]) ** 2
        if LUMA_WEIGHT * light + tint < least:
            best, least, off = i, LUMA_WEIGHT * light + tint, light + tint
    return best | KNOWN | (DOUBTFUL if off > DOUBT_DISTANCE**2 else 0)


@kernel
def _look_up(codes: Planes, palette: Array, table: Array, found: Array) -> None:
    for y in range(found.shape[0]):
        for x in range(found.shape[1]):
            luma, blue, red = int(codes[0, y, x]), int(codes[1, y, x]), int(codes[2, y, x])
            key = blue << 16 | red << 8 | luma
            if not table[key]:
                table[key] = _nearest(luma, blue, red, palette)
            found[y, x] = table[key]


@kernel
def _settle(luma: Array, found: Array, values: Array) -> None:
    """A colour that is off the map is a mix of two at an edge. It goes with the sure neighbour of the closest luma."""
    height, width = found.shape
    for y in range(height):
        for x in range(width):
            value, least = found[y, x], 1 << 30
            if value & DOUBTFUL:
                for j in range(max(y - REACH, 0), min(y + REACH + 1, height)):
                    for i in range(max(x - REACH, 0), min(x + REACH + 1, width)):
                        cost = abs(int(luma[j, i]) - int(luma[y, x])) + (j - y) ** 2 + (i - x) ** 2
                        if cost < least and not found[j, i] & DOUBTFUL:
                            value, least = found[j, i], cost
            values[y, x] = value & 255
