"""A rig's pose in each frame, in the rows of the TUM RGB-D benchmark: time, tx, ty, tz, qx, qy, qz, qw."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import Camera
from dibr_engine.errors import DibrError, about
from dibr_engine.io.scenes.documents import is_number, numbers, rows, text_of


def rotations_of(quaternions: Array) -> Array:
    """(..., 4), with w last."""
    from scipy.spatial.transform import Rotation

    if not np.allclose(np.hypot.reduce(quaternions, axis=-1), 1, atol=0.02):
        raise DibrError("a rotation must be a unit quaternion")
    return Rotation.from_quat(quaternions).as_matrix()


@dataclass(frozen=True, eq=False)
class Trajectory:
    path: Path
    table: Array  # (frames, 8)

    @classmethod
    def read(cls, path: Path) -> "Trajectory":
        with about(path):
            table = [numbers(line, words) for line, words in rows(text_of(path)) if any(map(is_number, words[1:3]))]
            if {len(row) for row in table} != {8}:
                raise DibrError("each row must hold 8 numbers: time, tx, ty, tz, qx, qy, qz, qw")
            rotations_of(np.array(table)[:, 4:])
        return cls(path, np.array(table))

    def at(self, times: Array) -> "Trajectory":
        """Its poses at other `times`, each between the two around it."""
        table = self.table[np.argsort(self.table[:, 0], kind="stable")]
        flips = np.cumprod(np.where((table[1:, 4:] * table[:-1, 4:]).sum(axis=1) < 0, -1, 1))
        table[1:, 4:] *= flips[:, None]  # q and -q are one rotation.
        found = np.column_stack([np.interp(times, table[:, 0], column) for column in table.T])
        found[:, 4:] /= np.linalg.norm(found[:, 4:], axis=1, keepdims=True)
        return replace(self, table=found)

    def require_frames(self, count: int) -> None:
        if (poses := len(self.table)) != count:
            raise DibrError(f"{self.path}: has {poses} poses for {count} frames, and needs one for each")

    def moved(self, camera: Camera, frame: int) -> Camera:
        """A camera of the rig, where it is in that frame."""
        world_from_rig = np.eye(4)
        world_from_rig[:3] = np.column_stack([rotations_of(self.table[frame, 4:]), self.table[frame, 1:4]])
        return replace(camera, cam_from_world=camera.cam_from_world @ np.linalg.inv(world_from_rig))
