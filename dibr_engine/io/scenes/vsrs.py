"""The configurations and camera files of MPEG's View Synthesis Reference Software."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat, NonNegativeInt, PositiveInt

from dibr_engine.camera import Camera, pose_of
from dibr_engine.errors import DibrError, about
from dibr_engine.io.raw_format import USUAL, RawFormat
from dibr_engine.io.scenes.depth_values import DepthValues
from dibr_engine.io.scenes.documents import (
    Table,
    camera_name,
    destination,
    is_number,
    locate,
    numbers,
    rows,
    text_of,
    validated,
)
from dibr_engine.io.scenes.facing import facing_its_depth
from dibr_engine.io.scenes.scene import NO_SIZE, Footage, Order, Recording, Scene, Size
from dibr_engine.lens import Lens

_NUMBERS = 23  # K, two distortion values, and R beside the camera's centre.
_DEPTH_FORMATS = [RawFormat(None, sampling, bits) for bits in (8, 16) for sampling in ("420", "400")]


def read_cameras(path: Path, size: Size | None) -> Scene:
    cameras: dict[str, Camera] = {}
    with about(path):
        for name, values in _records(text_of(path)):
            if len(values) != _NUMBERS and values[_NUMBERS:] != [0, 0, 0, 1]:
                cause = "is it truncated, or are there decimal commas?"
                raise DibrError(f"{name[:40]} has {len(values)} numbers, but a VSRS camera takes {_NUMBERS}; {cause}")
            with about(name):
                matrix, lens = np.reshape(values[11:_NUMBERS], (3, 4)), Lens(distortion=tuple(values[9:11]))
                pose = pose_of(matrix[:, :3], matrix[:, 3])
                # VSRS stops at the first of a name.
                cameras.setdefault(name, Camera(np.reshape(values[:9], (3, 3)), pose, size or NO_SIZE, lens))
        if not cameras:
            raise DibrError("is in none of the known formats of scenes and cameras")
    return Scene(path, "VSRS cameras", cameras, lacks=frozenset() if size else {"size"})


def _records(text: str) -> list[tuple[str, list[float]]]:
    """A name with no numbers under it is a title. Numbers above the first name are a table of depth ranges."""
    records: list[tuple[str, list[float]]] = [("", [])]
    for line, words in rows(text):
        if not is_number(words[0]) or (len(words) == 1 and len(records[-1][1]) >= _NUMBERS and records[-1][0]):
            records.append((camera_name(words[0]), []))
        else:
            records[-1][1].extend(numbers(line, words))
    return [(name, values) for name, values in records if name and values]


class _Side(Table):
    cameraname: str
    viewimagename: str
    depthmapname: str
    nearestdepthvalue: FiniteFloat
    farthestdepthvalue: float


class _Settings(Table):
    depthtype: Annotated[int, Field(ge=0, le=1)] = 1
    sourcewidth: PositiveInt
    sourceheight: PositiveInt
    startframe: NonNegativeInt = 0
    totalnumberofframes: PositiveInt | None = None
    cameraparameterfile: str
    virtualcameraname: str
    outputvirtualviewimagename: str | None = None


def is_configuration(text: str) -> bool:
    return bool(re.search(r"^\W*(CameraParameterFile|SourceWidth)\b", text, re.IGNORECASE | re.MULTILINE))


def read(path: Path) -> Scene:
    with about(path):
        lines = re.findall(
            r'^[ \t]*(\w+)(?:[ \t]*[=:;,]|[ \t])[ \t]*"?(.*?)"?[ \t;,]*(?:(?<!\S)#.*)?$', text_of(path), re.M
        )
        table = {key.lower(): value for key, value in lines}
        settings, sides = validated(_Settings, table), []
        for side in "left", "right":
            if own := {key.removeprefix(side): value for key, value in table.items() if key.startswith(side)}:
                with about(f"the {side} camera"):
                    sides.append(validated(_Side, own))
        size = settings.sourcewidth, settings.sourceheight
        rig = read_cameras(locate(settings.cameraparameterfile, path), size)
        footage = {_named(rig, side.cameraname): _footage(side, settings, path) for side in sides}
        target = _named(rig, settings.virtualcameraname)
    start, count, output = settings.startframe, settings.totalnumberofframes, settings.outputvirtualviewimagename
    order = Order([target], slice(start, count and start + count))
    order = replace(order, outputs={"color": {target: destination(output, path)}}) if output else order
    used = {*_Settings.model_fields, *(side + key for side in ("left", "right") for key in _Side.model_fields)}
    notes = not_applying("VSRS", [key for key, _ in lines if key.lower() not in used])
    scene = Scene(path, "VSRS", rig.cameras, footage, order=order, notes=notes, read_from=[rig.path])
    return facing_its_depth(scene)


def not_applying(program: str, keys: list[str]) -> list[str]:
    return [f"these settings of {program} do not apply: {', '.join(dict.fromkeys(keys))}"] * bool(keys)


def _named(rig: Scene, name: str) -> str:
    if found := rig.find(camera_name(name)):
        return found
    raise DibrError(f"names the camera {name}, which is not in {rig.path}")


def _footage(side: _Side, settings: _Settings, path: Path) -> Footage:
    near, far, size = side.nearestdepthvalue, side.farthestdepthvalue, (settings.sourcewidth, settings.sourceheight)
    # A range that changes sign passes through infinity, so it cannot be one of the world's Z.
    world = settings.depthtype and near * far > 0
    values = DepthValues(kind="inverse", near=near, far=far, axis="world" if world else "camera", levels="full")
    color, depth = (Recording(locate(name, path), RawFormat(size)) for name in (side.viewimagename, side.depthmapname))
    if color.path.is_file() and depth.path.is_file() and RawFormat.named(depth.path.stem).sampling is None:
        # VSRS is compiled for one format of depth, and nothing says which. It has as many frames as the colour.
        frames = color.path.stat().st_size / color.raw.over(RawFormat.named(color.path.stem)).over(USUAL).frame_bytes
        formats = (depth.raw.over(RawFormat.named(depth.path.stem)).over(each) for each in _DEPTH_FORMATS)
        fitting = (each for each in formats if each.frame_bytes * frames == depth.path.stat().st_size)
        depth = replace(depth, raw=next(fitting, depth.raw))
    return Footage(color, depth, values.checked())
