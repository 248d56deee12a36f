"""Films whose packets are a poor guide to their frames: AVI, broadcasts, and files that were cut."""

import av
import numpy as np
import pytest

from dibr_engine import DibrError, stereo
from dibr_engine.io.reading import open_clip
from ffmpeg import ffmpeg, starts

SOURCES = "-f lavfi -i testsrc=size=96x64:d=2 -f lavfi -i sine=r=48000:d=2 -pix_fmt yuv420p"


def make(path, options="-c:v libx264 -g 10"):
    ffmpeg(SOURCES, options, path)
    return path


def assert_steady(path, count):
    assert np.diff(starts(path)) == pytest.approx([0.04] * (count - 1), abs=1e-3)


def test_an_avi_is_truncated_only_if_it_is(tmp_path):
    video = make(tmp_path / "in.avi", "-c:v libx264 -c:a mp3 -ar 16000")
    assert open_clip(video).count() == 50
    data = video.read_bytes()
    video.write_bytes(data[: data.index(b"00dc", len(data) * 2 // 3)])  # Between two packets.
    with pytest.raises(DibrError, match=r"in.avi: truncated"):
        open_clip(video).count()
    video.write_bytes(ffmpeg(SOURCES, "-f avi -"))  # Through a pipe, it states no sizes.
    assert open_clip(video).count() == 50


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_b_frames_in_avi_get_their_times(tmp_path, depth_for, codec):
    stereo(make(tmp_path / "in.avi", f"-c:v {codec} -bf 2 -an"), depth_for(50)).save(out := tmp_path / "out.mkv")
    assert starts(out) == pytest.approx(np.arange(50) / 25)


@pytest.mark.parametrize("ending", [".ts", ".mkv"])
def test_packets_that_give_no_frame_are_not_counted(tmp_path, ending):
    whole = make(tmp_path / f"whole{ending}", "-c:v libx264 -x264-params open-gop=1:keyint=10:b-adapt=0:bframes=3")
    video = tmp_path / f"in{ending}"
    if ending == ".ts":
        video.write_bytes(whole.read_bytes()[whole.stat().st_size // 188 // 3 * 188 :])
    else:
        ffmpeg("-ss 0.9 -i", whole, "-c copy", video)
    with av.open(str(video)) as file:
        packets = list(file.demux(video=0))
        times = [frame.time for packet in packets for frame in packet.decode()]
    assert len(times) < len(packets) - 1 and list(map(float, open_clip(video).times())) == pytest.approx(times)


def test_joined_broadcasts_run_on(tmp_path, depth_for):
    (video := tmp_path / "in.ts").write_bytes(make(tmp_path / "part.ts").read_bytes() * 2)
    stereo(video, depth_for(100)).save(out := tmp_path / "out.mkv")
    assert_steady(out, 100)
    assert starts(out, "a")[-1] == pytest.approx(starts(out)[-1], abs=0.05) and np.diff(starts(out, "a")).max() < 0.05


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_a_broadcast_survives_lost_packets(tmp_path, depth_for, codec):
    data = make(video := tmp_path / "in.ts", f"-c:v {codec} -g 10").read_bytes()
    pieces = np.frombuffer(data, np.uint8).reshape(-1, 188)
    video.write_bytes(np.delete(pieces, np.s_[len(pieces) // 3 : -60 : 7], axis=0).tobytes())
    count = open_clip(video).count()
    stereo(video, depth_for(count)).save(out := tmp_path / "out.mkv")
    assert len(starts(out)) == count > 40
