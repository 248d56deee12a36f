"""The TUM RGB-D layout: lists of pictures and poses, each with timestamps of its own."""

import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import Camera, intrinsics_of
from dibr_engine.errors import DibrError, about
from dibr_engine.io.scenes.depth_values import DepthValues
from dibr_engine.io.scenes.documents import children, file_name, is_number, numbers, rows, text_of
from dibr_engine.io.scenes.scene import Footage, Recording, Scene
from dibr_engine.io.scenes.trajectory import Trajectory

NAME = "camera"
LISTS = ("rgb.txt", "depth.txt", "groundtruth.txt")
# fx, fy, cx and cy of each Kinect, as the benchmark publishes them, and the values of its driver.
_INTRINSICS = {
    "1": (517.3, 516.5, 318.6, 255.3),
    "2": (520.9, 521.0, 325.1, 249.7),
    "3": (535.4, 539.2, 320.1, 247.6),
    None: (525.0, 525.0, 319.5, 239.5),
}
_UNITS_PER_METRE, _RATE, _SIZE = 5000, Fraction(30), (640, 480)
_TOGETHER, _POSED = 0.02, 0.05  # Seconds: the most from a frame to its depth, and to a measured pose.


def recognizes(folder: Path) -> bool:
    return set(LISTS[:2]) <= children(folder).keys()


def read(folder: Path) -> Scene:
    if not recognizes(folder):
        raise DibrError(f"{folder}: a TUM folder needs both rgb.txt and depth.txt")
    color, depth, poses = (children(folder).get(name) for name in LISTS)
    assert color and depth
    with about(color):
        kinect = re.search(r"(?:freiburg|\bfr)([123])", f"{text_of(color)[:1000]} {folder.resolve().name}".lower())
    camera = Camera(intrinsics_of(*_INTRINSICS[kinect[1] if kinect else None]), np.eye(3, 4), _SIZE)
    footage = Footage(Recording(color), Recording(depth), DepthValues(kind="metric", scale=_UNITS_PER_METRE))
    notes = ["nothing names its Kinect, so the focal length is taken to be 525 pixels"] * (not kinect)
    trajectory = Trajectory.read(poses) if poses else None
    return paired_by_time(
        Scene(folder, "TUM RGB-D", {NAME: camera}, {NAME: footage}, _RATE, True, trajectory, notes=notes)
    )


def paired_by_time(scene: Scene) -> Scene:
    """Where recordings are lists, the frames are those of the first that exist, and have the others and a pose."""
    recordings = [each for files in scene.footage.values() for each in (files.color, files.depth) if each]
    lists = {each: _listed(each.path) for each in recordings if each.path.suffix.lower() == ".txt"}
    if not lists:
        return scene
    if len(lists) < len(set(recordings)):
        raise DibrError(f"{scene.path}: either all colour and depth are lists with timestamps, or none")
    times = lists[recordings[0]][0]
    nearest = {each: _nearest(stamps, times) for each, (stamps, _) in lists.items()}
    kept = np.all([np.abs(lists[each][0][nearest[each]] - times) <= _TOGETHER for each in lists], axis=0)
    if trajectory := scene.trajectory:
        measured = np.sort(trajectory.table[:, 0])
        kept &= np.abs(measured[_nearest(measured, times)] - times) <= _POSED
        trajectory = trajectory.at(times[kept])
    if not kept.any():
        raise DibrError(f"{scene.path}: no colour has depth and a pose at its time; the timestamps must be seconds")

    def paired(each: Recording | None) -> Recording | None:
        return each and replace(each, names=tuple(lists[each][1][i] for i in nearest[each][kept]))

    footage = {name: replace(f, color=paired(f.color), depth=paired(f.depth)) for name, f in scene.footage.items()}
    dropped = f"{np.sum(~kept)} of its {len(kept)} colour frames have no depth or pose at their time, and are left out"
    return replace(scene, footage=footage, trajectory=trajectory, notes=[*scene.notes, *[dropped] * (not kept.all())])


def _listed(path: Path) -> tuple[Array, list[str]]:
    """The times and the names of the pictures that exist, or if none does of them all, in order."""
    with about(path):
        listed = [(line, words) for line, words in rows(text_of(path)) if is_number(words[0])]
        if not listed or (wrong := [line for line, words in listed if len(words) < 2 or is_number(words[1])]):
            raise DibrError(f"line {wrong[0] if listed else 1} is not a time and a file's name")
        pairs = sorted((numbers(line, words[:1])[0], file_name(" ".join(words[1:]))) for line, words in listed)
        pairs = [pair for pair in pairs if (path.parent / pair[1]).is_file()] or pairs
    return np.array([time for time, _ in pairs]), [name for _, name in pairs]


def _nearest(stamps: Array, times: Array) -> Array:
    return np.searchsorted((stamps[1:] + stamps[:-1]) / 2, times)
