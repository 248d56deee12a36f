"""A job in segments against the same job in one."""

from itertools import pairwise

import numpy as np
import pytest

from dibr_engine import DibrError, FillerSpec, compare, render, repair, stereo
from dibr_engine.filling import Chain
from dibr_engine.io import encoder_options
from ffmpeg import decoded, ffmpeg, packets, picture_stream, probe, starts
from long_jobs import FRAMES, Stop, contents, job_of, pictures, save, stop_after, write_film
from support import read_report, read_video, run_dibr, texture, write_pictures, write_video


@pytest.mark.parametrize(
    ("name", "codec"), [("o.mp4", "h264"), ("o.mkv", "h264"), ("o.mp4", "hevc"), ("o.mov", "prores"), ("o.mkv", "ffv1")]
)
def test_pictures_times_and_sound_run_across_the_seams(film, tmp_path, name, codec):
    options = {"codec": codec, "quality": 0 if codec in ("h264", "hevc") else None}
    job_of(film, filler="background", segment_frames=None).save(whole := tmp_path / "a" / name, **options)
    frames, times, sound = decoded(whole), starts(whole), packets(whole, "a")
    assert times == pytest.approx(starts(film[0]), abs=1e-3) and sound
    for length in 1, 5:
        job_of(film, filler="background", segment_frames=length).save(
            joined := tmp_path / str(length) / name, **options
        )
        assert np.array_equal(decoded(joined), frames)
        assert (starts(joined), packets(joined, "a")) == (times, sound)
    if (name, codec) == ("o.mp4", "h264"):  # Without loss, x264 reorders nothing.
        assert all(each["dts"] == each["pts"] for each in probe(joined, "-show_packets")["packets"])


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_reordered_frames_are_joined_as_they_were_encoded(film, tmp_path, codec):
    job_of(film, segment_frames=7).save(joined := tmp_path / "o.mp4", codec=codec)
    stored = probe(joined, "-select_streams", "v", "-show_packets")["packets"]
    assert any(a["pts"] > b["pts"] for a, b in pairwise(stored))
    assert all(a["dts"] < b["dts"] <= b["pts"] for a, b in pairwise(stored))
    assert starts(joined) == pytest.approx(starts(film[0]), abs=1e-3)
    job_of(film).save(exact := tmp_path / "o.y4m")
    assert np.abs(decoded(joined).astype(int) - decoded(exact)).reshape(FRAMES, -1).mean(axis=1).max() < 3


def test_reports_have_every_row_once_with_flicker_and_cuts_at_the_seams(tmp_path):
    colors, depths = pictures()
    colors[8:] = [texture(40, 100, 5)] * (FRAMES - 8)
    film = [write_pictures(tmp_path / name, each) for name, each in (("color", colors), ("depth", depths))]
    for name, length in ("a", None), ("b", 4):
        job = job_of(film, truth=film[0], segment_frames=length)
        job.save(tmp_path / name / "o.yuv", report=tmp_path / name / "r.jsonl")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    rows = read_report(tmp_path / "b/r.jsonl")[1]
    assert [row["frame"] for row in rows if row["cut"]] == [8, 8]
    assert sum(row["flicker"] is not None for row in rows) == FRAMES - 1


def test_iterating_piping_and_saving_give_the_same_pictures(tmp_path):
    film, options = write_film(tmp_path, 130), {"segment_frames": 100}
    job_of(film, **options).save(tmp_path / "o.y4m")
    piped = run_dibr("stereo", *film, "-o", "-", "--strength", 8, "--segment-frames", 100, "--workers", 1)
    assert piped.stdout == (tmp_path / "o.y4m").read_bytes()
    iterated = [result.eyes["left"].view.color[0] for result in job_of(film, **options)]
    assert np.array_equal(iterated, [frame.to_ndarray()[:40, :100] for frame in read_video(tmp_path / "o.y4m")])


def test_the_depth_range_does_not_jump_at_a_seam(tmp_path):
    """The nearest depth swings to and fro, so a range that started afresh would be far from the smoothed one."""
    colors, depths = pictures(240)
    film = (
        write_video(tmp_path / "c.mkv", [colors[0]] * 240),
        write_video(tmp_path / "d.mkv", depths, "gray16le", "gray16le"),
    )
    whole, cut = (
        np.array(
            [each.eyes["left"].metrics["disparity_near"] for each in job_of(film, filler="none", segment_frames=length)]
        )
        for length in (None, 120)
    )
    assert np.ptp(whole[100:]) > 1
    assert 0 < np.abs(whole - cut).max() < 0.03 * np.ptp(whole[100:])


def test_a_filler_with_state_warms_up_and_looks_across_the_seam(film):
    seen = []

    class Watching:
        def __init__(self, options):
            seen.append([])

        def fill(self, view, context):
            seen[-1].append((context.frame, len(context.ahead)))
            return view

    spec = FillerSpec("watching", "", Watching, stateful=True, lookahead=2, warm_up=3)
    frames = [
        result.frame for result in job_of(film, filler=spec, layout="left", frames=slice(2, 14), segment_frames=6)
    ]
    assert frames == list(range(2, 14))
    assert seen == [[(n, 2) for n in range(2, 8)], [(n, min(13 - n, 2)) for n in range(5, 14)]]


def test_slow_fillers_get_short_segments(tmp_path):
    ffmpeg("-f lavfi -i testsrc2=16x16:d=80,format=gray", source := tmp_path / "gray.y4m")
    job = stereo(source, source, depth_kind="inverse")
    for filler, length in ("temporal", 1500), ("hhf", 1500), ("depth-dictionary", 100), ("temporal+foe", 1200):
        assert len(job.segments([Chain(filler)], measured=False)[0].frames) == length


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_lossy_pictures_do_not_depend_on_the_cores(tmp_path, monkeypatch, codec):
    ffmpeg("-f lavfi -i testsrc2=640x480:d=0.6,noise=alls=20:allf=t", tmp_path / "c.y4m")
    ffmpeg("-f lavfi -i color=gray:16x12:d=0.6", tmp_path / "d.y4m")
    for cores in 1, 16:
        monkeypatch.setattr(encoder_options, "usable_cores", lambda cores=cores: cores)
        stereo(tmp_path / "c.y4m", tmp_path / "d.y4m", layout="left").save(tmp_path / f"{cores}.mkv", codec=codec)
    assert np.array_equal(decoded(tmp_path / "1.mkv"), decoded(tmp_path / "16.mkv"))


def test_render_and_repair_resume(demo, tmp_path, caplog):
    color, depth = (demo / f"cam0/{name}-%03d.png" for name in ("color", "depth"))
    for name, job, output in (
        ("render", lambda **options: render(demo, "cam0", "cam1,cam2", **options), "{view}.y4m"),
        ("repair", lambda **options: repair(color, depth, filler="background", dilate=3, **options), "%d.png"),
    ):
        job().save(tmp_path / name / "a" / output, report=tmp_path / name / "a/r.jsonl")
        names = {"output": tmp_path / name / "b" / output, "report": tmp_path / name / "b/r.jsonl"}
        with pytest.raises(Stop):
            job(segment_frames=3).save(**names, progress=stop_after(3))
        job(segment_frames=3).save(**names)
        assert contents(tmp_path / name / "a") == contents(tmp_path / name / "b")
    assert caplog.text.count("resuming, with 3 of 4 frames done") == 2


def test_compare_resumes_and_remembers_a_failure(film, tmp_path, caplog):
    class Brittle:
        def fill(self, view, context):
            assert context.frame != 5
            return view

    def run(name, length, **options):
        jobs = [job_of(film, truth=film[0], segment_frames=length), job_of(film, truth=film[0], frames=slice(3))]
        fillers = ["temporal", "hhf", FillerSpec("brittle", "", lambda _: Brittle())]
        return compare(jobs, fillers, output=tmp_path / name, **options)

    whole = run("a", None)
    with pytest.raises(Stop):
        run("b", 4, progress=stop_after(13))
    resumed = run("b", 4)
    assert "resuming, with 12 of 21 frames done" in caplog.text
    assert "frame 5" in resumed["brittle"].failure
    assert resumed["temporal"].metrics | {"ms": 0} == whole["temporal"].metrics | {"ms": 0}
    rows = [contents(tmp_path / name)["report.jsonl"] for name in "ab"]
    assert rows[0] == rows[1] and not list(tmp_path.glob("b/.*"))
    assert "data:image/png" in (tmp_path / "b/report.html").read_text()


def test_pictures_that_change_their_depth_are_not_joined(tmp_path):
    colors, depths = pictures(6)
    colors[4:] = [each.astype(np.uint16) * 257 for each in colors[4:]]
    film = [write_pictures(tmp_path / name, each) for name, each in (("color", colors), ("depth", depths))]
    for length, cause in (4, "from frame 4 on"), (6, "frame 4 is .* 16 bits"):
        with pytest.raises(DibrError, match=cause):
            job_of(film, filler="hhf", segment_frames=length).save(tmp_path / f"{length}.yuv")


def test_limits(film, tmp_path):
    with pytest.raises(DibrError, match="--segment-frames must be a whole number from 1, not 0"):
        job_of(film, segment_frames=0)
    with pytest.raises(DibrError, match="greedy may look up to 250 frames ahead, not 251"):
        job_of(film, filler=FillerSpec("greedy", "", object, lookahead=251))
    with pytest.raises(DibrError, match=r"a scheduler is an address or a concurrent\.futures\.Executor"):
        save(film, tmp_path, scheduler=2)


@pytest.mark.parametrize("name", ["o.mkv", "o.mp4"])
def test_a_joined_file_states_the_frame_rate_and_not_the_clock_rate(tmp_path, name):
    ffmpeg("-f lavfi -i testsrc2=64x48:d=0.24,format=gray", source := tmp_path / "c.mp4")
    stereo(source, source, depth_kind="inverse", filler="none", segment_frames=3).save(tmp_path / name)
    stream = picture_stream(tmp_path / name)
    assert stream["avg_frame_rate"] == stream["r_frame_rate"] == "25/1"
