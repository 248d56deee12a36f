"""MPEG's pose traces: a row of X, Y, Z, Yaw, Pitch and Roll for each frame."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import Camera, pose_of
from dibr_engine.errors import DibrError, about
from dibr_engine.io.scenes.documents import counted, is_number, numbers, text_of
from dibr_engine.io.scenes.mpeg_cameras import OURS_FROM_MPEG, rotation_of
from dibr_engine.io.scenes.scene import NO_SIZE, Scene

_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")  # Not the errors of a spreadsheet.
_UNIT = re.compile(r"^pos(ition)?_?|(?<!\s)\s*[(\[].*|[_ ]?(deg(rees)?|rad(ians)?)$|[_ ]m$")
_COLUMNS = ["x", "y", "z", "yaw", "pitch", "roll"]


@dataclass(frozen=True, eq=False)
class PoseTrace:
    path: Path
    offsets: Array  # (frames, 3)
    rotations: Array  # (frames, 3, 3), from MPEG's world to our camera.

    @classmethod
    def read(cls, path: Path) -> "PoseTrace":
        with about(path):
            table = np.array(_table(text_of(path)))
            if not table.size:
                raise DibrError("has no rows of X, Y, Z, Yaw, Pitch and Roll")
        return cls(path, table[:, :3], rotation_of(table[:, 3:]))

    def camera(self, frame: int, base: Camera, *, mpeg_axes: bool) -> Camera:
        """In MPEG's world, the angles replace the base's. In any other, they and the offsets are in its frame."""
        trace_from_world = np.eye(3) if mpeg_axes else OURS_FROM_MPEG.T @ base.cam_from_world[:, :3]
        center = base.center + np.linalg.solve(trace_from_world, self.offsets[frame])
        return base.posed(self.rotations[frame] @ trace_from_world, center)

    def scene(self) -> Scene:
        with about(self.path):
            poses = map(pose_of, self.rotations, counted(self.offsets))
            cameras = {str(frame): Camera(np.eye(3), pose, NO_SIZE) for frame, pose in enumerate(poses)}
        return Scene(self.path, "pose trace", cameras, mpeg_axes=True, lacks={"size", "intrinsics"})


def _cells(line: str, semicolons: bool) -> list[str]:
    """Where semicolons or tabs part the cells, a comma is a decimal point."""
    line = _COMMENT.sub("", line).replace('"', "").strip()
    cells = re.split(r"[;\t]", line.replace(",", ".")) if semicolons else line.split("," if "," in line else None)
    cells = [cell.strip().lower() for cell in cells]
    return cells if any(cells) else []


def _table(text: str) -> list[Array]:
    """A header may put the columns in any order, and name others. Text above it or the first row is a title."""
    semicolons = bool(re.search(r"^([^;\t\n]+[;\t]){5}", text, re.MULTILINE)) and not re.search(r",\s*\t", text)
    table: list[Array] = []
    places, width = list(range(6)), 6
    for line, each in enumerate(text.splitlines(), 1):
        cells = _cells(each, semicolons)
        names = [_UNIT.sub("", cell) for cell in cells]
        if set(_COLUMNS) <= set(names):
            if re.search(r"rad(ians)?\b", " ".join(cells)):
                raise DibrError(f"line {line}: the angles must be in degrees")
            places, width = [names.index(name) for name in _COLUMNS], len(cells)
        elif not table and len(set(_COLUMNS) & set(names)) > 2:
            raise DibrError(f"line {line}: the header lacks {', '.join(sorted(set(_COLUMNS) - set(names)))}")
        elif not table and len(cells) >= 6 and not any(map(is_number, cells)) and len(re.findall(r"[,;\t]", each)) >= 5:
            raise DibrError(f"line {line}: the header must name X, Y, Z, Yaw, Pitch and Roll")
        elif cells and (table or sum(map(is_number, cells)) > 2):
            if len(cells) <= max(places) or any(cells[width:]):
                cause = "are there decimal commas, or other columns without a header?"
                raise DibrError(f"line {line} has {len(cells)} values, not {width}; {cause}")
            table.append(numbers(line, [cells[place] for place in places]))
    return table
