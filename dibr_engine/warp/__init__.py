"""Source views in, the target's view with its holes out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch

import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.camera import Camera
from dibr_engine.rays import ray_table
from dibr_engine.threads import Share, one_by_one
from dibr_engine.view import View
from dibr_engine.warp.blend import blend, proximity
from dibr_engine.warp.curved import Passage, fetch_curved, warp_curved
from dibr_engine.warp.dead_lines import clean_color
from dibr_engine.warp.gaps import mark_holes
from dibr_engine.warp.general import fetch_color, warp_depth
from dibr_engine.warp.geometry import EMPTY, Baseline
from dibr_engine.warp.ghosts import fade_ghosts
from dibr_engine.warp.rows import warp_rows
from dibr_engine.warp.sampling import PAD, packed_room
from dibr_engine.warp.surface import GROW_PIXELS, TEAR_PIXELS


def warp(
    sources: Sequence[View],
    camera: Camera,
    *,
    plain: bool = False,
    fades: Sequence[float] = (),
    share: Share = one_by_one,
) -> View:
    """What `camera` sees of `sources`, in new arrays and in the first source's colour space. Holes are black.

    Source pixels without depth are left out. `plain` turns off the care at silhouettes and in blending. `fades`
    has each source's share of its usual say, for those that are coming or going.
    """
    space = sources[0].space
    baselines = [Baseline.between(source.camera, camera) for source in sources]
    for source, baseline in zip(sources, baselines, strict=True):
        if baseline.identical:
            color = source.space.convert(source.color, space)
            return replace(source, color=color, space=space, camera=camera).map_arrays(lambda array: array.copy())

    colors, depths = layers_for(sources[0], len(sources), camera)

    def draw(i: int) -> None:
        color = sources[i].color if plain else clean_color(sources[i])
        converted = replace(sources[i], color=sources[i].space.convert(color, space), space=space)
        warp_source(converted, camera, baselines[i], colors[i], depths[i], grow=not plain)

    share(draw, range(len(sources)))
    color, depth = colors[0], depths[0]
    if len(sources) > 1:
        pixel = shortest_baseline(sources, camera).depth_step(1)
        says = np.array(fades or [1] * len(sources), np.float32)
        color, depth = blend(colors, depths, proximity(sources, camera) * says, says, pixel, space.peak, plain=plain)
    return with_holes(sources[0], color, depth, camera)


@singledispatch
def layers_for(source: View, count: int, camera: Camera) -> tuple[Array, Array]:
    """Room for the colour and the depth of each source, where the first one's are."""
    shape = camera.size[::-1]
    return np.empty((count, 3, *shape), source.space.dtype), np.empty((count, *shape), np.float32)


@singledispatch
def with_holes(source: View, color: Planes, depth: Depth, camera: Camera) -> View:
    holes = np.zeros(depth.shape, bool)
    mark_holes(color, depth, source.space.black, holes)
    return View(color, source.space, depth, camera, holes, holes.copy())


def steps_of(baseline: Baseline, *, grow: bool) -> tuple[Real, Real]:
    """The differences in depth at which the foreground grows, and at which the surface tears."""
    return baseline.depth_step(GROW_PIXELS) if grow else -EMPTY, baseline.depth_step(TEAR_PIXELS)


def shortest_baseline(sources: Sequence[View], camera: Camera) -> Baseline:
    """The baseline with the least parallax. Its source dominates the view, so it says what counts as a depth step."""
    return min((Baseline.between(source.camera, camera) for source in sources), key=lambda baseline: baseline.reach)


@singledispatch
def warp_source(source: View, camera: Camera, baseline: Baseline, color: Planes, depth: Depth, *, grow: bool) -> None:
    """Warp one source into `color` and `depth`. The depth is EMPTY where the source shows nothing."""
    surface = source.inverse_depth
    if source.depth_holes.any():
        surface = np.where(source.depth_holes, EMPTY, surface)
    (step, tear), peak = steps_of(baseline, grow=grow), np.float32(source.space.peak)
    if baseline.rectified:
        line = packed_room(source.color)
        warp_rows(source.color, surface, baseline.parallax, baseline.offset, step, tear, peak, line, color, depth)
        return
    depth.fill(EMPTY)
    room = packed_room(source.color, source.size[1] + 2 * PAD)
    if baseline.curved:
        start, wraps = source.camera, source.camera.wraps
        warp_curved(surface, ray_table(start), wraps, Passage.between(start, camera), step, tear, depth)
        fetch_curved(source.color, wraps, depth, ray_table(camera), Passage.between(camera, start), peak, room, color)
    else:
        warp_depth(surface, baseline.forward, step, tear, depth)
        fetch_color(source.color, depth, baseline.backward, peak, room, color)
    if grow:
        fade_ghosts(color, depth, tear, peak)
