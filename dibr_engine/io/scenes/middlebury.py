"""Middlebury 2005 and 2006: seven rectified, evenly spaced views, with disparity for view1 and view5."""

import math
from pathlib import Path

from dibr_engine.camera import Camera
from dibr_engine.depth import DepthCoding
from dibr_engine.errors import DibrError
from dibr_engine.io.pictures import read_color
from dibr_engine.io.scenes.scene import Footage, Scene

_VIEWS = range(7)
# The full-size scenes are this wide. They also come at a half and a third of it, with the same grey values.
_NARROWEST, _WIDEST = 1230, 1400


def _files(folder: Path) -> dict[str, Path]:
    return {path.name.lower(): path for path in folder.iterdir()}


def recognizes(folder: Path) -> bool:
    return not _files(folder).keys().isdisjoint(f"view{n}.png" for n in _VIEWS)


def read(folder: Path, disparity_scale: float | None) -> Scene:
    """Inverse depth is the disparity between view1 and view5, in pixels."""
    files = _files(folder)
    first = next(files[name] for n in (1, 5, *_VIEWS) if (name := f"view{n}.png") in files)
    size = read_color(first).size
    scale = disparity_scale
    if scale is None:
        scale = next((n for n in (1, 2, 3) if _NARROWEST <= size[0] * n <= _WIDEST), None)
    if scale is None:
        raise DibrError(
            f"{first}: Middlebury has no scenes {size[0]} wide; give the grey value of one pixel with --disparity-scale"
        )
    if not 0 < scale < math.inf:
        raise DibrError(f"the disparity scale must be a positive number, not {scale}")
    cameras = {f"view{n}": Camera.frontal(size, x=(n - 1) / 4) for n in _VIEWS}
    footage = {
        f"view{n}": Footage(
            files.get(f"view{n}.png"),
            files.get(f"disp{n}.png"),
            lambda gray: DepthCoding(1 / scale, invalid=0, bits=gray.bits),
        )
        for n in _VIEWS
    }
    return Scene(folder, cameras, footage, metric=False)
