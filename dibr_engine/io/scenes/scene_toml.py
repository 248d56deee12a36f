"""The engine's own scene file, which docs/scenes.md describes."""

import tomllib
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Literal

from pydantic import ConfigDict, Field

from dibr_engine.camera import Camera
from dibr_engine.errors import DibrError, about
from dibr_engine.io.raw_format import given
from dibr_engine.io.reading import first_frame, frame_rate
from dibr_engine.io.scenes.depth_values import DepthValues
from dibr_engine.io.scenes.documents import Table, camera_name, counted, file_name, text_of, validated
from dibr_engine.io.scenes.facing import facing_its_depth
from dibr_engine.io.scenes.formats import read_foreign
from dibr_engine.io.scenes.scene import Footage, Recording, Scene
from dibr_engine.io.scenes.trajectory import Trajectory
from dibr_engine.io.scenes.tum import paired_by_time
from dibr_engine.lens import Lens, Model

FORMAT_VERSION = 1
_Row3 = tuple[float, float, float]
_Row4 = tuple[float, float, float, float]


class _Shared(Table):
    """What the file may say for all cameras."""

    model_config = ConfigDict(extra="forbid")

    size: tuple[int, int] | None = None
    color: str | None = None
    depth: str | None = None
    yuv: str | None = None
    depth_values: DepthValues | None = None


class _Camera(_Shared):
    intrinsics: tuple[_Row3, _Row3, _Row3] | None = None
    cam_from_world: tuple[_Row4, _Row4, _Row4] | None = None
    lens: Model | None = None
    distortion: tuple[float, ...] | None = None


class _File(_Shared):
    version: int = FORMAT_VERSION
    fps: float | str | None = None
    metric: bool = True
    axes: Literal["mpeg"] | None = None
    calibration: str | None = None
    trajectory: str | None = None
    cameras: dict[str, _Camera] = Field(default_factory=dict)


def read(path: Path) -> Scene:
    with about(path, ValueError, RecursionError):
        file = _validate(tomllib.loads(text_of(path, "strict")))
    with about(path):
        rig = read_foreign(_beside(path, file.calibration), file.size) if file.calibration else Scene(path, "", {})
        tables = {name: _Camera() for name in rig.cameras}
        tables |= {_known(rig, name): table for name, table in counted(file.cameras.items())}
        if not tables:
            raise DibrError("has neither [cameras.NAME] tables nor a calibration")
        cameras, footage = {}, {}
        for name, table in counted(tables.items()):
            with about(f"camera {name}"):
                footage[name] = _footage(path, file, name, table)
        first = next((files.color for files in footage.values() if files.color), None)
        for name, table in tables.items():
            with about(f"camera {name}"):
                cameras[name] = _camera(rig, name, table, file, footage[name].color or first)
        rate = rig.rate if file.fps is None else frame_rate(file.fps)
        poses = _beside(path, file.trajectory) if file.trajectory else None
    trajectory = Trajectory.read(poses) if poses else None
    mpeg_axes, read_from = bool(file.axes or rig.mpeg_axes), [rig.path, *rig.read_from]
    scene = Scene(path, "scene.toml", cameras, footage, rate, file.metric, trajectory, mpeg_axes)
    patterns = {"color": file.color, "depth": file.depth}
    unused = [text for key, text in patterns.items() if text and not any(getattr(f, key) for f in footage.values())]
    notes = [*rig.notes, *(f"no file fits {text}" for text in unused)]
    return paired_by_time(facing_its_depth(replace(scene, notes=notes, read_from=read_from)))


def _validate(document: dict[str, object]) -> _File:
    version = document.get("version", FORMAT_VERSION)
    if isinstance(version, str):
        raise DibrError(f"version must be a number without quotes, as in version = {FORMAT_VERSION}")
    if version != FORMAT_VERSION:
        raise DibrError(f"is in format version {version}, and this dibr-engine reads {FORMAT_VERSION}")
    return validated(_File, document)


def _beside(path: Path, name: str) -> Path:
    return path.parent / file_name(name)


def _known(rig: Scene, name: str) -> str:
    if not name or camera_name(name) != name:
        raise DibrError(f"camera {name}: a camera's name must not be empty or hold , : or @")
    return rig.find(name) or name


def _footage(path: Path, file: _File, name: str, table: _Camera) -> Footage:
    """The file's own names are patterns, which give a camera what exists."""
    recordings, values = [], table.depth_values or file.depth_values
    names = (table.color, file.color), (table.depth, file.depth)
    for (own, shared), raw in zip(names, given(table.yuv or file.yuv), strict=True):
        text = (own or shared or "").replace("{name}", name).replace("{stem}", str(PurePosixPath(name).with_suffix("")))
        recording = Recording(_beside(path, text), raw)
        recordings.append(recording if own or (shared and recording.exists) else None)
    if recordings[1] and values is None:
        raise DibrError("has depth, but no depth_values says what it means")
    if file.trajectory and values and values.axis == "world":
        raise DibrError('a rig with a trajectory needs depth with axis = "camera"')
    return Footage(recordings[0], recordings[1], values and values.checked())


def _camera(rig: Scene, name: str, table: _Camera, file: _File, color: Recording | None) -> Camera:
    """The table's keys replace what the calibration has. A size that neither states is that of `color`."""
    base, keys = rig.cameras.get(name), ("size", "intrinsics", "cam_from_world")
    known = {key: getattr(base, key) for key in keys if base and key not in rig.lacks}
    known = {key: getattr(table, key) or known.get(key) for key in keys}
    if file.size and not table.size and known["size"] not in (None, file.size):
        raise DibrError("is {}x{} in the calibration, which is not the size given".format(*known["size"] or ()))
    size = known["size"] or file.size or (color and first_frame(color.open()).color().size)
    lens = base.lens if base else Lens()
    lens = Lens(table.lens or lens.model, lens.distortion if table.distortion is None else table.distortion)
    if (
        size
        and known["cam_from_world"] is not None
        and lens.model == "equirectangular"
        and not (base or table.intrinsics)
    ):
        return Camera.equirectangular(known["cam_from_world"], size)
    if missing := [key for key, value in (known | {"size": size}).items() if value is None]:
        where = f", nor is it in {rig.path.name}" if file.calibration else ""
        raise DibrError(f"has no {missing[0]}{where}")
    return Camera(known["intrinsics"], known["cam_from_world"], size, lens)  # type: ignore[arg-type]
