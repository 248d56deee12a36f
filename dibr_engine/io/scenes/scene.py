"""What every scene reader returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from dibr_engine.camera import Camera
from dibr_engine.depth import DepthCoding
from dibr_engine.io.scenes.trajectory import Trajectory
from dibr_engine.view import Gray


@dataclass(frozen=True)
class Footage:
    """A camera's files. `coding` says what its depth means, given a frame of it: that depends on the bit depth."""

    color: Path | None
    depth: Path | None = None
    coding: Callable[[Gray], DepthCoding] = lambda gray: DepthCoding(bits=gray.bits)


@dataclass(frozen=True)
class Scene:
    """Cameras by name, in the rig's order. A camera needs no footage to be a target."""

    path: Path  # The file that describes the cameras, or else the folder.
    cameras: Mapping[str, Camera]
    footage: Mapping[str, Footage]
    rate: Fraction | None = None
    metric: bool = True  # False where disparity lacks the offset that would make it 1 / distance.
    trajectory: Trajectory | None = None  # Of the whole rig, if it moves in a known way.

    @property
    def sources(self) -> list[str]:
        """The cameras that have both colour and depth."""
        return [name for name, files in self.footage.items() if files.color and files.depth]

    @property
    def files(self) -> list[Path]:
        footage = [path for files in self.footage.values() for path in (files.color, files.depth) if path]
        return [self.path, *footage, *([self.trajectory.path] if self.trajectory else [])]

    def at(self, frame: int, camera: Camera) -> Camera:
        """A camera that is fixed to the rig, where it is in that frame."""
        return self.trajectory.moved(camera, frame) if self.trajectory else camera
