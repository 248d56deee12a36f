"""What every scene reader returns."""

import logging
import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Literal

from dibr_engine.camera import Camera
from dibr_engine.depth import DepthCoding
from dibr_engine.devices import Place, on_the_host
from dibr_engine.errors import about
from dibr_engine.io.altered import Later
from dibr_engine.io.chroma import usual_matrix
from dibr_engine.io.clip import Clip, Stored, sized_color, stretch
from dibr_engine.io.names import Pattern
from dibr_engine.io.pictures import PictureClip
from dibr_engine.io.raw_format import UNKNOWN, RawFormat
from dibr_engine.io.raw_video import RawClip
from dibr_engine.io.reading import first_frame, open_clip
from dibr_engine.io.scenes.depth_values import DepthValues
from dibr_engine.io.scenes.trajectory import Trajectory
from dibr_engine.io.writing import Content
from dibr_engine.view import Gray, Picture, View

_log = logging.getLogger(__name__)
Size = tuple[int, int]
NO_SIZE = (1, 1)  # Stands in where a camera file states none.


@dataclass(frozen=True)
class Recording:
    """Colour or depth. With `names`, the path is that of a list, and these are the pictures beside it that are used."""

    path: Path
    raw: RawFormat = UNKNOWN
    names: tuple[str, ...] | None = None

    def open(self, size: Size | None = None) -> Clip:
        """`size` is the camera's."""
        return open_clip(self.path, self.raw, size) if self.names is None else PictureClip(self.path, self.names)

    @property
    def exists(self) -> bool:
        return self.path.exists() or bool((pattern := Pattern.parse(self.path)) and pattern.existing())

    @property
    def files(self) -> list[Path]:
        return [self.path, *{(self.path.parent / name).parent for name in self.names or ()}]


@dataclass(frozen=True)
class Footage:
    color: Recording | None = None
    depth: Recording | None = None
    values: DepthValues | None = None  # What its depth means.

    def coding(self, gray: Gray) -> DepthCoding:
        assert self.values
        return self.values.coding(gray)


@dataclass(frozen=True)
class Order:
    """What another renderer's configuration asks for. `length` may exceed the frames, which then play to and fro."""

    targets: Sequence[str] = ()
    frames: slice | None = None
    length: int | None = None
    trace: Path | None = None
    outputs: Mapping[Content, Mapping[str, Path]] = field(default_factory=dict)  # By target.
    formats: Mapping[str, tuple[RawFormat, RawFormat]] = field(default_factory=dict)  # Of a target's colour and depth.


@dataclass(frozen=True)
class Scene:
    """Cameras by name, in the rig's order. A camera needs no footage to be a target."""

    path: Path  # The file that describes the cameras, or else the folder.
    kind: str  # Whose format that is.
    cameras: Mapping[str, Camera]
    footage: Mapping[str, Footage] = field(default_factory=dict)
    rate: Fraction | None = None
    metric: bool = True  # False where disparity lacks the offset that would make it 1 / distance.
    trajectory: Trajectory | None = None  # Of the whole rig, if it moves in a known way.
    mpeg_axes: bool = False  # Whether the world's x is forward, y left and z up, which pose traces then follow.
    order: Order = Order()
    lacks: Set[Literal["size", "intrinsics", "cam_from_world"]] = frozenset()  # The cameras have stand-ins for these.
    notes: Sequence[str] = ()  # What was assumed, or does not apply.
    read_from: Sequence[Path] = ()  # Other files that describe it.

    @property
    def sources(self) -> list[str]:
        """The cameras that have both colour and depth."""
        return [name for name, files in self.footage.items() if files.color and files.depth]

    @property
    def files(self) -> list[Path]:
        recordings = (each for files in self.footage.values() for each in (files.color, files.depth) if each)
        poses = [self.trajectory.path] if self.trajectory else []
        return [self.path, *self.read_from, *poses, *(path for each in recordings for path in each.files)]

    def clips(self, name: str, *, depth: bool = True) -> list[Clip]:
        """A camera's colour and depth, as far as it has them."""
        files = self.footage[name]
        clips = [each.open(self.cameras[name].size) for each in (files.color, depth and files.depth) if each]
        for clip in clips:
            if isinstance(clip, RawClip):  # Raw files name no matrix, but those of one rig share it.
                clip.matrix = usual_matrix(max((self.cameras[each].size for each in self.sources or [name]), key=max))
        return clips

    def picture(self, name: str, frame: int = 0) -> Picture:
        color = Later(self.clips(name, depth=False)[0], frame)
        return sized_color(color, first_frame(color), self.cameras[name].size)

    def view(self, name: str, frame: int = 0) -> View:
        clips = [Later(clip, frame) for clip in self.clips(name)]
        return self.view_of(name, frame, clips, [first_frame(clip) for clip in clips])

    def view_of(
        self, name: str, frame: int, clips: Sequence[Clip], stored: Sequence[Stored], place: Place = on_the_host
    ) -> View:
        """A source, from that frame of its `clips`."""
        camera, (color, depth) = self.at(frame, self.cameras[name]), clips
        picture, gray = sized_color(color, stored[0], camera.size), stored[1].gray()
        with about(depth.path):
            return (
                self.footage[name].coding(gray).view(picture, place(gray.values), camera, stretch=stretch(color, depth))
            )

    def tell_notes(self) -> None:
        for note in self.notes:
            _log.warning("%s: %s", self.path, note)

    def find(self, name: str) -> str | None:
        """A camera's name, from one that may be in other letters' case or lack a picture's ending."""
        if name in self.cameras:
            return name
        wanted = name.strip().lower()
        found = [each for each in self.cameras if wanted in (each.lower(), re.sub(r"\.[a-z]+$", "", each.lower()))]
        return found[0] if len(found) == 1 else None

    def at(self, frame: int, camera: Camera) -> Camera:
        """A camera that is fixed to the rig, where it is in that frame."""
        return self.trajectory.moved(camera, frame) if self.trajectory else camera
