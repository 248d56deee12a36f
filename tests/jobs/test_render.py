import shutil
import threading

import numpy as np
import pytest

from dibr_engine import DibrError, open_scene, render
from dibr_sequences.stage import photograph
from support import pinhole, psnr, read_rgb


def test_a_withheld_camera(demo):
    results = list(render(demo, ["cam0", "cam2"], "cam1", frames=range(1, 3)))
    assert [(result.frame, result.time * 15, result.target) for result in results] == [(1, 1, "cam1"), (2, 2, "cam1")]
    for result in results:
        truth = read_rgb(demo / f"cam1/color-{result.frame:03}.png")
        assert result.metrics["psnr_y"] == pytest.approx(psnr(result.rgb, truth), abs=1e-3)
        assert result.metrics["psnr_y"] > 40


def test_a_camera_that_is_closer_turned_and_of_another_size(demo):
    camera = pinhole((400, 300), 560, (0.05, -0.08, 0.5), (0.02, -0.03, 0.05))
    result = next(render(demo, "cam0,cam1,cam2", camera))
    rgb, inverse_depth = photograph(camera, 0)
    assert psnr(result.rgb, rgb, ~result.holes) > 36
    assert result.holes.mean() < 0.05
    assert np.median(np.abs(result.inverse_depth / inverse_depth - 1)) < 1e-3


def test_a_list_of_cameras_and_names(demo):
    targets = [pinhole((64, 36), 60), "cam1", pinhole((32, 18), 30)]
    results = render(demo, "cam0", targets, frames=slice(1))
    assert {r.target: r.view.size for r in results} == {"virtual0": (64, 36), "cam1": (512, 288), "virtual2": (32, 18)}


def test_a_position_between_two(demo):
    result = next(render(demo, target="cam0:cam2@0.25"))
    assert psnr(result.rgb, photograph(pinhole((512, 288), 500, (-0.1, 0, 0)), 0)[0]) > 40
    assert result.metrics["psnr_y"] is None


@pytest.mark.parametrize("options", [{}, {"sources": "cam0,cam2"}, {"target": "cam0:cam2"}])
def test_evenly_spaced_views(demo, options):
    results = list(render(demo, views=5, frames=slice(1), **options))
    assert [result.target for result in results] == list("01234")
    assert [result.view.camera.center[0] for result in results] == pytest.approx([-0.2, -0.1, 0, 0.1, 0.2])
    assert np.array_equal(results[4].rgb, read_rgb(demo / "cam2/color-000.png"))


@pytest.mark.parametrize(
    ("target", "sources"),
    [("cam1", ("cam0", "cam2")), ("CAM0", ("cam1", "cam2")), ("cam1:cam2@0.1", ("cam1", "cam2"))],
)
def test_default_sources_surround_the_target_and_are_never_it(demo, target, sources):
    assert list(render(demo, target=target).settings["sources"].values()) == [sources]


def test_the_pictures_do_not_depend_on_workers(demo):
    one, many = ([result.rgb for result in render(demo, "cam0,cam2", "cam1", workers=n)] for n in (1, 7))
    assert np.array_equal(one, many)


def test_a_dropped_job_releases_its_threads_at_once(demo):
    before, job = set(threading.enumerate()), render(demo, "cam0", "cam1", workers=2)
    next(job)
    assert set(threading.enumerate()) - before
    del job
    assert not set(threading.enumerate()) - before


@pytest.mark.parametrize("sources", ["cam0,cam2", "cam2,cam0"])
def test_a_short_source_is_refused_wherever_it_stands(demo, tmp_path, sources):
    scene = shutil.copytree(demo, tmp_path / "scene")
    for path in scene.glob("cam0/*-003.png"):
        path.unlink()
    with pytest.raises(DibrError, match=r"cam0.*has 3 frames, fewer than the 4 of .*cam2.*--frames 0:3"):
        render(scene, sources, "cam1")
    assert render(scene, sources, "cam1", frames=slice(3)).frames == range(3)


def test_the_truth_is_read_only_for_a_report(demo, tmp_path):
    scene = shutil.copytree(demo, tmp_path / "scene")
    (scene / "cam1/color-000.png").write_bytes(b"spoilt")
    render(scene, target="cam1").save(tmp_path / "a/%d.png")
    assert np.array_equal(read_rgb(tmp_path / "a/0.png"), next(render(demo, target="cam1")).rgb)
    with pytest.raises(DibrError, match=r"color-000\.png"):
        render(scene, target="cam1").save(tmp_path / "b/%d.png", report=tmp_path / "b.jsonl")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "cam9"}, "unknown camera 'cam9'; the scene has cam0, cam1, cam2"),
        ({"target": "cam0:cam1"}, "share of the way"),
        ({"target": "cam0:cam1@nan"}, "share of the way"),
        ({}, "name a target"),
        ({"views": 1}, "from 2"),
        ({"views": 3, "sources": "cam0"}, "two cameras"),
        ({"target": "cam1", "frames": slice(4, 9)}, "has 4 frames"),
        ({"target": "cam1", "frames": (0, 3)}, r"such as slice\(0, 3\), not \(0, 3\)"),
        ({"target": "cam1", "frames": "0:3"}, "not '0:3'"),
        ({"target": "cam1", "frames": slice(0, 2.5)}, "whole numbers"),
        ({"target": 1}, "camera's name, not int"),
        ({"target": "cam1", "sources": [pinhole((9, 9))]}, "camera's name, not Camera"),
        ({"target": "cam1", "workers": 0}, "workers"),
        ({"target": "cam1", "fps": "1/0"}, "frame rate"),
        ({"target": "cam1", "warp": "fancy"}, "full, plain"),
    ],
)
def test_mistakes_show_before_any_work(demo, options, cause):
    with pytest.raises(DibrError, match=cause):
        render(open_scene(demo), **options)


@pytest.mark.parametrize(
    ("scene", "sources", "target", "least"),
    [
        ("middlebury/Art", "view1,view5", "view3", 35),
        ("breakdancers", "cam0", "cam1", 30),
        ("stage-rig", None, "cam4", 32),
    ],
)
def test_public_data_against_its_own_cameras(data, scene, sources, target, least):
    assert next(render(data / scene, sources, target, frames=slice(1))).metrics["psnr_y"] > least
