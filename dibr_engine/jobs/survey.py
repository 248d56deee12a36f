"""What was understood of a scene: in words, as data, as a drawing, or as a scene file."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2

from dibr_engine.errors import DibrError, about
from dibr_engine.film.sampling import spread
from dibr_engine.io.raw_video import RawClip
from dibr_engine.io.scenes import as_scene
from dibr_engine.io.scenes.export import camera_table, scene_text
from dibr_engine.io.scenes.scene import Recording, Scene, Size
from dibr_engine.io.staging import Staging
from dibr_engine.jobs.job import Name
from dibr_engine.reports.rig_drawing import rig_drawing

_log = logging.getLogger(__name__)
_MOST_POSES = 60


def scene_lines(scene: Scene) -> dict[str, str]:
    order, count = scene.order, len(scene.cameras)
    lines = {
        "Scene": f"{scene.path}: {scene.kind}, {count} camera{'s' * (count != 1)}",
        "Not stated": ", ".join(sorted(scene.lacks)),
        "Moves": scene.trajectory and f"by {len(scene.trajectory.table)} poses from {scene.trajectory.path}",
        "Renders": ", ".join(order.targets) + f" along {order.trace}" * bool(order.trace),
        "Frames": order.frames and f"{order.frames.start}:{order.frames.stop or ''}",
        "Writes": ", ".join(str(path) for names in order.outputs.values() for path in names.values()),
        "Notes": "; ".join(scene.notes),
    }
    for name, camera in scene.cameras.items():
        k, files = camera.intrinsics, scene.footage.get(name)
        facts = {
            "size": "{}x{}".format(*camera.size),
            "intrinsics": f"focal {k[0, 0]:.6g}, centre ({k[0, 2]:.6g}, {k[1, 2]:.6g})",
            "lens": camera.lens.model * (camera.lens.model != "perspective"),
            "distortion": "distortion" + "".join(f" {term:.4g}" for term in camera.lens.distortion),
            "cam_from_world": "at ({:.4g}, {:.4g}, {:.4g})".format(*camera.center.round(9) + 0),
        }
        unsaid = {*scene.lacks, *["distortion"] * (not camera.lens.distortion)}
        lines[f"Camera {name}"] = ", ".join(text for key, text in facts.items() if text and key not in unsaid)
        if files and files.color:
            lines[f"Colour of {name}"] = _recording(files.color, camera.size)
        if files and files.depth:
            lines[f"Depth of {name}"] = f"{_recording(files.depth, camera.size)}; {files.values}"
    return {topic: text for topic, text in lines.items() if text}


def _recording(recording: Recording, size: Size) -> str:
    """What is wrong with one file does not keep the rest from being shown."""
    try:
        clip = recording.open(size)
        count = clip.count()
    except DibrError as error:
        return str(error)
    return f"{clip.path}: {count} frame{'s' * (count != 1)}" + (
        f" of {clip.format}" if isinstance(clip, RawClip) else ""
    )


def scene_data(scene: Scene | Name) -> dict[str, Any]:
    """For JSON: the `cameras`, each with its `name`, `size`, `intrinsics`, `cam_from_world`, `lens` and files."""
    scene, cameras = as_scene(scene), []
    for name in scene.cameras:
        files = scene.footage.get(name)
        recordings = {"color": files and files.color, "depth": files and files.depth}
        paths = {key: str(each.path) if each else None for key, each in recordings.items()}
        cameras.append({"name": name, **camera_table(scene, name), **paths})
    return {"path": str(scene.path), "format": scene.kind, "notes": list(scene.notes), "cameras": cameras}


def draw_rig(scene: Scene | Name, output: Name, *, overwrite: bool = False) -> None:
    """Write a PNG of the cameras from above and from behind."""
    opened = as_scene(scene)
    if "cam_from_world" in opened.lacks:
        raise DibrError(f"{opened.path}: has no poses to draw")
    cameras, sources = dict(opened.cameras), set(opened.sources)
    if opened.trajectory:
        frames = spread(range(len(opened.trajectory.table)), _MOST_POSES)
        cameras = {f"{name} {n}": opened.at(n, camera) for name, camera in cameras.items() for n in frames}
        sources = {f"{name} {n}" for name in sources for n in frames}
    drawing = rig_drawing(cameras, sources)
    _write(opened, Path(output), ".png", lambda: cv2.imencode(".png", drawing[..., ::-1])[1].tobytes(), overwrite)


def write_scene(scene: Scene | Name, output: Name, *, overwrite: bool = False) -> None:
    """Write the scene.toml that has the same cameras and footage."""
    opened, path = as_scene(scene), Path(output)
    _write(opened, path, ".toml", lambda: scene_text(opened, path.parent).encode(errors="replace"), overwrite)
    if opened.lacks:
        _log.warning("%s: add each camera's %s, which %s lacks", path, " and ".join(sorted(opened.lacks)), opened.path)


def _write(scene: Scene, path: Path, ending: str, content: Callable[[], bytes], overwrite: bool) -> None:
    if path.suffix.lower() != ending:
        raise DibrError(f"{path}: end the name in {ending}")
    with Staging([file for file in scene.files if not file.is_dir()], range(1), overwrite=overwrite) as staging:
        staged = staging.claim(path)
        with about(path):
            staged.write_bytes(content())
