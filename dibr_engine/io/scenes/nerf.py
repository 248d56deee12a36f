"""transforms.json, as NeRF's tools write it. Poses are camera-to-world, with y up and z backward."""

import math
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, FiniteFloat

from dibr_engine.arrays import Array
from dibr_engine.camera import Camera, intrinsics_of, pose_of
from dibr_engine.errors import DibrError, about
from dibr_engine.io.pictures import read_color
from dibr_engine.io.scenes.depth_values import DepthValues
from dibr_engine.io.scenes.documents import Table, camera_name, counted, locate, validated
from dibr_engine.io.scenes.scene import Footage, Recording, Scene, Size
from dibr_engine.lens import Lens

_BLENDER_SIZE = 800, 800  # Of NeRF's synthetic scenes, whose files state none.
_Angle = Annotated[float, Field(gt=0, lt=math.pi)]


def pose_from_opengl(world_from_cam: ArrayLike) -> Array:
    matrix = np.asarray(world_from_cam)
    return pose_of((matrix[:3, :3] * (1, -1, -1)).T, matrix[:3, 3])


class _Frame(Table):
    """What a frame does not say, the file does."""

    file_path: str
    depth_file_path: str | None = None
    transform_matrix: Annotated[list[tuple[float, float, float, float]], Field(min_length=3, max_length=4)]
    camera_model: Literal["OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "OPENCV_FISHEYE", "EQUIRECTANGULAR"] = "OPENCV"
    is_fisheye: bool = False
    w: int | None = None
    h: int | None = None
    fl_x: float | None = None
    fl_y: float | None = None
    camera_angle_x: _Angle | None = None
    camera_angle_y: _Angle | None = None
    cx: float | None = None
    cy: float | None = None
    k1: float = 0
    k2: float = 0
    k3: float = 0
    k4: float = 0
    p1: float = 0
    p2: float = 0
    integer_depth_scale: Annotated[FiniteFloat, Field(gt=1e-20)] = 0.001

    def camera(self, size: Size) -> Camera:
        pose, (width, height) = pose_from_opengl(self.transform_matrix), size
        if self.camera_model == "EQUIRECTANGULAR":
            return Camera.equirectangular(pose, size)
        fx = self.fl_x or (self.camera_angle_x and width / 2 / math.tan(self.camera_angle_x / 2))
        fy = self.fl_y or (self.camera_angle_y and height / 2 / math.tan(self.camera_angle_y / 2))
        if not fx:
            raise DibrError("has neither fl_x nor camera_angle_x")
        cx, cy = (side / 2 if at is None else at for at, side in ((self.cx, width), (self.cy, height)))
        if self.is_fisheye or self.camera_model == "OPENCV_FISHEYE":
            lens = Lens("fisheye", (self.k1, self.k2, self.k3, self.k4))
        elif self.k4:
            raise DibrError("has k4, which is supported only for a fisheye")
        else:
            lens = Lens(distortion=(self.k1, self.k2, self.p1, self.p2, self.k3))
        return Camera(intrinsics_of(fx, fy or fx, cx - 0.5, cy - 0.5), pose, size, lens)

    def footage(self, path: Path) -> Footage:
        color = locate(self.file_path if PureWindowsPath(self.file_path).suffix else f"{self.file_path}.png", path)
        depth = Recording(locate(self.depth_file_path, path)) if self.depth_file_path else None
        values = DepthValues(kind="metric", scale=1 / self.integer_depth_scale).checked() if depth else None
        return Footage(Recording(color) if color.is_file() else None, depth, values)


class _File(Table):
    frames: Annotated[list[dict[str, Any]], Field(min_length=1)]


def read(path: Path, document: dict[str, Any], size: Size | None) -> Scene:
    cameras, footage, notes = {}, {}, []
    with about(path):
        frames = [validated(_Frame, document | each) for each in counted(validated(_File, document).frames)]
        paths = [PureWindowsPath(frame.file_path) for frame in frames]
        short = len({each.name for each in paths}) == len(paths)
        for frame, each in zip(frames, paths, strict=True):
            with about(name := camera_name(each.name if short else each.as_posix())):
                if name in cameras:
                    raise DibrError("is there twice")
                footage[name] = files = frame.footage(path)
                if not (frame.w and frame.h) and not size:
                    size = read_color(files.color.path).size if files.color else _BLENDER_SIZE
                    notes += ["it states no size and has no pictures, so 800x800 is assumed"] * (not files.color)
                cameras[name] = frame.camera((frame.w, frame.h) if frame.w and frame.h else size or _BLENDER_SIZE)
    return Scene(path, "transforms.json", cameras, footage, notes=notes)
