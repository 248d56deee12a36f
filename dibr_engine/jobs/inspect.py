"""What was understood of an input, in words."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dibr_engine.film.bars import Bars
from dibr_engine.film.film import Film
from dibr_engine.io.clip import Clip
from dibr_engine.io.scenes import open_scene
from dibr_engine.io.scenes.formats import ENDINGS
from dibr_engine.io.scenes.scene import Scene
from dibr_engine.jobs.job import Name
from dibr_engine.jobs.stereo import stereo
from dibr_engine.jobs.survey import scene_lines
from dibr_engine.view import Picture

_KINDS = {"inverse": "larger is nearer", "reversed": "smaller is nearer", "metric": "distance, with 0 for unknown"}
_TRANSFERS = {16: "HDR (PQ)", 18: "HDR (HLG)"}  # By H.273's codes.


def is_film(source: Scene | Name, depth: Name | None, options: Mapping[str, Any]) -> bool:
    if isinstance(source, Scene):
        return False
    return bool(
        depth or options.get("packed") or (Path(source).is_file() and Path(source).suffix.lower() not in ENDINGS)
    )


def inspect(source: Scene | Name, depth: Name | None = None, **options: Any) -> dict[str, str]:
    """A few lines, by topic, on a scene, or on a video and its depth. Whatever a job would refuse, this does.

    `options` are those of `open_scene`, or with `depth` or `packed` those of `stereo`.

    >>> inspect("film.mkv", "depth.mp4")["Depth values"]  # doctest: +SKIP
    """
    if not is_film(source, depth, options):
        return scene_lines(source if isinstance(source, Scene) else open_scene(source, **options))
    assert not isinstance(source, Scene)
    job = stereo(source, depth, **options)
    return _film(job.film) | {"Output": str(job.output_path(None))}


def _film(film: Film) -> dict[str, str]:
    video, first = film.reader.inputs[0], film.samples[0]
    coding = film.rig.coding(first.depth)
    known = np.concatenate([each.depth.values[~coding.decode(each.depth.values)[1]] for each in film.samples])
    stored = f"{first.depth.bits}-bit grey" if first.depth.bits else str(first.depth.values.dtype)
    extent = f"from {known.min():g} to {known.max():g}" if known.size else "all unknown"
    bars = {Bars().following(sample.picture) for sample in film.samples}
    places = sorted("top {}, bottom {}, left {}, right {}".format(*each.rows, *each.columns) for each in bars if each)
    return {
        "Video": _clip(video, film.size),
        "Colour": _color(first.picture)
        + f", pixel aspect {(aspect := film.reader.playback.pixel_aspect)}" * (aspect != 1),
        "Tracks": "; ".join(video.tracks) or "none",
        "Depth": _clip(film.stored_depth, first.depth.size),
        "Depth values": f"{f'the colour map {film.color_map}' if film.color_map else stored}, {extent}; "
        + _KINDS[film.rig.depth_kind],
        "Pairing": "by time" if film.by_time else "frame by frame",
        "Bars": "; ".join(places) or "none",
        "Frames looked at": ", ".join(str(sample.number) for sample in film.samples),
    }


def _clip(clip: Clip, size: tuple[int, int]) -> str:
    count = clip.count()
    text = f"{clip.path}: {size[0]}x{size[1]}, {count} frame{'s' * (count != 1)}"
    if not clip.playback:
        return text
    times, rate = np.array(clip.times(), float), clip.playback.rate
    steady = np.abs((times - times[0]) * float(rate) - np.arange(count)).max() < 0.5
    text += f" at {rate} a second" if steady else " at a variable rate"
    return f"{text}, {times[-1] - times[0] + 1 / rate:.2f} s" + f" from {times[0]:g} s" * bool(times[0])


def _color(picture: Picture) -> str:
    space = picture.space
    if space.matrix == "rgb":
        return f"{space.bits}-bit RGB"
    sampling = {(2, 2): "4:2:0", (2, 1): "4:2:2", (1, 1): "4:4:4"}[space.subsampling]
    words = [
        f"{space.bits}-bit {sampling}",
        space.matrix.replace("bt", "BT."),
        "full range" if space.full_range else "limited range",
    ]
    return ", ".join(filter(None, [*words, _TRANSFERS.get(space.transfer)]))
