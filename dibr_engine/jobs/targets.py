"""From what a user names to cameras: ``cam4``, ``cam3:cam5@0.25``, or a number of evenly spaced views."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from dibr_engine.camera import Camera
from dibr_engine.errors import DibrError, about
from dibr_engine.io.scenes.scene import Scene
from dibr_engine.pipeline import Target

MAX_VIEWS = 1000
Names = str | Sequence[str]
Targets = str | Camera | Sequence[str | Camera]


def plan(scene: Scene, sources: Names | None, target: Targets | None, views: int | None) -> list[Target]:
    with about(scene.path):
        chosen = None if sources is None else _sources(scene, _split(sources))
        cameras = _named(scene, target) if views is None else _evenly_spaced(scene, target, chosen, views)
        return [Target(name, camera, chosen or _nearest(scene, name, camera)) for name, camera in cameras.items()]


def _split(items: Targets) -> list[str | Camera]:
    if isinstance(items, str):
        return [name.strip() for name in items.split(",") if name.strip()]
    return list(items) if isinstance(items, Iterable) else [items]


def _known(scene: Scene, name: object) -> str:
    if not isinstance(name, str):
        raise DibrError(
            f"expected a camera's name, not {type(name).__name__}; the scene has {', '.join(scene.cameras)}"
        )
    matches = [known for known in scene.cameras if known.lower() == name.strip().lower()]
    if name not in scene.cameras and len(matches) != 1:
        raise DibrError(f"unknown camera {name!r}; the scene has {', '.join(scene.cameras)}")
    return name if name in scene.cameras else matches[0]


def _sources(scene: Scene, names: Sequence[object]) -> tuple[str, ...]:
    sources = tuple(dict.fromkeys(_known(scene, name) for name in names))
    lacking = [name for name in sources if name not in scene.sources]
    if lacking or not sources:
        cause = f"{lacking[0]} lacks colour or depth, so it cannot be a source" if lacking else "no source is named"
        raise DibrError(f"{cause}; cameras with both: {', '.join(scene.sources) or 'none'}")
    return sources


def _named(scene: Scene, target: Targets | None) -> dict[str, Camera]:
    if isinstance(target, Camera):
        return {"virtual": target}
    if target is None or not (items := _split(target)):
        raise DibrError("name a target with --to, or ask for --views N")
    return dict(
        (f"virtual{i}", item) if isinstance(item, Camera) else _position(scene, item) for i, item in enumerate(items)
    )


def _position(scene: Scene, text: object) -> tuple[str, Camera]:
    if not isinstance(text, str) or ":" not in text:
        name = _known(scene, text)
        return name, scene.cameras[name]
    pair, _, share = text.partition("@")
    first, last = (scene.cameras[_known(scene, name)] for name in pair.split(":", 1))
    try:
        fraction = float(share)
    except ValueError:
        fraction = math.nan
    if not math.isfinite(fraction):
        raise DibrError(f"the target {text!r} needs a share of the way, as in {pair}@0.5")
    return text, _between(first, last, fraction)


def _between(first: Camera, last: Camera, fraction: float) -> Camera:
    """At either end, exactly that camera."""
    if abs(fraction - 1) < 1e-9 and first.size == last.size:
        return last
    return first if abs(fraction) < 1e-9 else first.toward(last, fraction)


def _evenly_spaced(scene: Scene, target: Targets | None, sources: Names | None, count: int) -> dict[str, Camera]:
    """Along the path through the cameras that `target` names, or else through the sources, both ends included."""
    if not 2 <= count <= MAX_VIEWS:
        raise DibrError(f"the number of views must be from 2 to {MAX_VIEWS}, not {count}")
    if target is not None and (not isinstance(target, str) or "@" in target):
        raise DibrError("with --views, --to names the ends of the path, as in cam3:cam5")
    stops = [scene.cameras[_known(scene, name)] for name in (target.split(":") if target else sources or scene.sources)]
    legs = [np.linalg.norm(b.center - a.center) for a, b in itertools.pairwise(stops)]
    if not sum(legs):
        raise DibrError("--views needs two cameras to go between; name them as in --to cam3:cam5")
    places = np.interp(np.linspace(0, sum(legs), count), np.cumsum([0, *legs]), range(len(stops)))
    digits, cameras = len(str(count - 1)), {}
    for number, place in enumerate(places):
        leg = min(int(place), len(legs) - 1)
        cameras[f"{number:0{digits}}"] = _between(stops[leg], stops[leg + 1], place - leg)
    return cameras


def _nearest(scene: Scene, name: str, camera: Camera) -> tuple[str, ...]:
    """The nearest source, and the nearest on the target's other side, which sees into the first one's holes."""
    offsets = {source: scene.cameras[source].center - camera.center for source in scene.sources if source != name}
    if not offsets:
        raise DibrError(f"no camera but {name} has both colour and depth, so there is nothing to render it from")
    first, *others = sorted(offsets, key=lambda source: float(np.linalg.norm(offsets[source])))
    opposite = [source for source in others if offsets[source] @ offsets[first] < 0]
    picked = {first, *(opposite or others)[:1]}
    return tuple(source for source in scene.sources if source in picked)
