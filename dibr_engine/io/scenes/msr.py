"""Microsoft Research's 3D Video layout: calibParams-NAME.txt, and camN/color-camN-f000.jpg with depth-camN-f000.png.

The calibration counts rows from the bottom, and depth is the world's Z.
"""

import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from dibr_engine.camera import Camera
from dibr_engine.depth import DepthCoding
from dibr_engine.errors import DibrError, about
from dibr_engine.io.names import PICTURE_ENDINGS
from dibr_engine.io.reading import first_frame, open_clip
from dibr_engine.io.scenes.scene import Footage, Scene
from dibr_engine.view import Gray

_NEAR_AND_FAR = {"ballet": (42, 130), "breakdancers": (44, 120)}
_RATE = Fraction(15)
_NUMBERS = 24  # For each camera: its index, K, two distortion values and [R t].


def _calibrations(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if re.fullmatch(r"calibparams.*\.txt", path.name, re.IGNORECASE))


def recognizes(folder: Path) -> bool:
    return bool(_calibrations(folder))


def read(folder: Path, near: float | None, far: float | None) -> Scene:
    path, *others = _calibrations(folder)
    if others:
        raise DibrError(f"{folder}: has more than one calibration, {path.name} and {others[0].name}; keep one")
    known = _NEAR_AND_FAR.get(path.stem.lower().removeprefix("calibparams-"), (None, None))
    near, far = known[0] if near is None else near, known[1] if far is None else far
    if near is None or far is None:
        raise DibrError(f"{path}: only Ballet's and Breakdancers' depth ranges are known; give --near and --far")

    def coding(gray: Gray) -> DepthCoding:
        if gray.bits is None:
            raise DibrError("MSR depth must be integers")
        return replace(DepthCoding.between(near, far, 0, (1 << gray.bits) - 1), world_z=True, bits=gray.bits)

    with about(path):
        records = _parse(path.read_text("utf-8-sig", "replace"))
    folders = {child.name.lower(): child for child in folder.iterdir() if child.is_dir()}
    footage = {
        name: Footage(_pattern(folders[name], "color"), _pattern(folders[name], "depth"), coding)
        for name in records
        if name in folders
    }
    color = next((files.color for files in footage.values() if files.color), None)
    if color is None:
        raise DibrError(f"{folder}: no camera has pictures such as cam0/color-cam0-f000.jpg")
    size = first_frame(open_clip(color)).color().size
    top_from_bottom = np.array([[1, 0, 0], [0, -1, size[1] - 1], [0, 0, 1]])
    cameras = {}
    for name, numbers in records.items():
        with about(f"{path}: {name}"):
            if any(numbers[9:11]):
                raise DibrError("has lens distortion, which is not supported; undistort the pictures first")
            cameras[name] = Camera(
                top_from_bottom @ np.reshape(numbers[:9], (3, 3)), np.reshape(numbers[11:], (3, 4)), size
            )
    return Scene(path, cameras, footage, _RATE)


def _parse(text: str) -> dict[str, list[float]]:
    numbers = []
    for number, line in enumerate(text.splitlines(), 1):
        try:
            numbers += [float(word) for word in line.replace(";", " ").replace(",", " ").split()]
        except ValueError:
            if numbers:  # Text above the first camera is a title.
                raise DibrError(f"line {number} is not a row of numbers: {line.strip()[:40]!r}") from None
    if not numbers or len(numbers) % _NUMBERS:
        cause = "is it truncated, or are there decimal commas?"
        raise DibrError(f"has {len(numbers)} numbers, but each camera takes {_NUMBERS}; {cause}")
    records = {f"cam{numbers[i]:g}": numbers[i + 1 : i + _NUMBERS] for i in range(0, len(numbers), _NUMBERS)}
    if len(records) * _NUMBERS != len(numbers):
        raise DibrError("two cameras have the same index")
    return records


def _pattern(folder: Path, kind: str) -> Path | None:
    for path in sorted(folder.iterdir()):
        match = re.fullmatch(rf"({kind}-{folder.name}-f)(\d+)", path.stem, re.IGNORECASE)
        if match and path.suffix.lower() in PICTURE_ENDINGS:
            return folder / f"{match[1]}%0{len(match[2])}d{path.suffix}"
    return None
