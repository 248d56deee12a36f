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
from dibr_engine.io.raw_video import roughness
from dibr_engine.io.scenes.depth_values import DepthValues
from dibr_engine.io.scenes.documents import (
    Table,
    camera_name,
    counted,
    destination,
    is_number,
    locate,
    locate_apart,
    numbers,
    rows,
    text_of,
    validated,
)
from dibr_engine.io.scenes.facing import facing_its_depth
from dibr_engine.io.scenes.scene import NO_SIZE, Footage, Order, Recording, Scene, Size
from dibr_engine.lens import Lens

_NUMBERS = 23  # K, two distortion values, and R beside the camera's centre.
_COMMENT = re.compile(r"(?<!\S)#.*")
_SETTING = re.compile(r"^[ \t]*(\w+)(?:[ \t]*[=:;,]|[ \t])[ \t]*(.*)", re.MULTILINE)
_LIKE_COUNT = 1  # A format with the colour's number of frames may look rougher by this share.
_DEPTH_FORMATS = [RawFormat(None, sampling, bits) for bits in (8, 16) for sampling in ("420", "400")]


def read_cameras(path: Path, size: Size | None) -> Scene:
    cameras: dict[str, Camera] = {}
    with about(path):
        for name, values in counted(_records(text_of(path))):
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
        name, values = records[-1]
        if len(words) > 3 and not is_number(words[0]) and all(map(is_number, words[1:])):
            records.append((camera_name(words[0]), numbers(line, words[1:]).tolist()))
        elif not is_number(words[0]) or (len(words) == 1 and (len(values) >= _NUMBERS or not (name and values))):
            records.append((camera_name(" ".join(words)), []))
        else:
            values.extend(numbers(line, words))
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
    return bool(re.search(r"^[^\w\n]*(CameraParameterFile|SourceWidth)\b", text, re.IGNORECASE | re.MULTILINE))


def read(path: Path) -> Scene:
    with about(path):
        lines = _SETTING.findall(_COMMENT.sub("", text_of(path)))
        table = {key.lower(): value.rstrip(" \t;,").strip('"') for key, value in lines}
        settings, sides = validated(_Settings, table), []
        for side in "left", "right":
            if own := {key.removeprefix(side): value for key, value in table.items() if key.startswith(side)}:
                with about(f"the {side} camera"):
                    sides.append(validated(_Side, own))
        size = settings.sourcewidth, settings.sourceheight
        rig = read_cameras(locate(settings.cameraparameterfile, path), size)
        places = locate_apart([name for side in sides for name in (side.viewimagename, side.depthmapname)], path)
        footage = {_named(rig, side.cameraname): _footage(side, settings, places) for side in sides}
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


def _footage(side: _Side, settings: _Settings, places: dict[str, Path]) -> Footage:
    near, far, size = side.nearestdepthvalue, side.farthestdepthvalue, (settings.sourcewidth, settings.sourceheight)
    # A range that changes sign passes through infinity, so it cannot be one of the world's Z.
    world = settings.depthtype and near * far > 0
    values = DepthValues(kind="inverse", near=near, far=far, axis="world" if world else "camera", levels="full")
    color, depth = (Recording(places[name], RawFormat(size)) for name in (side.viewimagename, side.depthmapname))
    return Footage(color, replace(depth, raw=_depth_format(color, depth)), values.checked())


def _depth_format(color: Recording, depth: Recording) -> RawFormat:
    """VSRS is compiled for one, and nothing says which. It looks smooth, and mostly gives as many frames as colour."""
    if not (color.path.is_file() and depth.path.is_file() and depth.path.suffix.lower() == ".yuv"):
        return depth.raw
    ours, theirs = (each.raw.over(RawFormat.named(each.path.stem)) for each in (depth, color))
    length, frames = depth.path.stat().st_size, color.path.stat().st_size / theirs.over(USUAL).frame_bytes
    whole = (ours.over(each) for each in _DEPTH_FORMATS if length and not length % ours.over(each).frame_bytes)
    costs = {
        each: roughness(depth.path, each) / (1 + _LIKE_COUNT * (each.frame_bytes * frames == length)) for each in whole
    }
    return min(costs, key=costs.__getitem__, default=depth.raw)
