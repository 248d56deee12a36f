"""A scene in our own conventions, as plain data and as a scene.toml."""

import json
import math
import os
from pathlib import Path
from typing import Any

from dibr_engine.io.raw_format import USUAL, RawFormat
from dibr_engine.io.scenes.scene import Footage, Scene
from dibr_engine.io.scenes.scene_toml import FORMAT_VERSION


def camera_table(scene: Scene, name: str) -> dict[str, Any]:
    """None stands for what its file does not state."""
    camera = scene.cameras[name]
    matrices = {"intrinsics": (camera.intrinsics + 0).tolist(), "cam_from_world": (camera.cam_from_world + 0).tolist()}
    table = {"size": list(camera.size), **matrices, "lens": camera.lens.model, "distortion": [*camera.lens.distortion]}
    return table | dict.fromkeys(scene.lacks)


def scene_text(scene: Scene, folder: Path) -> str:
    """The scene.toml that means the same in `folder`."""
    top = {
        "version": FORMAT_VERSION,
        "fps": scene.rate and str(scene.rate),
        "metric": None if scene.metric else False,
        "axes": "mpeg" if scene.mpeg_axes else None,
        "trajectory": scene.trajectory and _relative(scene.trajectory.path, folder),
    }
    tables = [_lines(top)]
    for name in scene.cameras:
        table = camera_table(scene, name) | _footage_table(scene.footage.get(name, Footage()), folder)
        usual = {key: None for key, value in (("lens", "perspective"), ("distortion", [])) if table[key] == value}
        tables.append(f"[cameras.{_value(name)}]\n{_lines(table | usual)}")
    return "\n".join(tables)


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()


def _footage_table(files: Footage, folder: Path) -> dict[str, Any]:
    recordings = {"color": files.color, "depth": files.depth}
    table: dict[str, Any] = {key: _relative(each.path, folder) for key, each in recordings.items() if each}
    if any(name.lower().endswith(".yuv") for name in table.values()):
        forms = [
            each.raw.over(RawFormat.named(each.path.stem)).over(USUAL) if each else USUAL
            for each in recordings.values()
        ]
        table["yuv"] = ",".join(str(RawFormat(None, each.sampling, each.bits)) for each in forms)
    return table | {
        "depth_values": files.values.model_dump(exclude_defaults=True) if files.depth and files.values else None
    }


def _lines(table: dict[str, Any]) -> str:
    return "".join(f"{key} = {_value(value)}\n" for key, value in table.items() if value is not None)


def _value(value: Any) -> str:
    """TOML spells the rest as JSON does."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_lines(value).splitlines())} }}"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
