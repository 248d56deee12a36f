"""What x264 and x265 are told."""

from dibr_engine.io.clip import Playback
from dibr_engine.io.encoding import FORMATS, Encoding
from dibr_engine.threads import usable_cores

# The types of the frame packing message, which is the one flag that MP4 keeps.
_X265_PACKINGS = {"sbs": 3, "half-sbs": 3, "tb": 4, "half-tb": 4}
_X264_PACKINGS = {**_X265_PACKINGS, "interlaced": 2}
# What x264's preset takes when it is alone. Each of these holds frames, so encoders that run side by side divide them.
_LOOKAHEAD, _B_FRAMES, _THREADS_PER_CORE = 10, 3, 1.5
_FEWEST_THREADS = 2  # With one, an encoder would work in the caller, and all of them would take turns.
# Left alone, these follow the number of cores or the pictures, and pieces from two machines would differ.
_X264_ANYWHERE: dict[str, object] = {"mvrange-thread": 96, "lookahead-threads": 2, "stitchable": 1}
_X265_ANYWHERE: dict[str, object] = {"frame-threads": 2, "lookahead-slices": 0, "info": 0, "log-level": "none"}


def encoder_options(encoding: Encoding, playback: Playback, views: int) -> dict[str, str]:
    assert encoding.codec
    form, x264 = FORMATS[encoding.codec], encoding.codec == "h264"
    if form.quality is None:
        return dict(form.options)
    quality = form.quality if encoding.quality is None else encoding.quality
    parameters = {
        "frame-packing": (_X264_PACKINGS if x264 else _X265_PACKINGS).get(encoding.layout or ""),
        "mastering-display" if x264 else "master-display": playback.mastering_display,
        "cll" if x264 else "max-cll": playback.light_levels,
        **({"crf": quality} if quality else {"qp": 0} if x264 else {"lossless": 1}),
        "threads" if x264 else "pools": _threads(views),
        **(_X264_ANYWHERE if x264 else _X265_ANYWHERE),
        **(_x264_share(views) if x264 and views > 1 else {}),
    }
    text = ":".join(f"{key}={value}" for key, value in parameters.items() if value is not None)
    return {**form.options, "x264-params" if x264 else "x265-params": text}


def _threads(views: int) -> int:
    return max(int(_THREADS_PER_CORE * usable_cores() / views), _FEWEST_THREADS)


def _x264_share(views: int) -> dict[str, int]:
    lookahead = max(_LOOKAHEAD // views, 1)
    return {"rc-lookahead": lookahead, "bframes": _B_FRAMES // views, "sync-lookahead": 0}
