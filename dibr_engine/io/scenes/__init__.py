"""Calibrated cameras with their pictures, from each layout that they come in."""

from os import PathLike
from pathlib import Path

from dibr_engine.errors import DibrError
from dibr_engine.io.scenes import middlebury, msr, scene_toml
from dibr_engine.io.scenes.scene import Scene


def open_scene(
    path: str | PathLike[str],
    *,
    near: float | None = None,
    far: float | None = None,
    disparity_scale: float | None = None,
) -> Scene:
    """Open a ``scene.toml``, a folder that holds one, or an MSR 3D Video or Middlebury 2005/2006 folder.

    `near` and `far` are the depths of the values 255 and 0 in an MSR folder, needed unless it is Ballet or
    Breakdancers. `disparity_scale` is a Middlebury folder's grey value for one pixel, needed if it was resized or cut.
    """
    path = Path(path)
    if not path.exists():
        raise DibrError(f"{path}: no such file or folder")
    if (path / "scene.toml").is_file():
        path /= "scene.toml"
    is_msr = path.is_dir() and msr.recognizes(path)
    is_middlebury = path.is_dir() and not is_msr and middlebury.recognizes(path)
    if (near is not None or far is not None) and not is_msr:
        raise DibrError(f"{path}: --near and --far are only for MSR folders")
    if disparity_scale is not None and not is_middlebury:
        raise DibrError(f"{path}: --disparity-scale is only for Middlebury folders")
    if is_msr:
        return msr.read(path, near, far)
    if is_middlebury:
        return middlebury.read(path, disparity_scale)
    if path.is_file() and path.suffix.lower() == ".toml":
        return scene_toml.read(path)
    raise DibrError(
        f"{path}: not a scene; expected a scene.toml, an MSR folder (calibParams-*.txt) or a Middlebury one (view1.png)"
    )
