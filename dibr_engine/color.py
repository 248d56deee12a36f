"""What the three planes of a picture mean, and the way from one meaning to another."""

from dataclasses import dataclass
from functools import singledispatch
from typing import Literal

import cv2
import numpy as np

from dibr_engine.arrays import Array, Planes, Real
from dibr_engine.compiled import helper, kernel

Matrix = Literal["rgb", "bt601", "bt709", "bt2020"]
UNSPECIFIED = 2  # In ITU-T H.273's codes for primaries and transfer.
_RED_AND_BLUE_WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
_LUMA_FROM_RGB = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True)
class ColorSpace:
    """R, G, B or Y, Cb, Cr planes of `bits` bits. The other fields are carried along for the writers."""

    matrix: Matrix = "rgb"
    bits: int = 8
    full_range: bool = True
    subsampling: tuple[int, int] = (1, 1)  # Pixels for each chroma sample in the file, across and down.
    primaries: int = UNSPECIFIED
    transfer: int = UNSPECIFIED

    @property
    def peak(self) -> int:
        return (1 << self.bits) - 1

    @property
    def dtype(self) -> type[np.uint8 | np.uint16]:
        return np.uint8 if self.bits == 8 else np.uint16

    @property
    def black(self) -> Array:
        return np.rint(self._codes_from_unit_rgb()[:3, 3]).astype(self.dtype)

    @property
    def bright(self) -> int:
        """The plane that is most like the luma: green, or Y."""
        return int(self.matrix == "rgb")

    @property
    def rgb(self) -> "ColorSpace":
        """The RGB space that fills the same integer type."""
        return ColorSpace(bits=8 if self.bits == 8 else 16)

    def luma(self, color: Planes) -> Array:
        """float32 luma: the Y plane itself, or unrounded full-range BT.601 of RGB."""
        if self.matrix == "rgb":
            return color[0] * _LUMA_FROM_RGB[0] + color[1] * _LUMA_FROM_RGB[1] + color[2] * _LUMA_FROM_RGB[2]
        return color[0].astype(np.float32)

    def convert(self, color: Planes, to: "ColorSpace") -> Planes:
        """`color`, of shape (3, ...), in another space. It is returned itself where the codes mean the same."""
        if (self.matrix, self.bits, self.full_range) == (to.matrix, to.bits, to.full_range):
            return color
        return converted(color, self.matrix_to(to), to)

    def matrix_to(self, other: "ColorSpace") -> Array:
        """4x4 float32, for codes with a 1 after them."""
        return (other._codes_from_unit_rgb() @ np.linalg.inv(self._codes_from_unit_rgb())).astype(np.float32)

    def to_rgb(self, color: Planes) -> Array:
        """(H, W, 3) RGB."""
        return interleaved(self.convert(color, self.rgb))

    def _codes_from_unit_rgb(self) -> Array:
        if self.matrix == "rgb":
            return np.diag([self.peak, self.peak, self.peak, 1.0])
        red, blue = _RED_AND_BLUE_WEIGHTS[self.matrix]
        y = np.array([red, 1 - red - blue, blue])
        cb, cr = ((0, 0, 1) - y) / (2 - 2 * blue), ((1, 0, 0) - y) / (2 - 2 * red)
        unit = 1 << (self.bits - 8)
        foot, luma, chroma = (0, self.peak, self.peak) if self.full_range else (16 * unit, 219 * unit, 224 * unit)
        return np.array([[*y * luma, foot], [*cb * chroma, 128 * unit], [*cr * chroma, 128 * unit], [0, 0, 0, 1]])


@singledispatch
def interleaved(color: Planes) -> Array:
    return cv2.merge(list(color))


@singledispatch
def converted(color: Planes, matrix: Array, to: ColorSpace) -> Planes:
    out = np.empty(color.shape, to.dtype)
    _transform(np.ascontiguousarray(color).reshape(3, -1), matrix, np.float32(to.peak), out.reshape(3, -1))
    return out


@helper
def transformed(row: tuple[Real, ...], a: Real, b: Real, c: Real, peak: Real) -> Real:
    """The code that one row of a matrix makes of a pixel."""
    value = row[0] * np.float32(a) + row[1] * np.float32(b) + row[2] * np.float32(c) + (row[3] + np.float32(0.5))
    return np.int32(min(max(value, np.float32(0)), peak))


@kernel
def _transform(color: Array, matrix: Array, peak: Real, out: Array) -> None:
    first, second, third = color[0], color[1], color[2]
    for channel in range(3):
        row, plane = (matrix[channel, 0], matrix[channel, 1], matrix[channel, 2], matrix[channel, 3]), out[channel]
        for i in range(plane.size):
            plane[i] = transformed(row, first[i], second[i], third[i], peak)
