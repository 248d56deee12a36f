"""Middlebury's rectified scenes: rows of evenly spaced views from 2003 to 2006, and calibrated pairs from 2014 on."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import FiniteFloat, PositiveFloat

from dibr_engine.camera import Camera, pose_of
from dibr_engine.errors import DibrError, about
from dibr_engine.io.pictures import read_color
from dibr_engine.io.scenes.depth_values import DepthValues
from dibr_engine.io.scenes.documents import Table, children, numbers, text_of, validated
from dibr_engine.io.scenes.scene import Footage, Recording, Scene


class _Series(NamedTuple):
    prefix: str
    views: int
    left: int  # The views that have disparity are this and the fourth after it.
    widths: tuple[int, int]  # Of the full-size scenes. The smaller ones have the same grey values.
    reductions: tuple[int, ...]


_SERIES = _Series("view", 7, 1, (1230, 1400), (1, 2, 3)), _Series("im", 9, 2, (1800, 1800), (1, 2, 4))


def _file(folder: Path, *names: str) -> Recording | None:
    files = children(folder)
    places = (name + ending for name in names for ending in (".png", ".ppm", ".pgm", ".pfm"))
    return next((Recording(files[place]) for place in places if place in files), None)


def _first(folder: Path, series: _Series) -> Recording | None:
    """im0 and im1 alone are a later pair."""
    return _file(folder, *(f"{series.prefix}{n}" for n in range(series.left, series.views)))


def recognizes(folder: Path) -> bool:
    return any(_first(folder, series) for series in _SERIES)


def read(folder: Path, disparity_scale: float | None) -> Scene:
    """Inverse depth is the disparity between the two views that have it, in pixels."""
    series, first = next((series, first) for series in _SERIES if (first := _first(folder, series)))
    size, scale = read_color(first.path).size, disparity_scale
    if scale is None:
        scale = next((n for n in series.reductions if series.widths[0] <= size[0] * n <= series.widths[1]), None)
    if scale is None:
        advice = "give the grey value of one pixel with --disparity-scale"
        raise DibrError(f"{first.path}: Middlebury has no scenes {size[0]} wide; {advice}")
    if not 0 < scale < math.inf:
        raise DibrError(f"the disparity scale must be a positive number, not {scale}")
    names, values = (
        [f"{series.prefix}{n}" for n in range(series.views)],
        DepthValues(kind="inverse", scale=scale, invalid=0).checked(),
    )
    cameras = {name: Camera.frontal(size, x=(n - series.left) / 4) for n, name in enumerate(names)}
    footage = {name: Footage(_file(folder, name), _file(folder, f"disp{n}"), values) for n, name in enumerate(names)}
    return Scene(folder, "Middlebury", cameras, footage, metric=False)


class _Calibration(Table):
    cam0: str
    cam1: str
    doffs: FiniteFloat
    baseline: PositiveFloat
    width: int
    height: int


def is_calibration(text: str) -> bool:
    return bool(re.search(r"^[^\w\n]*cam0\s*=", text, re.IGNORECASE | re.MULTILINE))


def read_pair(path: Path) -> Scene:
    """From calib.txt. Distances are in millimetres."""
    with about(path):
        lines = re.findall(r"^[^\w\n]*(\w+)[ \t]*=(.*)", text_of(path), re.MULTILINE)
        table = {key.lower(): value.strip(" \t;") for key, value in lines}
        file, cameras, footage = validated(_Calibration, table), {}, {}
        for n, text in enumerate((file.cam0, file.cam1)):
            with about(f"cam{n}"):
                if len(words := re.findall(r"[^\s\[\],;]+", text)) != 9:
                    raise DibrError(f"has {len(words)} numbers, not 9")
                intrinsics, pose = numbers(n + 1, words).reshape(3, 3), pose_of(np.eye(3), (n * file.baseline, 0, 0))
                cameras[f"im{n}"] = Camera(intrinsics, pose, (file.width, file.height))
            law = {"kind": "inverse", "scale": intrinsics[0, 0] * file.baseline, "offset": file.doffs}
            color, depth = _file(path.parent, f"im{n}"), _file(path.parent, f"disp{n}", f"disp{n}gt")
            footage[f"im{n}"] = Footage(color, depth, validated(DepthValues, law).checked())
    return Scene(path, "Middlebury", cameras, footage)
