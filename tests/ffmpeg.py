"""FFmpeg's own programs, which make the tests' films and judge the results apart from PyAV."""

import json
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest


def _run(program, words):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([program, "-v", "error", *map(str, words)], capture_output=True, check=False)
    assert done.returncode == 0 and not done.stderr, done.stderr.decode()
    return done.stdout


def ffmpeg(*words):
    """Strings are split at spaces, and paths are not."""
    return _run("ffmpeg", [part for word in words for part in (word.split() if isinstance(word, str) else [word])])


def probe(path, *words):
    shown = words or ("-show_streams", "-show_chapters", "-show_format")
    return json.loads(_run("ffprobe", ["-of", "json", *shown, path]))


def picture_stream(path):
    return next(stream for stream in probe(path)["streams"] if stream["codec_type"] == "video")


def first_frame(path):
    return probe(path, "-select_streams", "v", "-show_frames", "-read_intervals", "%+#1")["frames"][0]


def packets(path, streams):
    """The start in seconds, the length and the checksum of each, in the order of their starts."""
    shown = probe(path, "-select_streams", streams, "-show_packets", "-show_data_hash", "md5")["packets"]
    return sorted((Fraction(each["pts_time"]), each.get("duration_time"), each["data_hash"]) for each in shown)


def starts(path, streams="v"):
    return [float(start) for start, _, _ in packets(path, streams)]


def decoded(path, options=""):
    """Every frame's bytes, upright and in the file's own pixel format."""
    return np.frombuffer(
        ffmpeg("-i", path, f"-map 0:v:0 -fps_mode passthrough {options} -enc_time_base 1/90000 -f rawvideo -"), np.uint8
    )
