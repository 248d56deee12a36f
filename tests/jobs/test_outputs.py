import json
import os
import re
import shutil

import cv2
import numpy as np
import pytest

from dibr_engine import DibrError, FillerError, render, stereo
from dibr_engine.io import encoder_options
from support import box_scene, film, psnr, read_rgb, read_video, write_video


def read_gray(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def test_numbered_pictures_masks_depth_and_a_report(demo, tmp_path):
    job = render(demo, "cam0", "cam1", frames=slice(2, 4), filler="fmm:radius=4")
    means = job.save(
        tmp_path / "%03d.png", holes=tmp_path / "h%d.png", depth_out=tmp_path / "d%d.png", report=tmp_path / "r.jsonl"
    )
    assert listing(tmp_path) == ["002.png", "003.png", "d2.png", "d3.png", "h2.png", "h3.png", "r.jsonl"]

    header, *rows, summary = map(json.loads, (tmp_path / "r.jsonl").read_text().splitlines())
    assert (header["format_version"], header["fillers"]) == (1, [{"name": "fmm", "radius": 4}])
    assert "frame" not in header and "frame" not in summary
    for number, row in zip((2, 3), rows, strict=True):
        picture, truth = read_rgb(tmp_path / f"00{number}.png"), read_rgb(demo / f"cam1/color-00{number}.png")
        holes = read_gray(tmp_path / f"h{number}.png") == 255
        assert (row["frame"], row["time"], row["view"], row["filler"]) == (number, number / 15, "cam1", "fmm:radius=4")
        expected = holes.mean(), psnr(picture, truth), psnr(picture, truth, holes)
        assert (row["hole_fraction"], row["psnr_y"], row["psnr_holes"]) == pytest.approx(expected, abs=1e-3)
        assert row["ms"] > 0 and 0.9 < row["ssim"] < 1
        depth, true_depth = read_gray(tmp_path / f"d{number}.png"), read_gray(demo / f"cam1/depth-00{number}.png")
        assert depth.dtype == np.uint16 and np.median(np.abs(depth.astype(int) - true_depth)) <= 1
    assert summary["views"] == means
    assert means["cam1"]["psnr_y"] == pytest.approx((rows[0]["psnr_y"] + rows[1]["psnr_y"]) / 2)


def test_without_truth_the_scores_are_null(tmp_path):
    stereo(*film(tmp_path), strength=8).save(tmp_path / "out.y4m", report=tmp_path / "r.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "r.jsonl").read_text().splitlines()][1:-1]
    assert [(row["frame"], row["view"]) for row in rows] == [(i, eye) for i in range(5) for eye in ("left", "right")]
    assert all(row["psnr_y"] is row["ssim"] is row["psnr_holes"] is None and row["hole_fraction"] > 0 for row in rows)


@pytest.mark.parametrize(
    ("ending", "read"),
    [("npy", np.load), ("pfm", read_gray), ("exr", lambda path: read_video(path)[0].to_ndarray())],
)
def test_float_depth_is_exact(demo, tmp_path, ending, read):
    job = render(demo, "cam0", "cam1", frames=slice(1))
    job.save(tmp_path / "out.png", depth_out=tmp_path / f"depth.{ending}")
    assert np.array_equal(read(tmp_path / f"depth.{ending}"), next(job).inverse_depth)


@pytest.mark.parametrize(("masks", "depths"), [("h.mkv", "d.mkv"), ("h.mp4", "d.y4m")])
def test_masks_and_depth_in_video_lose_nothing(tmp_path, masks, depths):
    color, depth = film(tmp_path)
    job = stereo(color, depth, keep="left", strength=8)
    job.save(tmp_path / "out.mkv", holes=tmp_path / masks, depth_out=tmp_path / depths)
    for result, mask, written, given in zip(
        job, *map(read_video, (tmp_path / masks, tmp_path / depths, depth)), strict=True
    ):
        assert np.array_equal(
            mask.to_ndarray(format="gray"), 255 * np.hstack([eye.holes for eye in result.eyes.values()])
        )
        assert np.array_equal(written.to_ndarray()[:, :100], given.to_ndarray())


def test_views_divide_the_encoder_s_threads_and_lookahead(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(encoder_options, "usable_cores", lambda: 8)
    render(demo, views=4, frames=slice(2)).save(tmp_path / "{view}.mp4")
    for name, most in ((b"threads", 12), (b"rc_lookahead", 10)):  # x264 records its settings in the stream.
        used = [int(re.search(rb" %s=(\d+)" % name, path.read_bytes())[1]) for path in tmp_path.iterdir()]
        assert most - 4 < sum(used) <= most
    assert (
        psnr(read_video(tmp_path / "3.mp4")[1].to_ndarray(format="rgb24"), read_rgb(demo / "cam2/color-001.png")) > 35
    )


@pytest.mark.parametrize("name", ["d.mkv", "d.y4m"])
@pytest.mark.parametrize(("tag", "far", "near"), [(1, 16, 235), (2, 0, 255)])
def test_depth_video_keeps_its_range(tmp_path, name, tag, far, near):
    planes = np.uint8([box_scene(near, far)[1], *np.full((2, 40, 100), 128)])
    color = film(tmp_path, 1)[0]
    depth = write_video(tmp_path / "given.mkv", [planes], "yuv444p", "yuv444p", tags={"color_range": tag})
    stereo(color, depth, layout="left").save(tmp_path / "out.y4m", depth_out=tmp_path / name)
    assert read_video(tmp_path / name)[0].color_range == tag
    # Read back through a scene, whose near and far depend on the range.
    (tmp_path / "scene.toml").write_text(f"""
        depth_values = {{ kind = "inverse", near = 1, far = 10 }}
        [cameras.a]
        size = [100, 40]
        intrinsics = [[100, 0, 50], [0, 100, 20], [0, 0, 1]]
        cam_from_world = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
        color = "color.mkv"
        depth = "{name}"
    """)
    job = render(tmp_path, "a", "a")
    job.save(tmp_path / "again.y4m", depth_out=tmp_path / "again.mkv")
    assert read_video(tmp_path / "again.mkv")[0].color_range == tag
    assert next(job).inverse_depth[[0, 20], 50] == pytest.approx([0.1, 1])


@pytest.mark.parametrize("invalid", [np.nan, np.inf, -1])
def test_an_invalid_value_that_the_outputs_cannot_hold(tmp_path, invalid):
    job = stereo(*film(tmp_path, 1), invalid=invalid, filler="none", strength=8, layout="left")
    job.save(tmp_path / "out.png", depth_out=tmp_path / "d.png", report=tmp_path / "r.jsonl")
    assert json.loads((tmp_path / "r.jsonl").read_text().splitlines()[0])["invalid"] in (None, -1)
    assert set(read_gray(tmp_path / "d.png")[next(job).eyes["left"].view.depth_holes]) == {0}


def test_each_view_can_have_its_own_report(tmp_path):
    stereo(*film(tmp_path, 2)).save(tmp_path / "out.y4m", report=tmp_path / "{view}.jsonl")
    for eye in ("left", "right"):
        header, *rows, summary = map(json.loads, (tmp_path / f"{eye}.jsonl").read_text().splitlines())
        assert (header["type"], [row["view"] for row in rows], list(summary["views"])) == ("header", [eye] * 2, [eye])


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_named_pipe_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "out.y4m")
    with pytest.raises(DibrError, match=r"out\.y4m: is a pipe"):
        stereo(*film(tmp_path)).save(tmp_path / "out.y4m", overwrite=True)
    assert (tmp_path / "out.y4m").is_fifo()


def test_each_view_gets_its_own_file(demo, tmp_path):
    with pytest.raises(DibrError, match=r"needs \{view\}"):
        render(demo, views=3).save(tmp_path / "out.mp4")
    render(demo, target="cam1,cam0:cam1@0.5", frames=slice(1)).save(tmp_path / "{view}/out.png")
    assert listing(tmp_path) == ["cam0_cam1@0.5", "cam0_cam1@0.5/out.png", "cam1", "cam1/out.png"]


@pytest.mark.parametrize("name", ["out.mp4", "out.y4m", "new/deep/%03d.png"])
def test_a_failure_leaves_nothing_and_spares_the_old_output(tmp_path, name):
    color, depth = film(tmp_path, 12)
    (tmp_path / "out.mp4").write_text("earlier work")
    before, calls = listing(tmp_path), iter(range(99))

    def tiring(color, holes):
        return color if next(calls) < 18 else None

    with pytest.raises(FillerError, match="tiring"):
        stereo(color, depth, strength=8, filler=tiring).save(
            tmp_path / name, report=tmp_path / "r.jsonl", overwrite=True
        )
    assert listing(tmp_path) == before
    assert (tmp_path / "out.mp4").read_text() == "earlier work"


@pytest.mark.parametrize(("name", "taken"), [("out.mkv", "out.mkv"), ("%02d.png", "03.png")])
def test_finished_files_are_replaced_only_on_request(tmp_path, name, taken):
    job = stereo(*film(tmp_path))
    (tmp_path / taken).write_text("earlier work")
    with pytest.raises(DibrError, match=f"{taken}: exists already; --overwrite"):
        job.save(tmp_path / name)
    assert (tmp_path / taken).read_text() == "earlier work"
    job.save(tmp_path / name, overwrite=True)
    assert read_video(tmp_path / taken)[0].width == 200


def test_a_file_that_appears_meanwhile_is_not_replaced_and_the_work_is_kept(tmp_path):
    with pytest.raises(DibrError, match="the finished files are in"):
        stereo(*film(tmp_path)).save(
            tmp_path / "out.mkv", progress=lambda _: (tmp_path / "out.mkv").write_text("theirs")
        )
    assert (tmp_path / "out.mkv").read_text() == "theirs"
    assert len(read_video(next(tmp_path.glob(".*/**/out.mkv")))) == 5


def test_inputs_are_never_replaced(demo, tmp_path):
    color, depth = film(tmp_path)
    os.link(depth, tmp_path / "alias.mkv")
    scene = shutil.copytree(demo, tmp_path / "scene")
    for job, name in (
        (stereo(color, depth), color),
        (stereo(color, depth), tmp_path / "alias.mkv"),
        (render(scene, "cam0", "cam2"), scene / "cam1/color-%03d.png"),
        (
            stereo(scene / "cam0/color-%03d.png", scene / "cam0/depth-%03d.png", frames=slice(1)),
            scene / "cam0/depth-003.png",
        ),
    ):
        with pytest.raises(DibrError, match="is an input"):
            job.save(name, overwrite=True)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ({"output": "out.png"}, "one picture cannot hold 5 frames"),
        ({"output": "out.avi"}, "end the name in .mkv"),
        ({"output": "%d.mkv"}, "takes no frame number"),
        ({"output": "a.mkv", "holes": "a.mkv"}, "two outputs"),
        ({"output": "%d.png", "holes": "%01d.png"}, "two outputs"),
        ({"output": "a.mkv", "depth_out": "d.mp4"}, "without loss"),
        ({"output": "a.mkv", "holes": "%d.jpg"}, "without loss"),
        ({"output": "a.mkv", "report": "r.txt"}, r"\.jsonl"),
        ({"output": "color.mkv/a.mkv"}, "color.mkv"),
    ],
)
def test_unusable_names(tmp_path, names, cause):
    with pytest.raises(DibrError, match=cause):
        stereo(*film(tmp_path)).save(**{key: tmp_path / name for key, name in names.items()})
    assert listing(tmp_path) == ["color.mkv", "depth.mkv"]
