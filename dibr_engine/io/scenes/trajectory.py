"""A rig's pose in each frame, in the rows of the TUM RGB-D benchmark: time, tx, ty, tz, qx, qy, qz, qw."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import Camera
from dibr_engine.errors import DibrError, about


@dataclass(frozen=True, eq=False)
class Trajectory:
    path: Path
    rig_from_world: Array  # (frames, 4, 4)

    @classmethod
    def read(cls, path: Path) -> "Trajectory":
        from scipy.spatial.transform import Rotation

        with about(path, ValueError):
            lines = (
                line.partition("#")[0].replace(",", " ").split() for line in path.read_text("utf-8-sig").splitlines()
            )
            rows = [line for line in lines if line]
            if {len(row) for row in rows} != {8}:
                raise DibrError("each row must hold 8 numbers: time, tx, ty, tz, qx, qy, qz, qw")
            table = np.array(rows, float)
            if not (np.isfinite(table).all() and np.allclose(np.linalg.norm(table[:, 4:], axis=1), 1, atol=0.02)):
                raise DibrError("the numbers must be finite, and the last four of each row a unit quaternion")
        poses = np.tile(np.eye(4), (len(table), 1, 1))
        poses[:, :3, :3], poses[:, :3, 3] = Rotation.from_quat(table[:, 4:]).as_matrix(), table[:, 1:4]
        return cls(path, np.linalg.inv(poses))

    def require_frames(self, count: int) -> None:
        if (poses := len(self.rig_from_world)) != count:
            raise DibrError(f"{self.path}: has {poses} poses for {count} frames, and needs one for each")

    def moved(self, camera: Camera, frame: int) -> Camera:
        """A camera of the rig, where it is in that frame."""
        return Camera(camera.intrinsics, camera.cam_from_world @ self.rig_from_world[frame], camera.size)
