"""Work on arrays that, between them, reaches every loop on the GPU. Each case takes a device and gives pictures.

Frames are tiny in the simulator, which runs kernels as Python, and of video size on a real GPU.
"""

import os
from fractions import Fraction
from functools import partial

import cv2
import numpy as np

from dibr_engine import ColorSpace, Frame, Picture, Workers, stereo_pair
from dibr_engine.depth import DepthCoding
from dibr_engine.devices import placing
from dibr_engine.filling import Chain
from dibr_engine.layout import Arrangement
from dibr_engine.pipeline import Target, synthesize
from dibr_engine.view import source_view
from dibr_engine.warp.dead_lines import clean_color, without_dead_lines
from dibr_engine.warp.unknown import complete_depth
from support import pinhole, texture

SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
SMALL, LARGE, TINY = ((32, 20), (56, 40), (10, 6)) if SIMULATED else ((1280, 720),) * 3


def scene(size, seed=0):
    """RGB, and inverse depth from 0 to 1: discs before a slanted wall."""
    width, height = size
    rng, rgb = np.random.default_rng(seed), texture(height, width, seed)
    depth = np.tile(np.linspace(0.05, 0.3, height, dtype=np.float32)[:, None], (1, width))
    for nearness in np.linspace(0.6, 0.95, 2 + width // 100):
        center, radius = (rng.uniform(0.25, 0.75, 2) * size).astype(int).tolist(), int(rng.uniform(0.15, 0.25) * height)
        cv2.circle(depth, center, radius, float(nearness), -1)
        cv2.circle(rgb, center, radius, rng.integers(0, 256, 3).tolist(), -1)
    return rgb, depth


def pair(device, size=SMALL, change=lambda depth: (depth * 255).astype(np.uint8), bits=8, **options):
    rgb, depth = scene(size)
    rgb = rgb if bits == 8 else rgb.astype(np.uint16) * 257
    options = {"strength": 25 if SIMULATED else 3, "workers": 1} | options
    return stereo_pair(rgb, change(depth), device=device, **options)


def with_gaps(depth):
    depth = 1000 / depth.astype(np.float64)
    depth[3], depth[5:9, 4:9], depth[-2, -3:] = np.nan, 0, np.inf
    return depth


def soft(depth):
    return cv2.GaussianBlur(depth, (0, 0), 1.2)


def halved(depth):
    return cv2.resize(depth, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def coarse(depth):
    """In a few codes, and a little smaller than the colour."""
    return (cv2.resize(depth, None, fx=0.75, fy=0.75) * 23).astype(np.uint8)


def between_bars(device):
    (rgb, depth), bar = scene((LARGE[0] // 2, LARGE[1])), LARGE[1] // 5
    rgb[:bar] = rgb[-bar:] = 0
    return stereo_pair(rgb, depth, strength=10, keep="left", workers=1, device=device)


def views(device, places, turn=(0, 0, 0), filler="background", plain=False, fades=(), axis="camera"):
    """From sources at `places`, each with its own exposure, to a camera at the origin."""
    place, sources, focal = placing(device), {}, SMALL[0]
    rgb, depth = scene(SMALL)
    coding = DepthCoding(0.5 if SIMULATED else 0.1, axis=axis, invalid=float(depth[2, 0]) if plain else None)
    for number, center in enumerate(places):
        picture, camera = (
            Picture.from_rgb(rgb - 6 * number * (rgb > 20).view(np.uint8)),
            pinhole(SMALL, focal, center, turn),
        )
        view = coding.view(picture, place(depth), camera)
        sources[str(number)] = view if plain else complete_depth(view)
    request = Frame(0, Fraction(0), sources), [Target("view", pinhole(SMALL, focal), tuple(sources), fades=fades)]
    with Workers(1) as workers:
        view = next(synthesize([request], Chain(filler), workers, plain=plain)).view
    return [view.rgb, np.rint(view.on_host().inverse_depth * 500)]


def pictures(device, count, size, space):
    planes = (Picture.from_rgb(texture(size[1], size[0], seed)) for seed in range(count))
    converted = (Picture(each.space.convert(each.color, space), space) for each in planes)
    depth = placing(device)(np.zeros(size[::-1], np.float32))
    return [source_view(depth, None, each, pinhole(size)) for each in converted]


def packed(device, layout, odd=0):
    arrangement, size = Arrangement.of(layout, "3x2"), (TINY[0] + odd, TINY[1] + odd)
    return [arrangement.picture(pictures(device, len(arrangement.eyes), size, ColorSpace("bt709", 8, False))).color]


def dead_lines(device):
    color = np.full((3, 64, 64), 100, np.uint8)
    color[:, :2], color[:, :, -1] = 0, 255
    view = DepthCoding(invalid=0).view(
        Picture(color, ColorSpace()), placing(device)(1 - np.eye(32, dtype=np.uint8)), pinhole((64, 64))
    )
    mended = without_dead_lines(view)
    return [np.asarray(clean_color(mended)), np.asarray(mended.depth_holes | view.depth_holes) * 255]


CASES = {
    "stereo": partial(pair, size=LARGE, keep="left"),
    "16 bits": partial(pair, bits=16, keep="right", change=lambda depth: (depth * 60000).astype(np.uint16)),
    "distances with gaps": partial(pair, change=with_gaps, depth_kind="metric", keep="left"),
    "soft depth": partial(pair, size=LARGE, change=soft, keep="left", filler="none"),
    "small depth": partial(pair, change=halved, keep="left", convergence="auto"),
    "terraces": partial(pair, change=coarse, keep="left", filler="none"),
    "true disparity": partial(pair, disparity_scale=40, keep="left", filler="hhf"),
    "hhf by depth": partial(pair, keep="left", filler="hhf:depth_adaptive=true"),
    "a filler on the host": partial(pair, filler="telea"),
    "bars": between_bars,
    "turned": partial(views, places=[(0.3, 0.05, -0.1)], turn=(0.01, -0.03, 0.02), axis="ray"),
    "above": partial(views, places=[(0, 0.3, 0)]),
    "two sources": partial(views, places=[(-0.3, 0, 0), (0.2, 0, 0)]),
    "fading": partial(views, places=[(-0.3, 0, 0), (0.2, 0.1, 0)], fades=(1, 0.4), filler="none"),
    "plain": partial(views, places=[(-0.3, 0, 0), (-0.2, 0, 0)], plain=True),
    "dead lines": dead_lines,
    **{
        layout: partial(packed, layout=layout) for layout in ("sbs", "tb", "half-tb", "interlaced", "anaglyph", "quilt")
    },
    "half-sbs": partial(packed, layout="half-sbs", odd=1),
}
