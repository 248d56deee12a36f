"""From what a user names to cameras: ``cam4``, ``cam3:cam5@0.25``, ``camera+5``, or a number of evenly spaced views."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from dibr_engine.camera import Camera
from dibr_engine.errors import DibrError
from dibr_engine.io.scenes.scene import Scene
from dibr_engine.jobs.choice import require_sources
from dibr_engine.jobs.paths import along, between

MAX_VIEWS = 1000
_LISTED = 30  # Names in a message.
Names = str | Sequence[str]
Targets = str | Camera | Sequence[str | Camera]


@dataclass(frozen=True)
class Place:
    """A camera that is fixed to the rig, as it stands `later` frames on. `real` names the scene's camera that it is."""

    camera: Camera
    real: str | None = None
    later: int = 0


def _split(items: Targets) -> list[str | Camera]:
    if isinstance(items, str):
        return [name.strip() for name in items.split(",") if name.strip()]
    return list(items) if isinstance(items, Iterable) else [items]


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:_LISTED]) + f" and {len(names) - _LISTED} more" * (len(names) > _LISTED) or "none"


def known(scene: Scene, name: object) -> str:
    if not isinstance(name, str):
        raise DibrError(f"expected a camera's name, not {type(name).__name__}; the scene has {_listed(scene.cameras)}")
    if (found := scene.find(name)) is None:
        raise DibrError(f"unknown camera {name!r}; the scene has {_listed(scene.cameras)}")
    return found


def named_sources(scene: Scene, names: Names) -> list[str]:
    require_sources(len(items := _split(names)))
    sources, usable = list(dict.fromkeys(known(scene, name) for name in items)), set(scene.sources)
    lacking = [name for name in sources if name not in usable]
    if lacking or not sources:
        cause = f"{lacking[0]} lacks colour or depth, so it cannot be a source" if lacking else "no source is named"
        raise DibrError(f"{cause}; cameras with both: {_listed(scene.sources)}")
    return sources


def named_places(scene: Scene, target: Targets | None) -> dict[str, Place]:
    if isinstance(target, Camera):
        return {"virtual": Place(target)}
    if target is None or not (items := _split(target)):
        raise DibrError("name a target with --to, or ask for --views N or a --path")
    if len(items) > MAX_VIEWS:
        raise DibrError(f"{len(items)} targets are over the limit of {MAX_VIEWS} views")
    return dict(
        (f"virtual{i}", Place(item)) if isinstance(item, Camera) else _place(scene, item)
        for i, item in enumerate(items)
    )


def _place(scene: Scene, text: object) -> tuple[str, Place]:
    if isinstance(text, str) and scene.trajectory and not scene.find(text):  # noqa: SIM102
        if offset := re.fullmatch(r"([^:]+)([-+]\d{1,9})", text):
            name = known(scene, offset[1])
            return name + offset[2], Place(scene.cameras[name], name, int(offset[2]))
    if not isinstance(text, str) or ":" not in text:
        name = known(scene, text)
        return name, Place(scene.cameras[name], name)
    pair, _, share = text.partition("@")
    first, last = (scene.cameras[known(scene, name)] for name in pair.split(":", 1))
    try:
        fraction = float(share)
    except ValueError:
        fraction = math.nan
    if not math.isfinite(fraction):
        raise DibrError(f"the target {text!r} needs a share of the way, as in {pair}@0.5")
    return text, Place(between(first, last, fraction))


def named_line(scene: Scene, target: Targets | None) -> list[Camera] | None:
    """The cameras of a `target` such as ``cam3:cam5``."""
    match _split(target or ()):
        case [str(text)] if ":" in text and "@" not in text:
            return [scene.cameras[known(scene, name)] for name in text.split(":")]
    return None


def evenly_spaced(scene: Scene, target: Targets | None, sources: Sequence[str], count: int) -> dict[str, Place]:
    """Along the line through the cameras that `target` names, or else through the sources, both ends included."""
    if not (isinstance(count, Integral) and 2 <= count <= MAX_VIEWS):
        raise DibrError(f"the number of views must be from 2 to {MAX_VIEWS}, not {count}")
    if target is not None and not named_line(scene, target):
        raise DibrError("with --views, --to names the ends of the path, as in cam3:cam5")
    stops, digits = named_line(scene, target) or [scene.cameras[name] for name in sources], len(str(count - 1))
    return {f"{n:0{digits}}": Place(along(stops, share)) for n, share in enumerate(np.linspace(0, 1, count))}
