"""Source views in, the target's view with its holes out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dibr_engine.arrays import Depth, Planes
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
            return replace(source, color=color, space=space, camera=camera).map_arrays(np.copy)

    width, height = camera.size
    colors = np.empty((len(sources), 3, height, width), space.dtype)
    depths = np.empty((len(sources), height, width), np.float32)

    def draw(i: int) -> None:
        converted = replace(sources[i], color=sources[i].space.convert(sources[i].color, space), space=space)
        warp_source(converted, camera, baselines[i], colors[i], depths[i], grow=not plain)

    share(draw, range(len(sources)))
    color, depth = colors[0], depths[0]
    if len(sources) > 1:
        pixel = shortest_baseline(sources, camera).depth_step(1)
        says = np.array(fades or [1] * len(sources), np.float32)
        color, depth = blend(colors, depths, proximity(sources, camera) * says, says, pixel, space.peak, plain=plain)
    holes = np.zeros((height, width), bool)
    mark_holes(color, depth, space.black, holes)
    return View(color, space, depth, camera, holes, holes.copy())


def shortest_baseline(sources: Sequence[View], camera: Camera) -> Baseline:
    """The baseline with the least parallax. Its source dominates the view, so it says what counts as a depth step."""
    return min((Baseline.between(source.camera, camera) for source in sources), key=lambda baseline: baseline.reach)


def warp_source(source: View, camera: Camera, baseline: Baseline, color: Planes, depth: Depth, *, grow: bool) -> None:
    """Warp one source into `color` and `depth`. The depth is EMPTY where the source shows nothing."""
    surface = source.inverse_depth
    if source.depth_holes.any():
        surface = np.where(source.depth_holes, EMPTY, surface)
        source = replace(source, color=clean_color(source)) if grow else source
    step = baseline.depth_step(GROW_PIXELS) if grow else -EMPTY
    tear, peak = baseline.depth_step(TEAR_PIXELS), np.float32(source.space.peak)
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
