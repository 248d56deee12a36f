"""Moving cameras, and the choice among many sources."""

import itertools

import cv2
import numpy as np
import pytest

import room
from dibr_engine import DibrError, open_scene, parallax, render
from dibr_sequences.stage import photograph
from support import box_scene, pinhole, psnr, read_video, run_dibr, write_pictures


def write_rig(folder, cameras, gains=None, far=10):
    tables = []
    for n, camera in enumerate(cameras):
        (rgb, inverse_depth), near = room.photograph(camera), 0.5 + n / 50  # Each has a range of its own.
        cv2.imwrite(str(folder / f"v{n}.png"), np.uint8(rgb[..., ::-1] * (gains[n] if gains else 1)))
        cv2.imwrite(str(folder / f"d{n}.png"), np.uint16(65535 * (inverse_depth - 1 / far) / (1 / near - 1 / far)))
        tables.append(
            f'[cameras.v{n}]\nsize = {list(camera.size)}\ncolor = "v{n}.png"\ndepth = "d{n}.png"\n'
            f"intrinsics = {camera.intrinsics.tolist()}\ncam_from_world = {camera.cam_from_world.tolist()}\n"
            f'depth_values = {{ kind = "inverse", near = {near}, far = {far} }}\n'
        )
    (folder / "scene.toml").write_text("".join(tables))
    return folder


def test_a_sweep_goes_through_the_rig_and_back(demo):
    results = list(render(demo, path="sweep"))
    assert [result.view.camera.center[0] for result in results] == pytest.approx([-0.2, 0, 0.2, 0], abs=1e-9)
    results = list(render(demo, target="cam0:cam1", path="sweep", length=6))
    assert [result.view.camera.center[0] for result in results] == pytest.approx([-0.2, -0.15, -0.05, 0, -0.05, -0.15])
    for result, shown in zip(results, (0, 1, 2, 3, 3, 2), strict=True):
        assert psnr(result.rgb, photograph(result.view.camera, shown / 30)[0]) > 33


def test_an_orbit_circles_its_camera_and_holds_the_subject_still(demo):
    cameras = [result.view.camera for result in render(demo, target="cam1", path="orbit", filler="none")]
    radius = cameras[0].center[0]
    assert radius > 0.01
    assert np.array([each.center for each in cameras]) / radius == pytest.approx(
        np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]]), abs=1e-9
    )
    spreads = [np.ptp([each.project([0, 0, z])[0] for each in cameras], axis=0).max() for z in np.arange(2, 9, 0.02)]
    assert min(spreads) < 0.1 < max(spreads)


def test_a_trace_needs_a_pose_for_each_frame(demo, tmp_path):
    (tmp_path / "t.csv").write_text("0,0,0,0,0,0\n0,-0.2,0,0,0,0\n")
    with pytest.raises(DibrError, match=r"t.csv: has 2 poses for 4 frames; --frames :2"):
        render(demo, path=tmp_path / "t.csv")
    last = list(render(demo, path=tmp_path / "t.csv", frames=slice(2)))[1]
    assert last.view.camera.center == pytest.approx([0.2, 0, 0])
    with pytest.raises(DibrError, match="a path is sweep, orbit or a pose trace"):
        render(demo, path="spin")


def test_a_grid_of_sources_of_two_sizes_gives_each_view_a_few(tmp_path):
    places = itertools.product(np.arange(-2, 3) / 8, repeat=2)
    cameras = [pinhole((120 + n % 2 * 60, 80 + n % 2 * 40), 80 + n % 2 * 40, (*at, 0)) for n, at in enumerate(places)]
    target = pinhole((120, 80), 90, (0.19, -0.18, 0))
    job = render(write_rig(tmp_path, cameras), target=target)
    assert job.settings["sources"]["virtual"] == ("v15", "v16", "v20", "v21")
    assert psnr(next(job).rgb, room.photograph(target)[0]) > 35
    assert len(render(tmp_path, target=target, nearest=8).settings["sources"]["virtual"]) in range(8, 13)


def test_sources_that_look_outward_make_a_whole_ring(tmp_path):
    turns = np.arange(12) * np.pi / 6
    cameras = [pinhole((80, 80), 70, (0.1 * np.sin(turn), 0, 0.1 * np.cos(turn)), (0, -turn, 0)) for turn in turns]
    target = room.panorama((360, 40), (0, 0, 0.08), down=(-20, 20))
    result = next(render(write_rig(tmp_path, cameras), target=target))
    assert result.holes.mean() < 0.01 and psnr(result.rgb, room.photograph(target)[0]) > 35


def test_no_pop_where_the_sources_change(tmp_path):
    """Neighbours differ in exposure by a fifth, so a sudden change of sources would show."""
    cameras = [pinhole((96, 64), 80, (x, 0.1 * (n % 3), 0)) for n, x in enumerate(np.arange(10) / 12)]
    scene = open_scene(write_rig(tmp_path, cameras, [0.8, 1] * 5))
    (tmp_path / "t.csv").write_text("".join(f"0,{-x},-0.05,0,0,0\n" for x in np.linspace(0, 0.7, 280)))
    job = render(scene, target="v0", path=tmp_path / "t.csv", filler="background")
    gains = [result.rgb.mean() / room.photograph(result.view.camera)[0].mean() for result in job]
    assert np.ptp(gains) > 0.03 and np.abs(np.diff(gains)).max() < 0.006


@pytest.mark.parametrize(("path", "places"), [("sweep", [0, -4, 0, 4]), ("orbit", [-4, -4j, 4, 4j])])
def test_a_photo_becomes_a_parallax_clip(tmp_path, path, places):
    rgb, depth = box_scene(200, 0)
    rgb[18:22, 10:14] = 255
    depth[10:30, 25:75] = 200  # The subject, which stays where it is.
    color, gray = (write_pictures(tmp_path / name, [each]) for name, each in (("c", rgb), ("d", np.uint8(depth))))
    for result, place in zip(parallax(color, gray, path=path, length=4, strength=4), places, strict=True):
        y, x = np.nonzero(result.rgb.min(axis=2) > 200)
        assert complex(11.5 - x.mean(), 19.5 - y.mean()) == pytest.approx(place, abs=0.1)
        assert np.array_equal(result.rgb[14:26, 40:60], rgb[14:26, 40:60])


def test_the_command_names_the_clip(tmp_path):
    rgb, depth = box_scene(200, 0)
    cv2.imwrite(str(tmp_path / "me.jpg"), rgb)
    np.save(tmp_path / "depth.npy", depth)
    assert run_dibr("render", "me.jpg", "depth.npy", "--length", 7, cwd=tmp_path).returncode == 0
    assert len(read_video(tmp_path / "me_orbit.mp4")) == 7
    assert "--to does not apply to a photo" in run_dibr("render", "me.jpg", "depth.npy", "--to", "a", text=True).stderr


def test_an_orbit_stays_inside_a_room_of_nearly_even_depth(tmp_path):
    scene = write_rig(tmp_path, [pinhole((60, 40), 20, (0.1, 0, 0), (0, np.pi, 0))])
    cameras = [result.view.camera for result in render(scene, path="orbit", length=4, strength=20)]
    assert all(0.2 < np.linalg.norm(each.center) < room.ROOM_RADIUS for each in cameras)
