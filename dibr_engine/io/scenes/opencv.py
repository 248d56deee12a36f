"""Calibrations in OpenCV's YAML or XML, of one camera or of a stereo pair."""

import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import Camera
from dibr_engine.errors import DibrError, about
from dibr_engine.io.scenes.documents import children, text_of
from dibr_engine.io.scenes.scene import NO_SIZE, Scene, Size
from dibr_engine.lens import Lens, Model

ENDINGS = (".yml", ".yaml", ".xml")
_PARTS = ("intrinsics", "extrinsics")  # OpenCV's stereo sample writes these two files.
# Programs name the entries as they please. These match them in lower case, without underscores and the camera's side.
_INTRINSICS = r"m|k|(camera)?matrix|intrinsics?(matrix)?|mtx"
_DISTORTION = r"d|kc|dist(ortion)?(coeffs?|coefficients)?"
_OTHER_LENS = r"(?!fix|zero|assume|show).*dist(?!ance).*|(xi|kc|[dkp])\d?"
_ROS_MODELS = {"": False, "plumb_bob": False, "rational_polynomial": False, "equidistant": True}  # Whether a fisheye.
_MOST_NUMBERS = 100  # A longer list, such as the corners found, is of no use here, and slow to fetch.
_SIDES = {"left": "1|l|left", "right": "2|r|right", "camera": ""}


def find(folder: Path) -> Path | None:
    return next((path for name, path in children(folder).items() if name in [_PARTS[0] + e for e in ENDINGS]), None)


def read(path: Path, size: Size | None) -> Scene:
    near = children(path.parent) if path.stem.lower() in _PARTS else {}
    files = [near[name] for part in _PARTS if (name := part + path.suffix.lower()) in near] or [path]
    entries = {key: value for file in files for key, value in _entries(file).items()}

    def take(pattern: str, side: str = "", count: int | None = None) -> Array | None:
        keys = (key for key in entries if re.fullmatch(f"({side})({pattern})|({pattern})({side})", key))
        key = next((key for key in keys if count in (None, entries[key].size)), None)
        return entries.pop(key) if key else None

    with about(path, ValueError, OverflowError, cv2.error):
        matrices = {name: found for name, side in _SIDES.items() if (found := take(_INTRINSICS, side, 9)) is not None}
        if list(matrices) not in (["left", "right"], ["camera"]):
            raise DibrError("has no camera matrix, such as K or camera_matrix, or M1 and M2")
        stated = [take("imagesize|size"), take("(image)?width"), take("(image)?height")]
        lengths = [int(value) for each in stated if each is not None for value in each.ravel()]
        size = (lengths[0], lengths[1]) if len(lengths) > 1 else size
        pose, cameras = _pose(take("r|rvec|rot(ation)?(matrix)?"), take("t|tvec|trans(lation)?(vector)?")), {}
        model: Model = "fisheye" if np.any(take("fisheye(model)?")) else "perspective"
        for name, intrinsics in matrices.items():
            distortion = take(_DISTORTION, _SIDES[name])
            lens = Lens(model, () if distortion is None else tuple(distortion))
            own = np.eye(3, 4) if pose is None or name == "left" else pose
            cameras[name] = Camera(intrinsics.reshape(3, 3), own, size or NO_SIZE, lens)
        if unread := [key for key, value in entries.items() if re.fullmatch(_OTHER_LENS, key) and value.any()]:
            raise DibrError(f"has a lens that is not known, with {unread[0]}; OpenCV's distortion is D, or D1 and D2")
    lacks: set[Any] = {*["size"] * (not size), *["cam_from_world"] * (pose is None and len(cameras) > 1)}
    notes = ["R and t are taken to lead from the world to the camera"] * (pose is not None and len(cameras) == 1)
    return Scene(path, "OpenCV", cameras, lacks=lacks, notes=notes, read_from=files)


def _pose(rotation: Array | None, translation: Array | None) -> Array | None:
    if rotation is None or translation is None:
        return None
    matrix = cv2.Rodrigues(rotation.ravel())[0] if rotation.size == 3 else rotation.reshape(3, 3)
    return np.column_stack([matrix, translation.reshape(3)])


def _entries(path: Path) -> dict[str, Array]:
    with about(path):
        try:
            file = cv2.FileStorage(text_of(path).strip() + "\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
            model = file.getNode("distortion_model").string().lower()  # As ROS writes it.
            values = {key.lower().replace("_", ""): _value(file.getNode(key)) for key in file.root().keys()}  # noqa: SIM118
        except (cv2.error, SystemError, ValueError) as error:
            line = re.search(r"\((\d+)\): ([^'\n]*)", str(error.__cause__ or error))
            raise DibrError(
                "is not as OpenCV writes its files" + (f": line {line[1]}: {line[2]}" if line else "")
            ) from None
        if model not in _ROS_MODELS:
            raise DibrError(f"the distortion model {model[:30]} is not supported")
    values |= {"fisheye": np.ones(1)} if _ROS_MODELS[model] else {}
    # P1 and P2 are the rectified cameras.
    return {key: each for key, each in values.items() if each is not None and not (key[0] == "p" and each.size == 12)}


def _value(node: cv2.FileNode) -> Array | None:
    if node.isMap():
        return None if node.getNode("data").empty() else _value(node.getNode("data"))
    if node.size() > _MOST_NUMBERS:
        return None
    items = [node.at(i) for i in range(node.size())] if node.isSeq() else [node]
    return np.array([each.real() for each in items]) if all(each.isReal() or each.isInt() for each in items) else None
