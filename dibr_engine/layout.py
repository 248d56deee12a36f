"""The views of one frame packed into one picture."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import get_args

import cv2
import numpy as np

from dibr_engine.anaglyph import anaglyph
from dibr_engine.arrays import Array
from dibr_engine.defaults import QUILT, Layout
from dibr_engine.errors import DibrError, require_choice
from dibr_engine.view import Picture

# What VR players look for in a file's name.
_SUFFIXES = {"sbs": "_LRF_Full_SBS", "half-sbs": "_LR", "tb": "_TBF_fulltb", "half-tb": "_TB", "anaglyph": "_redcyan"}
_QUILT_SIDE, _MOST_TILES = 4096, 16  # Pixels, and views, in each direction.
_QUILT_WIDTH = 4  # A quilt's outermost views are so many times further apart than two eyes.


@dataclass(frozen=True)
class Arrangement:
    """`grid` is a quilt's columns and rows."""

    layout: Layout
    grid: tuple[int, int] = (1, 1)

    @classmethod
    def of(cls, layout: Layout, quilt: str = QUILT) -> "Arrangement":
        require_choice("layout", layout, get_args(Layout))
        match = re.fullmatch(r"\s*(\d{1,2})\s*[x×*,]\s*(\d{1,2})\s*", str(quilt), re.IGNORECASE)  # noqa: RUF001
        grid = (int(match[1]), int(match[2])) if match else (0, 0)
        if grid[0] * grid[1] < 2 or max(grid) > _MOST_TILES:
            raise DibrError(f"a quilt is COLUMNSxROWS, such as {QUILT}, with up to {_MOST_TILES} of each, not {quilt}")
        return cls(layout, grid if layout == "quilt" else (1, 1))

    @property
    def eyes(self) -> dict[str, float]:
        """Each view's place, from left to right. The left eye's is 0, and the right one's 1."""
        if self.layout == "quilt":
            places = 0.5 + _QUILT_WIDTH * np.linspace(-0.5, 0.5, self.grid[0] * self.grid[1])
            return {f"{number:0{len(str(len(places) - 1))}}": float(place) for number, place in enumerate(places)}
        both = {"left": 0.0, "right": 1.0}
        return {self.layout: both[self.layout]} if self.layout in both else both

    def view_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """A quilt's views are reduced to fit a display."""
        scale = min(_QUILT_SIDE / (side * count) for side, count in zip(size, self.grid, strict=True))
        if self.layout != "quilt" or scale >= 1:
            return size
        return max(int(size[0] * scale / 2), 1) * 2, max(int(size[1] * scale / 2), 1) * 2

    def suffix(self, aspect: float) -> str:
        """The end of a name that players understand. `aspect` is that of one view, as it is shown."""
        if self.layout == "quilt":
            return f"_qs{self.grid[0]}x{self.grid[1]}a{round(aspect, 4):g}"
        return _SUFFIXES.get(self.layout, f"_{self.layout}")

    def coarsest_chroma(self, size: tuple[int, int], *, exact: bool) -> tuple[int, int]:
        """No chroma sample may serve both eyes' rows. If it is to be `exact`, none may lie across their seam."""
        if exact and ((self.layout == "sbs" and size[0] % 2) or (self.layout == "tb" and size[1] % 2)):
            return 1, 1
        return (2, 1) if self.layout == "interlaced" else (2, 2)

    def picture(self, views: Sequence[Picture]) -> Picture:
        """On the host, wherever the views are."""
        if self.layout == "anaglyph" and len(views) == 2:
            color = anaglyph(*views).color
        else:
            color = packed(views[0].color, [view.color for view in views], self)
        return Picture(np.asarray(color), views[0].space)

    def tile_shape(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """The rows and columns of one view, once it is packed."""
        height, width = shape[-2:]
        return max(height // (1 + (self.layout == "half-tb")), 1), max(width // (1 + (self.layout == "half-sbs")), 1)

    def pack(self, views: Sequence[Array], *, average: bool = False) -> Array:
        """Pack arrays of shape (..., H, W), the leftmost first. An anaglyph's masks and depth go side by side.

        The half layouts squeeze each eye: with `average` by averaging, and otherwise by dropping every other line.
        """
        if len(views) == 1:
            return views[0]
        if self.layout == "quilt":  # It starts at the bottom left.
            return np.block([list(views[i : i + self.grid[0]]) for i in range(0, len(views), self.grid[0])][::-1])
        if self.layout == "interlaced":
            packed = views[0].copy()
            packed[..., 1::2, :] = views[1][..., 1::2, :]
            return packed
        axis = -2 if self.layout.endswith("tb") else -1
        if self.layout.startswith("half"):
            views = [_halve(view, axis, self.tile_shape(view.shape), average) for view in views]
        return np.concatenate(views, axis)


@singledispatch
def packed(_first: Array, colors: Sequence[Array], arrangement: Arrangement) -> Array:
    return arrangement.pack(colors, average=True)


def _halve(planes: Array, axis: int, shape: tuple[int, int], average: bool) -> Array:
    if not average:
        return planes.take(2 * np.arange(shape[axis]), axis)
    # Half way between two pixels, linear interpolation is their mean too, and several times as quick.
    method = cv2.INTER_AREA if planes.shape[axis] % 2 else cv2.INTER_LINEAR
    return np.stack([cv2.resize(plane, shape[::-1], interpolation=method) for plane in planes])
