"""Microsoft Research's 3D Video layout: calibParams-NAME.txt, and camN/color-camN-f000.jpg with depth-camN-f000.png.

The calibration counts rows from the bottom, and depth is the world's Z.
"""

import re
from fractions import Fraction
from pathlib import Path

import numpy as np

from dibr_engine.camera import Camera
from dibr_engine.errors import DibrError, about
from dibr_engine.io.names import PICTURE_ENDINGS
from dibr_engine.io.reading import first_frame
from dibr_engine.io.scenes.depth_values import DepthValues
from dibr_engine.io.scenes.documents import children, counted, is_number, numbers, rows, text_of, validated
from dibr_engine.io.scenes.scene import Footage, Recording, Scene, Size
from dibr_engine.lens import Lens

_NEAR_AND_FAR = {"ballet": (42, 130), "breakdancers": (44, 120)}
_RATE, _SIZE = Fraction(15), (1024, 768)
_NUMBERS = 24  # For each camera: its index, K, two distortion values and [R t].


def recognizes(path: Path) -> bool:
    return bool(re.fullmatch(r"calibparams.*\.txt", path.name, re.IGNORECASE))


def find(folder: Path) -> Path | None:
    found = list(filter(recognizes, children(folder).values()))
    if found[1:]:
        raise DibrError(f"{folder}: has more than one calibration, {found[0].name} and {found[1].name}; name one")
    return found[0] if found else None


def read(path: Path, size: Size | None, near: float | None, far: float | None) -> Scene:
    """With a `size`, the depth's range may stay unknown, for a scene.toml to give."""
    known = _NEAR_AND_FAR.get(path.stem.lower().removeprefix("calibparams-"), (None, None))
    near, far = known[0] if near is None else near, known[1] if far is None else far
    with about(path):
        records, folders, values = _parse(text_of(path)), children(path.parent), None
        pairs = {n: (_pattern(folders[n], "color"), _pattern(folders[n], "depth")) for n in records if n in folders}
        if near is not None and far is not None:
            values = validated(DepthValues, {"kind": "inverse", "near": near, "far": far, "axis": "world"}).checked()
        elif not size and any(depth for _, depth in pairs.values()):
            raise DibrError("only Ballet's and Breakdancers' depth ranges are known; give --near and --far")
    color = next((color for color, _ in pairs.values() if color), None)
    notes = ["it has no pictures such as cam0/color-cam0-f000.jpg, so 1024x768 is assumed"] * (not (color or size))
    size = first_frame(color.open()).color().size if color else size or _SIZE
    top_from_bottom, cameras = np.array([[1, 0, 0], [0, -1, size[1] - 1], [0, 0, 1]]), {}
    for name, record in records.items():
        with about(f"{path}: {name}"):
            intrinsics, lens = top_from_bottom @ np.reshape(record[:9], (3, 3)), Lens(distortion=tuple(record[9:11]))
            cameras[name] = Camera(intrinsics, np.reshape(record[11:], (3, 4)), size, lens)
    footage = {name: Footage(color, depth if values else None, values) for name, (color, depth) in pairs.items()}
    return Scene(path, "MSR", cameras, footage, _RATE, notes=notes)


def _parse(text: str) -> dict[str, list[float]]:
    values: list[float] = []
    for line, words in rows(text):
        if values or all(map(is_number, words)):  # Text above the first camera is a title.
            values.extend(numbers(line, words))
    if not values or len(values) % _NUMBERS:
        cause = "is it truncated, or are there decimal commas?"
        raise DibrError(f"has {len(values)} numbers, but each camera takes {_NUMBERS}; {cause}")
    records = {f"cam{values[i]:g}": values[i + 1 : i + _NUMBERS] for i in counted(range(0, len(values), _NUMBERS))}
    if len(records) * _NUMBERS != len(values):
        raise DibrError("two cameras have the same index")
    return records


def _pattern(folder: Path, kind: str) -> Recording | None:
    for path in children(folder).values():
        match = re.fullmatch(rf"({kind}-{folder.name}-f)(\d+)", path.stem, re.IGNORECASE)
        if match and path.suffix.lower() in PICTURE_ENDINGS:
            return Recording(folder / f"{match[1]}%0{len(match[2])}d{path.suffix}")
    return None
