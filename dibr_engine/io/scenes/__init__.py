"""Calibrated cameras with their pictures, from each layout that they come in."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from dibr_engine.errors import DibrError
from dibr_engine.io.raw_format import RawFormat, given
from dibr_engine.io.scenes import scene_toml
from dibr_engine.io.scenes.formats import read_foreign
from dibr_engine.io.scenes.scene import Recording, Scene


def open_scene(
    path: str | PathLike[str],
    *,
    near: float | None = None,
    far: float | None = None,
    disparity_scale: float | None = None,
    yuv: str | None = None,
) -> Scene:
    """Open a ``scene.toml``, a data set's folder, a VSRS or RVS configuration, or a bare file of cameras.

    `near` and `far` are the depths of the values 255 and 0 in an MSR folder, needed unless it is Ballet or
    Breakdancers. `disparity_scale` is a Middlebury folder's grey value for one pixel, needed if it was resized or cut.
    `yuv` is a size and the formats of raw colour and depth, as in ``"1024x768,yuv420p10le,gray16le"``, or a part of
    that. The size is also that of cameras whose file states none.
    """
    path, (color, depth) = Path(path), given(yuv)
    if (path / "scene.toml").is_file():
        path /= "scene.toml"
    if path.suffix.lower() == ".toml" and path.is_file():
        scene = scene_toml.read(path)
    else:
        scene = read_foreign(path, color.size, near, far, disparity_scale)
    if (near is not None or far is not None) and scene.kind != "MSR":
        raise DibrError(f"{path}: --near and --far are only for MSR folders")
    if disparity_scale is not None and (scene.kind != "Middlebury" or scene.metric):
        raise DibrError(f"{path}: --disparity-scale is only for Middlebury folders up to 2006")
    footage = {n: replace(f, color=_as(f.color, color), depth=_as(f.depth, depth)) for n, f in scene.footage.items()}
    return replace(scene, footage=footage)


def as_scene(scene: Scene | str | PathLike[str]) -> Scene:
    return scene if isinstance(scene, Scene) else open_scene(scene)


def _as(recording: Recording | None, raw: RawFormat) -> Recording | None:
    return recording and replace(recording, raw=raw.over(recording.raw))
