"""The engine's own scene file, which docs/scenes.md describes."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from dibr_engine.camera import Camera
from dibr_engine.depth import DepthCoding
from dibr_engine.errors import DibrError, about
from dibr_engine.io.reading import frame_rate
from dibr_engine.io.scenes.scene import Footage, Scene
from dibr_engine.io.scenes.trajectory import Trajectory
from dibr_engine.view import Gray

FORMAT_VERSION = 1
_Row3 = tuple[float, float, float]
_Row4 = tuple[float, float, float, float]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class _DepthValues(_Table):
    kind: Literal["inverse", "metric"]
    near: PositiveFloat | None = None
    far: PositiveFloat | None = None
    scale: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    invalid: float | None = None
    axis: Literal["camera", "world"] = "camera"
    bits: Annotated[int, Field(ge=8, le=16)] | None = None
    levels: Literal["full", "limited"] | None = None

    def check(self) -> None:
        if self.kind == "inverse" and self.near and self.far and not self.scale:
            DepthCoding.between(self.near, self.far, 0, 1)
        elif self.near or self.far or not self.scale:
            raise DibrError("depth_values needs either scale or, for inverse depth, both near and far")

    def coding(self, gray: Gray) -> DepthCoding:
        bits = gray.bits and (self.bits or gray.bits)
        full_range = gray.full_range if self.levels is None else self.levels == "full"
        if self.near and self.far:
            coding = DepthCoding.between(self.near, self.far, *self._black_and_white(bits, full_range))
        else:
            coding = DepthCoding(1 / (self.scale or 1), metric=self.kind == "metric")
        return replace(
            coding, invalid=self.invalid, world_z=self.axis == "world", bits=bits, full_range=bool(full_range)
        )

    def _black_and_white(self, bits: int | None, full_range: bool | None) -> tuple[int, int]:
        if bits is None:
            return 0, 1
        if full_range is None:
            raise DibrError('the video does not state its range; set levels = "full" or "limited" in depth_values')
        return (0, (1 << bits) - 1) if full_range else (16 << (bits - 8), 235 << (bits - 8))


class _Camera(_Table):
    size: tuple[int, int]
    intrinsics: tuple[_Row3, _Row3, _Row3]
    cam_from_world: tuple[_Row4, _Row4, _Row4]
    color: str | None = None
    depth: str | None = None
    depth_values: _DepthValues | None = None


class _File(_Table):
    version: int = FORMAT_VERSION
    fps: float | str | None = None
    trajectory: str | None = None
    depth_values: _DepthValues | None = None
    cameras: Annotated[dict[str, _Camera], Field(min_length=1)]


def read(path: Path) -> Scene:
    with about(path, tomllib.TOMLDecodeError, UnicodeDecodeError):
        file = _validate(tomllib.loads(path.read_text("utf-8-sig")))
        cameras, footage = {}, {}
        for name, table in file.cameras.items():
            with about(f"camera {name}"):
                if not name or any(mark in name for mark in ",:@"):
                    raise DibrError("a camera's name must not be empty or hold , : or @")
                cameras[name] = Camera(table.intrinsics, table.cam_from_world, table.size)
                values = table.depth_values or file.depth_values
                if file.trajectory and values and values.axis == "world":
                    raise DibrError('a rig with a trajectory needs depth with axis = "camera"')
                footage[name] = _footage(path.parent, table, values)
        rate = None if file.fps is None else frame_rate(file.fps)
    trajectory = Trajectory.read(_beside(path.parent, file.trajectory)) if file.trajectory else None
    return Scene(path, cameras, footage, rate, trajectory=trajectory)


def _validate(document: dict[str, object]) -> _File:
    version = document.get("version", FORMAT_VERSION)
    if isinstance(version, str):
        raise DibrError(f"version must be a number without quotes, as in version = {FORMAT_VERSION}")
    if version != FORMAT_VERSION:
        raise DibrError(f"is in format version {version}, and this dibr-engine reads {FORMAT_VERSION}")
    try:
        return _File.model_validate(document)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the more useful to hear of.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise DibrError(f"{'.'.join(map(str, problem['loc']))}: {cause}") from None


def _beside(folder: Path, name: str) -> Path:
    return folder / name.replace("\\", "/")


def _footage(folder: Path, table: _Camera, values: _DepthValues | None) -> Footage:
    color, depth = (_beside(folder, name) if name else None for name in (table.color, table.depth))
    if depth is None:
        return Footage(color)
    if values is None:
        raise DibrError("has depth, but no depth_values says what it means")
    values.check()
    return Footage(color, depth, values.coding)
