"""The same jobs as one would write them with OpenCV: `warpFrame`, then `inpaint`, a frame to each core.

The engine only supplies the calibration and the meaning of the depth values.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from dibr_engine import Array, Camera, Picture, open_scene
from dibr_engine.threads import Workers
from dibr_engine.view import Gray


def warp(bgr: Array, inverse_depth: Array, source: Camera, target: Camera) -> tuple[Array, Array]:
    """Colour and distance, which is infinite in holes."""
    # warpFrame takes one plain camera matrix, so the two real ones go into the motion.
    plain = Camera.frontal(source.size).pixel_from_world
    motion = np.linalg.inv(plain) @ target.pixel_from_world @ np.linalg.inv(source.pixel_from_world) @ plain
    known = inverse_depth > 0
    distance = cv2.divide(1, inverse_depth)
    depth, color, mask = cv2.warpFrame(distance, bgr, known.view(np.uint8), motion, plain[:3, :3])
    return color, np.where(mask, depth, np.float32(np.inf))


def merge_and_fill(layers: Sequence[tuple[Array, Array]]) -> Array:
    color, depth = layers[0]
    for other_color, other_depth in layers[1:]:
        cv2.copyTo(other_color, (other_depth < depth).view(np.uint8), color)
        depth = np.minimum(depth, other_depth)
    return cv2.inpaint(color, np.isinf(depth).view(np.uint8), 3, cv2.INPAINT_TELEA)


def render(folder: Path, sources: Sequence[str], target: str, count: int) -> Iterator[Array]:
    scene = open_scene(folder)

    def source(name: str, number: int) -> tuple[Array, Array, Camera]:
        files, camera = scene.footage[name], scene.cameras[name]
        color, depth = (
            str(path) % number if "%" in path.name else str(path) for path in (files.color.path, files.depth.path)
        )
        bgr, gray = cv2.imread(color), Gray.of(cv2.imread(depth, cv2.IMREAD_GRAYSCALE))
        view = files.coding(gray).view(Picture(bgr.transpose(2, 0, 1), None), gray.values, camera)
        return bgr, view.inverse_depth, camera

    def frame(number: int) -> Array:
        return merge_and_fill([warp(*source(name, number), scene.cameras[target]) for name in sources])

    with Workers() as workers:
        yield from workers.map(frame, range(count))


def stereo(video: Path, depth: Path, strength: float) -> Iterator[Array]:
    def frame(pictures: tuple[Array, Array]) -> Array:
        bgr, size = pictures[0], pictures[0].shape[1::-1]
        nearness = cv2.normalize(cv2.extractChannel(pictures[1], 0), None, 1, 2, cv2.NORM_MINMAX, cv2.CV_32F)
        half = strength / 200 * size[0]
        eyes = (Camera.frontal(size, x=x, shift=1.5 * x) for x in (-half, half))
        return np.hstack([merge_and_fill([warp(bgr, nearness, Camera.frontal(size), eye)]) for eye in eyes])

    with Workers() as workers:
        yield from workers.map(frame, zip(_decoded(video), _decoded(depth), strict=True))


def _decoded(path: Path) -> Iterator[Array]:
    capture = cv2.VideoCapture(str(path))
    return (picture for _, picture in itertools.takewhile(lambda read: read[0], iter(capture.read, None)))


def save(frames: Iterable[Array], path: Path) -> None:
    """As raw 4:2:0, less an odd last row or column."""
    with path.open("wb") as file:
        for bgr in frames:
            file.write(cv2.cvtColor(bgr[: len(bgr) & ~1, : bgr.shape[1] & ~1], cv2.COLOR_BGR2YUV_I420).data)
