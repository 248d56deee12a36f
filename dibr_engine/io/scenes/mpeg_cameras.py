"""The camera JSON of MPEG's immersive video tools, RVS and TMIV.

x is forward, y left and z up. Angles are in degrees, and pixel centres at half-integers.
"""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AliasChoices, BeforeValidator, Field, PositiveFloat

from dibr_engine.arrays import Array
from dibr_engine.camera import Camera, intrinsics_of, pose_of
from dibr_engine.errors import DibrError, about
from dibr_engine.io.raw_format import RawFormat
from dibr_engine.io.reading import frame_rate
from dibr_engine.io.scenes.depth_values import DepthValues
from dibr_engine.io.scenes.documents import Table, camera_name, children, counted, validated
from dibr_engine.io.scenes.scene import Footage, Recording, Scene

OURS_FROM_MPEG = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]], float)
_Pair = tuple[float, float]
_Triple = tuple[float, float, float]
_LOWER = BeforeValidator(lambda text: str(text).lower())
_Sampling = Annotated[Literal["yuv400", "yuv420", "yuv422", "yuv444"], _LOWER]
_Bits = Annotated[int, Field(ge=8, le=32)]


def rotation_of(angles: Array | _Triple) -> Array:
    """From the world to our camera's axes, for (..., 3) yaw, pitch and roll."""
    from scipy.spatial.transform import Rotation

    return OURS_FROM_MPEG @ Rotation.from_euler("ZYX", angles, degrees=True).inv().as_matrix()


class Entry(Table):
    name: str
    position: _Triple
    rotation: _Triple
    resolution: tuple[int, int]
    projection: Annotated[Literal["perspective", "equirectangular"], _LOWER]
    focal: _Pair | None = None
    principle_point: _Pair | None = Field(None, validation_alias=AliasChoices("principle_point", "principal_point"))
    hor_range: _Pair = (-180, 180)
    ver_range: _Pair = (-90, 90)
    depth_range: tuple[PositiveFloat, PositiveFloat] | None = None
    hasinvaliddepth: bool = True
    bitdepthcolor: _Bits | None = None
    bitdepthdepth: _Bits | None = None
    colorspace: _Sampling = "yuv420"
    depthcolorspace: _Sampling = "yuv420"

    def camera(self) -> Camera:
        if not np.isfinite(self.rotation).all():
            raise DibrError("the rotation is not finite")
        pose = pose_of(rotation_of(self.rotation), self.position)
        if self.projection == "equirectangular":
            across, down = ((-high, -low) for low, high in (self.hor_range, self.ver_range))
            return Camera.equirectangular(pose, self.resolution, across, down)
        if not (self.focal and self.principle_point):
            raise DibrError("a perspective camera needs Focal and Principle_point")
        (fx, fy), (cx, cy) = self.focal, self.principle_point
        return Camera(intrinsics_of(fx, fy, cx - 0.5, cy - 0.5), pose, self.resolution)

    @property
    def formats(self) -> tuple[RawFormat, RawFormat]:
        """Of its colour and its depth. More than 16 bits means floats, which raw YUV does not hold."""
        pairs = (self.colorspace, self.bitdepthcolor), (self.depthcolorspace, self.bitdepthdepth)
        color, depth = (RawFormat(self.resolution, name[3:], bits and min(bits, 16)) for name, bits in pairs)
        return color, depth

    def footage(self, color: Path | None, depth: Path | None, *, trust_names: bool = False) -> Footage:
        values = None
        if depth and depth.suffix.lower() == ".exr":
            values = DepthValues(kind="metric", scale=1)
        elif self.depth_range:
            (near, far), unknown = self.depth_range, 0 if self.hasinvaliddepth else None
            values = DepthValues(kind="inverse", near=near, far=far, invalid=unknown, levels="full").checked()
        elif depth:
            raise DibrError(f"the camera {self.name} has depth, but no Depth_range")
        first, second = (
            Recording(path, RawFormat.named(path.stem * trust_names).over(raw)) if path else None
            for path, raw in zip((color, depth), self.formats, strict=True)
        )
        return Footage(first, second, values)


class _File(Table):
    cameras: Annotated[list[dict[str, Any]], Field(min_length=1)]
    content_name: str = ""
    fps: float | None = None


def entries(document: object, overrides: Mapping[str, Any]) -> tuple[dict[str, Entry], Fraction | None]:
    """The cameras by name, and the frame rate."""
    file, found = validated(_File, document), {}
    for number, fields in enumerate(counted(file.cameras)):
        with about(f"camera {fields.get('name', number)}"):
            entry = validated(Entry, {**fields, **overrides})
            if camera_name(entry.name) in found:
                raise DibrError("is there twice")
            entry.camera()
        found[camera_name(entry.name)] = entry
    return found, frame_rate(file.fps) if file.fps else None


def read(path: Path, document: dict[str, Any]) -> Scene:
    """With the videos that lie beside it under MIV's names, or in a folder there that is named after it or them."""
    with about(path):
        (found, rate), near = entries(document, {}), children(path.parent)
        folders = [
            near[name] for name in (path.stem.lower(), str(document.get("content_name")).lower()) if name in near
        ]
        files = {name: file for folder in (path.parent, *folders) for name, file in children(folder).items()}

        def video(camera: str, kind: str, form: RawFormat) -> Path | None:
            names = [name for name in files if name.startswith(f"{camera.lower()}_{kind}_") and name.endswith(".yuv")]
            fitting = [name for name in names if RawFormat.named(name) == form]
            return files[(fitting or names)[0]] if names else None

        footage = {
            name: each.footage(
                video(name, "texture", each.formats[0]), video(name, "depth", each.formats[1]), trust_names=True
            )
            for name, each in found.items()
        }
    cameras = {name: entry.camera() for name, entry in found.items()}
    return Scene(path, "RVS or MIV cameras", cameras, footage, rate, mpeg_axes=True)
