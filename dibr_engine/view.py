"""The values that travel through the pipeline."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import singledispatch
from typing import ClassVar

import cv2
import numpy as np

from dibr_engine.arrays import Array, Depth, Mask, Planes
from dibr_engine.camera import Camera
from dibr_engine.color import ColorSpace
from dibr_engine.errors import DibrError

_ROOMY_PIXELS = 2 * 2048 * 1088  # Two sources of MPEG's usual size.


@dataclass(frozen=True, eq=False)
class Gray:
    """One plane of numbers, (H, W), as a depth or mask file stores them."""

    values: Array
    bits: int | None  # None for floats.
    full_range: bool | None = True  # False for video levels, 16 to 235; None where a video does not say.

    @classmethod
    def of(cls, values: Array) -> "Gray":
        return cls(values, 8 * values.itemsize if values.dtype in (np.uint8, np.uint16) else None)

    @property
    def size(self) -> tuple[int, int]:
        return self.values.shape[1], self.values.shape[0]


@dataclass(frozen=True, eq=False)
class Picture:
    """Three full-size planes, (3, H, W), and what they mean."""

    color: Planes
    space: ColorSpace

    @staticmethod
    def from_rgb(rgb: Array) -> "Picture":
        """From (H, W, 3) RGB, uint8 or uint16."""
        if rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size or rgb.dtype not in (np.uint8, np.uint16):
            raise DibrError(f"colour must be (H, W, 3) uint8 or uint16, not {rgb.shape} {rgb.dtype}")
        planes = np.empty((3, *rgb.shape[:2]), rgb.dtype)
        cv2.split(np.ascontiguousarray(rgb), list(planes))
        return Picture(planes, ColorSpace(bits=8 * rgb.itemsize))

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)."""
        return self.color.shape[2], self.color.shape[1]

    @property
    def rgb(self) -> Array:
        """A new (H, W, 3) RGB array: uint8, or uint16 where the picture has more than 8 bits."""
        return self.space.to_rgb(self.color)

    def reduced(self, size: tuple[int, int]) -> "Picture":
        """Averaged down to `size`."""
        if size == self.size:
            return self
        return Picture(
            np.stack([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in self.color]), self.space
        )

    @property
    def luma(self) -> Array:
        """A new (H, W) float32 array, in the picture's own code values."""
        return self.space.luma(self.color)


@dataclass(frozen=True, eq=False)
class View(Picture):
    """What one camera sees. `holes` is true where the colour is unknown, and `depth_holes` where the depth is.

    The values under a hole are finite and mean nothing. `extras` holds named maps that a filler attached.
    """

    inverse_depth: Depth
    camera: Camera
    holes: Mask
    depth_holes: Mask
    extras: Mapping[str, Array] = field(default_factory=dict)
    on_device: ClassVar[bool] = False

    def on_host(self) -> "View":
        """With NumPy's arrays, if it is on a GPU."""
        return self

    def _no_holes(self) -> Mask:
        return np.zeros(self.holes.shape, bool)

    def filled(self, *, color: Planes | None = None, inverse_depth: Depth | None = None) -> "View":
        """This view with the given planes, and no holes left in them."""
        view, nowhere = self, self._no_holes()
        if color is not None:
            view = replace(view, color=color, holes=nowhere)
        if inverse_depth is not None:
            view = replace(view, inverse_depth=inverse_depth, depth_holes=nowhere)
        return view

    def map_arrays(self, function: Callable[[Array], Array]) -> "View":
        """This view with `function` applied to its colour, its depth and both masks."""
        color, depth, holes, depth_holes = map(function, (self.color, self.inverse_depth, self.holes, self.depth_holes))
        return replace(self, color=color, inverse_depth=depth, holes=holes, depth_holes=depth_holes)

    def transposed(self) -> "View":
        """A copy with x and y exchanged, in the camera too, so that a method that works on rows works on columns."""
        camera = replace(self.camera, intrinsics=self.camera.intrinsics[[1, 0, 2]], size=self.camera.size[::-1])
        return replace(self.map_arrays(transposed), camera=camera)


@singledispatch
def source_view(depth: Depth, unknown: Mask | None, picture: Picture, camera: Camera) -> View:
    """A picture that has all its colour, wherever its depth is."""
    holes = np.zeros(depth.shape, bool)
    return View(picture.color, picture.space, depth, camera, holes, holes.copy() if unknown is None else unknown)


@singledispatch
def transposed(array: Array) -> Array:
    """OpenCV works in blocks, and is several times quicker than NumPy on large pictures."""
    out = np.empty_like(array.swapaxes(-1, -2), order="C")
    bytes_or_wider = np.uint8 if array.dtype == bool else array.dtype
    for plane, turned in zip(*(each.reshape(-1, *each.shape[-2:]) for each in (array, out)), strict=True):
        cv2.transpose(plane.view(bytes_or_wider), turned.view(bytes_or_wider))
    return out


@dataclass(frozen=True, eq=False)
class Frame:
    """One instant of the input: the unwarped views by camera name. `time` is in seconds.

    With `metric`, their inverse depth is truly 1 / distance. Otherwise it has an unknown offset.
    """

    number: int
    time: Fraction
    sources: Mapping[str, View]
    shot: int = 0
    metric: bool = False

    def on_host(self) -> "Frame":
        return replace(self, sources={name: view.on_host() for name, view in self.sources.items()})

    @property
    def room(self) -> float:
        """The share of their usual number of frames that fillers may hold. It is under 1 for several large sources."""
        pixels = sum(view.holes.size for view in self.sources.values())
        return float(np.interp(_ROOMY_PIXELS / pixels, (0.1, 1), (0, 1))) if len(self.sources) > 1 else 1
