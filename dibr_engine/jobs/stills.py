"""Calls on single pictures in NumPy arrays."""

from fractions import Fraction
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from dibr_engine.arrays import Array, Mask
from dibr_engine.camera import Camera, require_size
from dibr_engine.defaults import (
    COMFORT,
    CONVERGENCE,
    DEPTH_FILLER,
    EDGES,
    FILLER,
    STRENGTH,
    Convergence,
    DepthKind,
    Device,
    Edges,
    Eye,
    Warp,
)
from dibr_engine.depth import DepthCoding
from dibr_engine.devices import Place, on_the_host, placing
from dibr_engine.errors import DibrError, about, require_choice
from dibr_engine.filling import Chain, FillerLike
from dibr_engine.film.bars import Bars
from dibr_engine.film.director import Director, with_bars
from dibr_engine.film.rig import StereoRig
from dibr_engine.film.softness import edge_width
from dibr_engine.film.source import Source, Traits
from dibr_engine.jobs.fill import fill_request
from dibr_engine.jobs.repair import repair_request, repair_result
from dibr_engine.layout import Arrangement
from dibr_engine.pipeline import synthesize
from dibr_engine.quality.figures import Metrics
from dibr_engine.quality.history import every_figure
from dibr_engine.quality.metrics import assess
from dibr_engine.sensor import SensorRules, require_depth_filler
from dibr_engine.threads import Workers
from dibr_engine.view import Gray, Picture, View


def stereo_pair(
    rgb: ArrayLike,
    inverse_depth: ArrayLike,
    *,
    strength: float = STRENGTH,
    convergence: Convergence = CONVERGENCE,
    keep: Eye | None = None,
    disparity_scale: float | None = None,
    depth_kind: DepthKind = "inverse",
    invalid: float | None = None,
    filler: FillerLike = FILLER,
    warp: Warp = "full",
    workers: int | None = None,
    device: Device = "cpu",
) -> tuple[Array, Array]:
    """The left and the right eye for (H, W, 3) RGB, uint8 or uint16, in the same shape and type.

    `inverse_depth` is (H, W), or smaller in the same proportions. Larger is nearer, at any scale, unless `depth_kind`
    is "metric" (distance, 0 unknown) or "reversed". NaN, infinity and the value `invalid` are unknown.

    `strength` is the range of disparity between the eyes, in percent of the width. `convergence` is the depth that
    lies on the screen, from 0 (the farthest) to 1 (the nearest), or "auto" for the subject's. `keep` names an eye that
    is the input itself; by default each moves half way. With `disparity_scale`, value / scale is the disparity in
    pixels, and `strength` and `convergence` do not apply.
    """
    require_choice("warp", warp, get_args(Warp))
    rig, chain = StereoRig(strength, convergence, keep, disparity_scale, depth_kind, invalid), Chain(filler)
    picture, depth = _picture(rgb), Gray.of(_depth_array(inverse_depth))
    with Workers(workers) as pool:
        _, eyes = eyes_of_picture(
            picture, depth, Traits(edge_width([depth])), rig, chain, pool, plain=warp == "plain", place=placing(device)
        )
        left, right = pool.map(lambda eye: eye.rgb, eyes)
    return left, right


def eyes_of_picture(
    picture: Picture,
    depth: Gray,
    traits: Traits,
    rig: StereoRig,
    chain: Chain,
    pool: Workers,
    *,
    plain: bool = False,
    place: Place = on_the_host,
) -> tuple[Source, list[View]]:
    bars = Bars() if rig.disparity_scale else Bars().following(picture)
    source = Source.of(picture, depth, traits, rig, bars, plain=plain, place=place)
    request = Director(rig, lambda _: Arrangement("sbs").eyes, COMFORT).request(0, Fraction(0), source, {})
    return source, [with_bars(eye).view for eye in synthesize([request], chain, pool, plain=plain)]


def fill(
    rgb: ArrayLike,
    holes: ArrayLike,
    *,
    inverse_depth: ArrayLike | None = None,
    filler: FillerLike = FILLER,
    workers: int | None = None,
) -> Array:
    """A copy of (H, W, 3) RGB, uint8 or uint16, filled where the (H, W) mask `holes` is not zero.

    `inverse_depth` is (H, W), larger for nearer, at any scale. It is not read inside the holes, and NaN is unknown.
    Without it, fillers cannot tell foreground from background.
    """
    picture = _picture(rgb)
    mask, shape = _mask(holes, picture), picture.color.shape[1:]
    values = np.zeros(shape, np.uint8) if inverse_depth is None else _depth_array(inverse_depth)
    if values.shape != shape:
        raise DibrError(f"the picture is {shape}, but the depth is {values.shape}")
    view = DepthCoding().view(picture, values, Camera.frontal(picture.size))
    with Workers(workers) as pool:
        request = fill_request(0, Fraction(0), view, mask)
        return next(synthesize([request], Chain(filler), pool, plain=True, wanted={"color"})).view.rgb


def score_picture(rgb: ArrayLike, truth: ArrayLike, *, holes: ArrayLike | None = None) -> Metrics:
    """A report's figures for (H, W, 3) RGB, uint8 or uint16. The (H, W) mask `holes` adds those inside it."""
    picture = _picture(rgb)
    mask = None if holes is None else _mask(holes, picture)
    return every_figure(assess(picture, mask, _picture(truth, "the truth"))[0])


def repair_depth(
    rgb: ArrayLike,
    depth: ArrayLike,
    *,
    filler: FillerLike = DEPTH_FILLER,
    depth_kind: DepthKind = "metric",
    invalid: float | None = None,
    edges: Edges = EDGES,
    dilate: int = 0,
    max_hole: int | None = None,
    workers: int | None = None,
) -> Array:
    """`depth` with its holes filled, in the same units and type, for (H, W, 3) RGB that is registered to it.

    `depth` is (H, W), or smaller in the same proportions, and then it is enlarged. It is distance, unless `depth_kind`
    is "inverse" or "reversed". NaN, infinity and 0 (or else the value `invalid`) are unknown. Measured values are kept.

    With `edges` "sharp" each filled pixel lies on one surface, and with "mean" it is the filler's own estimate.
    `dilate` widens the holes with a square of that side first, which drops the measurements on their rims. Holes of
    more than `max_hole` pixels stay unknown.
    """
    rules, chain = SensorRules(depth_kind, invalid, edges, dilate, max_hole), Chain(filler, "depth")
    require_depth_filler(chain)
    picture, stored = _picture(rgb), Gray.of(_depth_array(depth))
    with about("the depth"):
        request = repair_request(0, Fraction(0), picture, stored, rules, None)
    with Workers(workers) as pool:
        return repair_result(next(synthesize([request], chain, pool, plain=True))).depth


def _array(what: str, given: ArrayLike) -> Array:
    """Nothing is copied before the size is checked, since a mapped or broadcast array may be larger than memory."""
    with about(what, ValueError, TypeError):
        values = np.asarray(given)
        if values.ndim > 1 and values.size:
            require_size((values.shape[1], values.shape[0]))
    return values


def _picture(rgb: ArrayLike, what: str = "the colour") -> Picture:
    return Picture.from_rgb(_array(what, rgb))


def _mask(holes: ArrayLike, picture: Picture) -> Mask:
    values, shape = _array("the holes", holes), picture.color.shape[1:]
    if values.shape != shape:
        raise DibrError(f"the picture is {shape}, but the holes are {values.shape}")
    if values.dtype.kind not in "buif":
        raise DibrError(f"the holes must be truth values or numbers, not {values.dtype}")
    return np.ascontiguousarray(values != 0)


def _depth_array(depth: ArrayLike) -> Array:
    values = _array("the depth", depth)
    if values.ndim != 2 or not values.size or values.dtype.kind not in "buif":
        raise DibrError(f"depth must be an (H, W) array of numbers, not {values.shape} {values.dtype}")
    return values
