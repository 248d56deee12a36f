"""COLMAP's models, as text or binary. Poses are world-to-camera, and pixel centres at half-integers."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from dibr_engine.camera import Camera, intrinsics_of
from dibr_engine.errors import DibrError, about
from dibr_engine.io.scenes.documents import camera_name, children, counted, is_number, lines_of, numbers, rows
from dibr_engine.io.scenes.scene import Scene
from dibr_engine.io.scenes.trajectory import rotations_of
from dibr_engine.lens import Lens

# In the order of their numbers: each one's focal lengths and distortion coefficients. None is for one that we lack.
_MODELS: dict[str, tuple[int, int] | None] = {
    "SIMPLE_PINHOLE": (1, 0),
    "PINHOLE": (2, 0),
    "SIMPLE_RADIAL": (1, 1),
    "RADIAL": (1, 2),
    "OPENCV": (2, 4),
    "OPENCV_FISHEYE": (2, 4),
    "FULL_OPENCV": (2, 8),
    "FOV": None,
    "SIMPLE_RADIAL_FISHEYE": (1, 1),
    "RADIAL_FISHEYE": (1, 2),
}
_POINT_BYTES = 24
_Image = tuple[str, Sequence[float], int]  # Its name; qw, qx, qy, qz, tx, ty, tz; and its camera.


def find(folder: Path) -> Path | None:
    """The file of cameras, in a model's folder or a project's."""
    places = (children(folder / each) for each in (".", "0", "sparse/0", "sparse"))
    return next((files[name] for files in places for name in ("cameras.bin", "cameras.txt") if name in files), None)


def read(path: Path) -> Scene:
    """`path` is either of the model's files."""
    files, ending = children(path.parent), path.suffix.lower()
    first, second = (files.get(name + ending) for name in ("cameras", "images"))
    if first is None:
        raise DibrError(f"{path}: needs COLMAP's cameras{ending} beside it")
    with about(first):
        lenses = dict(_binary_cameras(first) if ending == ".bin" else _text_cameras(first))
        if not lenses:
            raise DibrError("has no cameras")
    if second is None:
        return Scene(first, "COLMAP", {str(key): each for key, each in lenses.items()}, lacks={"cam_from_world"})
    cameras = {}
    with about(second):
        for name, pose, key in counted(_binary_images(second) if ending == ".bin" else _text_images(second)):
            with about(name):
                if key not in lenses or camera_name(name) in cameras:
                    raise DibrError(f"is there twice, or its camera {key} is not in {first.name}")
                matrix = np.column_stack([rotations_of(np.roll(pose[:4], -1)), pose[4:]])
                cameras[camera_name(name)] = replace(lenses[key], cam_from_world=matrix)
        if not cameras:
            raise DibrError("has no images")
    return Scene(first, "COLMAP", cameras, read_from=[second])


def _counts(model: str) -> tuple[int, int]:
    if not (counts := _MODELS.get(model)):
        raise DibrError(f"the camera model {model[:30]} is not supported; COLMAP's image_undistorter gives a pinhole")
    return counts


def _camera(model: str, width: float, height: float, values: Sequence[float]) -> Camera:
    focals, terms = _counts(model)
    if len(values) != focals + 2 + terms:
        raise DibrError(f"{model} takes {focals + 2 + terms} numbers, not {len(values)}; are there decimal commas?")
    cx, cy, *distortion = values[focals:]
    intrinsics = intrinsics_of(values[0], values[focals - 1], cx - 0.5, cy - 0.5)
    lens = Lens("fisheye" if "FISHEYE" in model else "perspective", tuple(distortion))
    return Camera(intrinsics, np.eye(3, 4), (int(min(width, 1e9)), int(min(height, 1e9))), lens)


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Without a title. The points of a large model take gigabytes."""
    started = False
    for line, words in rows(lines_of(path)):
        if started := started or is_number(words[0]):
            yield line, words


def _text_cameras(path: Path) -> Iterator[tuple[int, Camera]]:
    for line, words in counted(_rows(path)):
        if len(words) < 4:
            raise DibrError(f"line {line} is too short for a camera")
        key, width, height, *values = numbers(line, [words[0], *words[2:]])
        with about(f"line {line}"):
            camera = _camera(words[1].upper(), width, height, values)
        yield int(min(key, 1e18)), camera


def _text_images(path: Path) -> Iterator[_Image]:
    """A row of points, which may be blank or missing, holds only numbers, in threes."""
    for line, words in _rows(path):
        if len(words) % 3 or not is_number(words[-1]):
            if len(words) < 10 or (len(words) > 10 and is_number(words[9]) and is_number(words[10])):
                raise DibrError(f"line {line} is neither an image nor its points; are there decimal commas?")
            values = numbers(line, words[:9])
            yield " ".join(words[9:]), values[1:8].tolist(), int(min(values[8], 1e18))


def _unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    try:
        return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))
    except struct.error:
        raise DibrError("truncated, or not COLMAP's") from None


def _binary_cameras(path: Path) -> Iterator[tuple[int, Camera]]:
    with path.open("rb") as file:
        for _ in counted(range(*_unpack(file, "Q"))):
            key, number, width, height = _unpack(file, "IIQQ")
            model = dict(enumerate(_MODELS)).get(number, str(number))
            yield key, _camera(model, width, height, _unpack(file, f"{sum(_counts(model)) + 2}d"))


def _binary_images(path: Path) -> Iterator[_Image]:
    with path.open("rb") as file:
        for _ in range(*_unpack(file, "Q")):
            _, *pose, key = _unpack(file, "I7dI")
            name = b"".join(iter(lambda: _unpack(file, "c")[0], b"\0")).decode(errors="replace")
            (points,) = _unpack(file, "Q")
            if points * _POINT_BYTES > path.stat().st_size - file.tell():
                raise DibrError("truncated, or not COLMAP's")
            file.seek(points * _POINT_BYTES, 1)
            yield name, pose, key
