"""The configurations of MPEG's Reference View Synthesizer."""

import json
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveInt

from dibr_engine.errors import DibrError, about
from dibr_engine.io.scenes.documents import (
    Table,
    camera_name,
    destination,
    locate,
    locate_apart,
    read_json,
    text_of,
    validated,
)
from dibr_engine.io.scenes.mpeg_cameras import Entry, entries
from dibr_engine.io.scenes.scene import Order, Scene
from dibr_engine.io.scenes.vsrs import not_applying
from dibr_engine.io.writing import Content

_Names = Annotated[list[str], Field(min_length=1)]
_OUTPUTS: dict[Content, str] = {
    "color": "outputfiles",
    "holes": "outputmasks",
    "depth": "depthoutputfiles",
    "unfilled color": "maskedoutputfiles",
    "unfilled depth": "maskeddepthoutputfiles",
}


class _Settings(Table):
    version: str = ""
    inputcameraparameterfile: str
    virtualcameraparameterfile: str
    inputcameranames: _Names
    virtualcameranames: _Names
    inputoverrides: dict[str, Any] = Field(default_factory=dict)
    virtualoverrides: dict[str, Any] = Field(default_factory=dict)
    viewimagenames: list[str]
    depthmapnames: list[str]
    outputfiles: list[str] = Field(default_factory=list)
    outputmasks: list[str] = Field(default_factory=list)
    depthoutputfiles: list[str] = Field(default_factory=list)
    maskedoutputfiles: list[str] = Field(default_factory=list)
    maskeddepthoutputfiles: list[str] = Field(default_factory=list)
    startframe: NonNegativeInt = 0
    numberofframes: PositiveInt = 1
    numberofoutputframes: PositiveInt | None = None
    virtualposetracename: str | None = None


def read(path: Path, document: dict[str, Any]) -> Scene:
    with about(path):
        settings = validated(_Settings, document)
        names, colors, depths = settings.inputcameranames, settings.viewimagenames, settings.depthmapnames
        if not len(set(names)) == len(colors) == len(depths):
            raise DibrError(f"names {len(set(names))} input cameras, {len(colors)} pictures and {len(depths)} depths")
        files = [
            locate(name, path) for name in (settings.inputcameraparameterfile, settings.virtualcameraparameterfile)
        ]
        inputs, rate = _cameras(files[0], settings.inputoverrides, names)
        virtual, _ = _cameras(files[1], settings.virtualoverrides, settings.virtualcameranames)
        places = locate_apart([*colors, *depths], path)
        footage = {
            name: inputs[name].footage(places[color], places[depth])
            for name, color, depth in zip(map(camera_name, names), colors, depths, strict=True)
        }
        # Two files may give one name to different cameras.
        renamed = {name: name + "-virtual" * (name in footage and inputs[name] != virtual[name]) for name in virtual}
        virtual = {renamed[name]: entry for name, entry in virtual.items()}
        targets = [renamed[camera_name(name)] for name in settings.virtualcameranames]
        footage |= {name: virtual[name].footage(None, None) for name in targets if name not in footage}
        order = _order(settings, {name: virtual[name] for name in targets}, path)
    cameras = {name: entry.camera() for name, entry in (inputs | virtual).items()}
    notes = not_applying("RVS", [key for key in json.loads(text_of(path)) if key.lower() not in _Settings.model_fields])
    return Scene(path, "RVS", cameras, footage, rate, mpeg_axes=True, order=order, notes=notes, read_from=files)


def _cameras(path: Path, overrides: Mapping[str, Any], wanted: list[str]) -> tuple[dict[str, Entry], Fraction | None]:
    with about(path):
        found, rate = entries(read_json(path), overrides)
        if missing := [name for name in wanted if camera_name(name) not in found]:
            raise DibrError(f"has no camera {missing[0]}")
    return found, rate


def _order(settings: _Settings, targets: Mapping[str, Entry], path: Path) -> Order:
    outputs = {}
    for content, key in _OUTPUTS.items():
        if len(names := getattr(settings, key)) not in (0, len(targets)):
            raise DibrError(f"names {len(targets)} virtual cameras and {len(names)} {key}")
        if names:
            outputs[content] = {target: destination(name, path) for target, name in zip(targets, names, strict=True)}
    start, trace = settings.startframe, settings.virtualposetracename
    return Order(
        list(targets),
        slice(start, start + settings.numberofframes),
        settings.numberofoutputframes or settings.numberofframes,
        locate(trace, path) if trace else None,
        outputs,
        {name: entry.formats for name, entry in targets.items()},
    )
