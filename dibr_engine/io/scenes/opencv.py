"""Calibrations in OpenCV's YAML or XML, of one camera or of a stereo pair."""

import re
from pathlib import Path

import cv2
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import Camera
from dibr_engine.errors import DibrError, about
from dibr_engine.io.scenes.documents import children, text_of
from dibr_engine.io.scenes.scene import NO_SIZE, Scene, Size
from dibr_engine.lens import Lens

ENDINGS = (".yml", ".yaml", ".xml")
_PARTS = ("intrinsics", "extrinsics")  # OpenCV's stereo sample writes these two files.
# Programs name the entries as they please. These match them in lower case, without underscores and the camera's side.
_INTRINSICS = r"m|k|(camera)?matrix|intrinsics?(matrix)?|mtx"
_DISTORTION = r"d|dist(ortion)?(coeffs?|coefficients)?"
_SIDES = {"left": "1|l|left", "right": "2|r|right"}


def find(folder: Path) -> Path | None:
    return next((path for name, path in children(folder).items() if name in [_PARTS[0] + e for e in ENDINGS]), None)


def read(path: Path, size: Size | None) -> Scene:
    near = children(path.parent) if path.stem.lower() in _PARTS else {}
    files = [near[name] for part in _PARTS if (name := part + path.suffix.lower()) in near] or [path]
    entries = {key: value for file in files for key, value in _entries(file).items()}

    def entry(pattern: str, side: str = "") -> Array | None:
        pattern = f"({side})({pattern})|({pattern})({side})"
        return next((value for key, value in entries.items() if re.fullmatch(pattern, key)), None)

    with about(path, ValueError, OverflowError, cv2.error):
        sides = _SIDES if entry(_INTRINSICS, _SIDES["right"]) is not None else {"camera": ""}
        stated = [entry("imagesize|size"), entry("(image)?width"), entry("(image)?height")]
        lengths = [int(value) for each in stated if each is not None for value in each.ravel()]
        size = (lengths[0], lengths[1]) if len(lengths) > 1 else size
        pose, cameras = _pose(entry("r|rot(ation)?(matrix)?"), entry("t|trans(lation)?(vector)?")), {}
        for name, side in sides.items():
            intrinsics, distortion = entry(_INTRINSICS, side), entry(_DISTORTION, side)
            if intrinsics is None:
                raise DibrError("has no camera matrix, such as M1 and M2, K or camera_matrix")
            if distortion is None and any("dist" in key for key in entries):
                raise DibrError("has lens distortion under a name that is not known; call it D, or D1 and D2")
            model = "fisheye" if np.any(entry("fisheye(model)?")) else "perspective"
            lens = Lens(model, () if distortion is None else tuple(distortion.ravel()))  # type: ignore[arg-type]
            own = np.eye(3, 4) if pose is None or name == "left" else pose
            cameras[name] = Camera(intrinsics.reshape(3, 3), own, size or NO_SIZE, lens)
    lacks = {"size": not size, "cam_from_world": pose is None and len(sides) > 1}
    notes = ["R and t are taken to lead from the world to the camera"] * (pose is not None and len(sides) == 1)
    return Scene(path, "OpenCV", cameras, lacks={k for k in lacks if lacks[k]}, notes=notes, read_from=files)  # type: ignore[misc]


def _pose(rotation: Array | None, translation: Array | None) -> Array | None:
    if rotation is None or translation is None:
        return None
    matrix = cv2.Rodrigues(rotation.ravel())[0] if rotation.size == 3 else rotation.reshape(3, 3)
    return np.column_stack([matrix, translation.reshape(3)])


def _entries(path: Path) -> dict[str, Array]:
    with about(path):
        try:
            file = cv2.FileStorage(text_of(path).strip() + "\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
            values = {key.lower().replace("_", ""): _value(file.getNode(key)) for key in file.root().keys()}  # noqa: SIM118
        except (cv2.error, SystemError, ValueError) as error:
            line = re.search(r"\((\d+)\): ([^'\n]*)", str(error.__cause__ or error))
            raise DibrError(
                "is not as OpenCV writes its files" + (f": line {line[1]}: {line[2]}" if line else "")
            ) from None
    return {key: value for key, value in values.items() if value is not None}


def _value(node: cv2.FileNode) -> Array | None:
    if node.isMap():
        return None if node.getNode("data").empty() else _value(node.getNode("data"))
    items = [node.at(i) for i in range(node.size())] if node.isSeq() else [node]
    return np.array([each.real() for each in items]) if all(each.isReal() or each.isInt() for each in items) else None
