"""camera_data.txt of the Scene Flow data sets: for each frame, the left and the right camera's pose in Blender."""

import re
from pathlib import Path

from dibr_engine.camera import Camera, intrinsics_of
from dibr_engine.errors import DibrError, about
from dibr_engine.io.scenes.documents import counted, numbers, rows, text_of
from dibr_engine.io.scenes.nerf import pose_from_opengl
from dibr_engine.io.scenes.scene import Scene


def recognizes(text: str) -> bool:
    return bool(re.search(r"^frame\W+\d+\s+L\W", text, re.IGNORECASE | re.MULTILINE))


def read(path: Path) -> Scene:
    """The intrinsics are those that the data sets publish. Only a folder's name tells the wide lens."""
    frame, focal = None, 450 if "15mm_focallength" in path.absolute().parts else 1050
    intrinsics = intrinsics_of(focal, focal, 479.5, 269.5)
    with about(path):
        poses = {}
        for line, (word, *values) in rows(text_of(path)):
            if word.lower() == "frame" and values:
                frame = values[0]
            elif frame and len(values) != 16:
                raise DibrError(f"line {line} has {len(values)} numbers, not 16")
            elif frame:
                poses[word.upper() + frame] = numbers(line, values).reshape(4, 4)
        cameras = {name: Camera(intrinsics, pose_from_opengl(poses[name]), (960, 540)) for name in counted(poses)}
    return Scene(path, "Scene Flow", cameras, notes=[f"the focal length is taken to be {focal} pixels"])
