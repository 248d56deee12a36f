"""Any frame is the one that FFmpeg's own program decodes at that place."""

import av
import numpy as np
import pytest

from dibr_engine.io import video_seeking
from dibr_engine.io.reading import open_clip
from ffmpeg import decoded, ffmpeg

FRAMES, SHAPE = 150, (48, 64)
H264 = "-c:v libx264 -g 25 -bf 3"
OPEN = f"{H264} -x264-params open-gop=1:b-adapt=0:scenecut=0"
UNEVEN = "-vf settb=1/1000,setpts=N*40+mod(N\\,7)*5+floor(N/50)*700 -fps_mode vfr -enc_time_base 1/1000"
KINDS = {
    "long.mp4": "-c:v libx264 -g 60 -bf 3",
    "open.mp4": OPEN,
    "uneven.mp4": f"{UNEVEN} {H264}",
    "uneven.mkv": f"{UNEVEN} {OPEN}",
    "refresh.mkv": "-c:v libx264 -g 25 -intra-refresh 1",
    "hevc.mkv": "-c:v libx265 -g 25 -x265-params log-level=none",
    "vp9.webm": "-c:v libvpx-vp9 -g 25 -cpu-used 8",
    "open.ts": OPEN,
    "uneven.ts": f"{UNEVEN} {H264}",
    "mpeg2.vob": "-c:v mpeg2video -g 12 -bf 2",
    "film.flv": H264,
    "open.avi": OPEN,
    "mpeg4.avi": "-c:v mpeg4 -g 12 -bf 2",
    "intra.avi": "-c:v huffyuv -pix_fmt yuv422p",
    "open.h264": OPEN,
    "raw.y4m": "",
}


def made(path, options):
    ffmpeg(f"-f lavfi -i testsrc2=64x48:d={FRAMES / 25} {options}", path)
    return path


def lumas(clip, numbers):
    return np.array([stored.color().color[0] for stored in clip.read(numbers)])


@pytest.mark.parametrize("name", KINDS)
def test_seeking_is_exact_and_decodes_little(tmp_path, monkeypatch, name):
    path = made(tmp_path / name, KINDS[name])
    truth, clip = decoded(path, "-vf extractplanes=y").reshape(FRAMES, *SHAPE), open_clip(path)
    times = [stored.time for stored in clip.read(range(FRAMES))]
    for start in (*range(1, FRAMES - 2, 6), 72, 74, 75, 99, 100):
        assert np.array_equal(lumas(clip, range(start, start + 3)), truth[start : start + 3]), start
        assert next(clip.read([start])).time == times[start]
    assert np.array_equal(lumas(clip, [3, 70, 70, 71, 149]), truth[[3, 70, 70, 71, 149]])
    entered = []
    monkeypatch.setattr(
        "dibr_engine.io.video.entered", lambda *given: entered.append(given[2]) or video_seeking.entered(*given)
    )
    lumas(clip, [FRAMES - 1])
    assert min(entered) >= FRAMES // 2


def test_a_stream_that_was_cut_counts_from_its_first_picture(tmp_path):
    whole = made(tmp_path / "whole.m2v", KINDS["mpeg2.vob"]).read_bytes()
    (tmp_path / "cut.m2v").write_bytes(whole[whole.index(b"\0\0\1\xb3", 100) :])  # At a group that is open.
    clip = open_clip(tmp_path / "cut.m2v")
    assert np.array_equal(lumas(clip, [120]), lumas(clip, range(121))[-1:])


@pytest.mark.parametrize(
    ("name", "options"), [("a.mkv", "-c:v ffv1 -g 1"), ("a.y4m", ""), ("a_64x48.yuv", ""), ("%03d.png", "")]
)
def test_a_checksum_changes_with_its_own_frames_alone(tmp_path, name, options):
    ranges = range(70), range(70, 71), range(71, FRAMES)
    sums = []
    for folder, change in (("old", ""), ("new", "-vf negate=enable=eq(n\\,70)")):
        (tmp_path / folder).mkdir()
        sums.append(list(map(open_clip(made(tmp_path / folder / name, f"{change} {options}")).checksum, ranges)))
    assert [old == new for old, new in zip(*sums, strict=True)] == [True, False, True]


def test_a_checksum_covers_the_frames_that_others_are_predicted_from(tmp_path):
    clip = open_clip(path := made(tmp_path / "a.mp4", "-c:v libx264 -g 50 -sc_threshold 0"))
    before = [clip.checksum(range(start, start + 1)) for start in (40, 90, 110)]
    with av.open(str(path)) as file:
        packet = [each for each in file.demux() if each.is_keyframe][1]
    data = bytearray(path.read_bytes())
    data[packet.pos + packet.size // 2] ^= 1
    path.write_bytes(data)
    after = [open_clip(path).checksum(range(start, start + 1)) for start in (40, 90, 110)]
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False, True]
