"""One frame and its stored depth, as the view that the eyes are made from."""

from dataclasses import dataclass

import numpy as np

from dibr_engine.arrays import Array, Depth, Mask
from dibr_engine.camera import Camera
from dibr_engine.depth import require_same_shape
from dibr_engine.devices import Place, on_the_host
from dibr_engine.film.bars import Bars
from dibr_engine.film.depth_range import DepthRange
from dibr_engine.film.enlarge import enlarge
from dibr_engine.film.rig import StereoRig
from dibr_engine.film.terraces import VISIBLE, smooth_terraces
from dibr_engine.planes import Window, extended, extremes, fitted, swollen
from dibr_engine.view import Gray, Picture, View, source_view
from dibr_engine.warp.sharpen import sharpen_edges
from dibr_engine.warp.unknown import completed

SOURCE = "input"  # The name of the one source view.
_SOFT = 1.25  # Pixels. Wider edges are an estimator's.
_ENLARGED = 1.9  # From this factor on, enlarging gives near things the margin that they need.
_SHRINKING, _MOST_SHRINKING = 0.75, 8  # The factor for each pixel of an edge's width, and its limit.
_BLEED = 0.012  # Of the picture. An estimator's guess at a bar reaches this far beyond it.


@dataclass(frozen=True)
class Traits:
    """What holds for all of a film's depth."""

    edge_width: float = 1  # In its own pixels.
    stretch: float = 1  # How much wider the colour's pixels are shown than its own.
    noise: float = 0  # The range of codes that compression makes of flat depth.


@dataclass(frozen=True, eq=False)
class Source:
    """`view` is the part of `picture` between its bars, and `own` is that part's range of depth."""

    picture: Picture
    bars: Bars
    view: View
    own: DepthRange

    @classmethod
    def of(
        cls,
        picture: Picture,
        stored: Gray,
        traits: Traits,
        rig: StereoRig,
        bars: Bars,
        *,
        plain: bool,
        place: Place = on_the_host,
    ) -> "Source":
        require_same_shape(picture.size, stored.size, traits.stretch)
        coding, literal = rig.coding(stored), bool(rig.disparity_scale)  # True disparity is taken at its word.
        as_it_is = plain or literal or not rig.strength
        depth, unknown = coding.decode(place(stored.values if as_it_is else _shrunk(stored.values, traits.edge_width)))
        if blank := unknown.all():  # Nothing to go by: both eyes get the picture as it is.
            depth.fill(0)
        inner, code = _clear_of(bars, depth.shape, picture.size), 1 if stored.bits and not coding.metric else 0
        depth = extended(depth if blank else completed(depth, unknown), inner)
        if literal:
            own = DepthRange(*extremes(depth))
        else:
            own = DepthRange.of(fitted(depth, (depth.shape[1], depth.shape[0]), inner), code * traits.noise, code)
            depth.clip(own.far, own.near, out=depth)  # Outliers would get more disparity than the strength allows.
        parallax = 0 if plain else rig.pixels_per_depth(picture.size[0], own) * (1 if rig.keep else 0.5)
        if code * parallax > VISIBLE and not literal:
            smooth_terraces(depth, code)
        scale, placed = picture.size[0] / depth.shape[1], Picture(place(picture.color), picture.space)
        if parallax and depth.size < picture.color[0].size:
            depth = enlarge(depth, placed, 1 / parallax)
        if parallax and not literal and max(scale, traits.edge_width) > _SOFT and scale < _ENLARGED:
            depth = swollen(depth)  # A guessed outline wavers, and so would a thin thing with no more than that.
        view = _between(bars, placed, depth, unknown if plain and not blank else None)
        if parallax and not literal:
            sharpen_edges(view, 1 / parallax, round(scale) // 2)
        return cls(picture, bars, view, own)

    def confine(self, extent: DepthRange) -> None:
        """Flatten what lies beyond a range that has yet to widen."""
        if self.own.far < extent.far or self.own.near > extent.near:
            self.view.inverse_depth.clip(extent.far, extent.near, out=self.view.inverse_depth)


@dataclass(frozen=True, eq=False)
class Surround:
    """What a view that was made between the bars lacks. `screen` is their inverse depth."""

    picture: Picture
    bars: Bars
    screen: float
    camera: Camera

    def around(self, view: View, holes: Mask) -> tuple[View, Mask]:
        """The bars are the input's own pixels, so any writing in them stays on the screen."""
        color, window = self.picture.color.copy(), self.bars.window(self.picture.size)
        color[:, *window], holes = (view := view.on_host()).color, np.asarray(holes)

        def padded(array: Array, value: float = 0) -> Array:
            return np.pad(array, (self.bars.rows, self.bars.columns), constant_values=value)

        extras = {name: padded(each) if np.shape(each) == holes.shape else each for name, each in view.extras.items()}
        depth, masks = padded(view.inverse_depth, self.screen), (padded(view.holes), padded(view.depth_holes))
        return View(color, view.space, depth, self.camera, *masks, extras), padded(holes)


def _clear_of(bars: Bars, shape: tuple[int, ...], size: tuple[int, int]) -> Window:
    """The part of a depth picture that owes nothing to the bars of a picture of `size`."""
    parts = []
    for lines, pair, length in zip(shape, (bars.rows, bars.columns), size[::-1], strict=True):
        first, last = (bar and int((bar / length + _BLEED) * lines + 1) for bar in pair)
        parts.append(slice(first, lines - last) if first + last < lines else slice(None))
    return parts[0], parts[1]


def _shrunk(depth: Array, edge_width: float) -> Array:
    """Until its edges are about a pixel wide. Enlarged again, they follow the colour."""
    factor = int(np.clip(_SHRINKING * edge_width, 1, _MOST_SHRINKING))
    for axis, side in enumerate(depth.shape if factor > 1 else ()):
        count = max(round(side / factor), 1)
        depth = depth.take((2 * np.arange(count) + 1) * side // (2 * count), axis)
    return depth


def _between(bars: Bars, picture: Picture, depth: Depth, unknown: Mask | None) -> View:
    window = bars.window(picture.size)
    inner = Picture(fitted(picture.color, picture.size, window), picture.space)
    unknown = None if unknown is None else fitted(unknown, picture.size, window)
    return source_view(fitted(depth, picture.size, window), unknown, inner, Camera.frontal(inner.size))
