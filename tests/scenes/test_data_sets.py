"""TUM's and Middlebury's folders, and scene files that take their cameras from elsewhere."""

import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage.data import stereo_motorcycle

import room
from dibr_engine import Camera, DibrError, Lens, open_scene, render, repair, write_scene
from mpeg import depth_planes, planes, vsrs_cameras, write_rvs, write_vsrs, write_yuv
from support import box_scene, pinhole, psnr, read_rgb, red_columns, run_dibr

KINECT = [[517.3, 0, 318.6], [0, 516.5, 255.3], [0, 0, 1]]


@pytest.fixture(scope="module")
def tum(tmp_path_factory):
    """A camera that moves right at 1 m/s and turns. Depth is 9 ms late, frame 2 has none, and frame 0 is absent."""
    folder = tmp_path_factory.mktemp("tum") / "rgbd_dataset_freiburg1_room"
    for kind in "rgb", "depth":
        (folder / kind).mkdir(parents=True)
        (folder / f"{kind}.txt").write_text(
            "# timestamp filename\n"
            + "".join(
                f"{100 + n / 10 + 0.009 * (kind == 'depth')} {kind}/{n}.png\n"
                for n in range(5)
                if (kind, n) != ("depth", 2)
            )
        )
    for n in range(1, 5):
        camera = replace(pinhole((640, 480), center=(n / 10, 0, 0), turn=(0, -n / 50, 0)), intrinsics=KINECT)
        rgb, inverse_depth = room.photograph(camera)
        depth = np.rint(5000 / inverse_depth).astype(np.uint16)
        depth[200:240, 100:130] = 0
        cv2.imwrite(str(folder / f"rgb/{n}.png"), rgb[..., ::-1])
        cv2.imwrite(str(folder / f"depth/{n}.png"), depth)
    times = np.arange(-0.05, 0.6, 0.037)
    rows = [
        (100 + t, t, 0, 0, 0, sign * np.sin(t / 10), 0, sign * np.cos(t / 10))
        for t, sign in zip(times, [1, -1] * 9, strict=True)
    ]
    np.savetxt(folder / "groundtruth.txt", rows, header="timestamp tx ty tz qx qy qz qw")
    return folder


def test_tum_frames_are_paired_by_time_and_rendered_to_a_later_pose(tum):
    results = list(render(tum, target="camera+1"))
    assert [result.view.camera.center[0] for result in results] == pytest.approx([0.3, 0.4])
    for result, number in zip(results, (3, 4), strict=True):
        truth = read_rgb(tum / f"rgb/{number}.png")
        assert psnr(result.rgb, truth, ~result.holes) > 40
        assert result.metrics["psnr_y"] == pytest.approx(psnr(result.rgb, truth), abs=1e-3)
    assert render(tum, target="camera-2").frames == range(2, 3)
    assert "1 of its 4 colour frames have no depth" in open_scene(tum).notes[0]


def test_a_tum_folder_is_repaired_with_its_poses(tum, tmp_path):
    camera = replace(pinhole((640, 480), center=(0.3, 0, 0), turn=(0, -0.06, 0)), intrinsics=KINECT)
    result = list(repair(tum, filler="temporal"))[1]
    assert result.view.camera.center == pytest.approx([1500, 0, 0])
    assert np.abs(result.depth - 5000 / room.photograph(camera)[1]).max() < 40
    assert run_dibr("repair", tum, "--filler", "background", "-o", tmp_path / "%d.png").returncode == 0
    assert cv2.imread(str(tmp_path / "2.png"), cv2.IMREAD_UNCHANGED).all()
    with pytest.raises(DibrError, match="name its depth too"):
        repair(tum / "rgb")


def test_a_real_kinect_frame_is_carried_to_a_later_pose(data):
    real = [read_rgb(path) for path in sorted((data / "tum-fr1-rpy/rgb").iterdir())]
    results = render(data / "tum-fr1-rpy", target="camera+5", filler="none")
    gains = [
        psnr(r.rgb, real[r.frame + 5], ~r.holes) - psnr(real[r.frame], real[r.frame + 5], ~r.holes) for r in results
    ]
    assert len(gains) == 19 and np.mean(gains) > 6


def test_middlebury_2003(tmp_path):
    rgb, depth = (cv2.copyMakeBorder(a, 0, 0, 0, 350, cv2.BORDER_REPLICATE) for a in box_scene(80, 8))
    cv2.imwrite(str(tmp_path / "im2.ppm"), rgb[..., ::-1])
    cv2.imwrite(str(tmp_path / "disp2.pgm"), depth.astype(np.uint8))
    assert [red_columns(next(render(tmp_path, target=name)).rgb)[0] for name in ("im4", "im6")] == [30, 20]


def test_middlebury_2014(tmp_path):
    left, right, disparity = stereo_motorcycle()
    for name, array in ("im0.png", left[..., ::-1]), ("im1.png", right[..., ::-1]), ("disp0GT.pfm", disparity):
        cv2.imwrite(str(tmp_path / name), array)
    cameras = "".join(f"cam{n}=[994.978 0 {cx}; 0 994.978 254.877; 0 0 1]\n" for n, cx in enumerate((311.193, 342.279)))
    (tmp_path / "calib.txt").write_text(cameras + "doffs=31.086\nbaseline=193.001\nwidth=741\nheight=500\n")
    assert next(render(tmp_path, target="im1")).metrics["psnr_y"] > psnr(left, right) + 9
    depth = 1 / next(render(tmp_path, "im0", "im0")).inverse_depth[250, 300]
    assert depth == pytest.approx(994.978 * 193.001 / (disparity[250, 300] + 31.086), rel=1e-5)


@pytest.fixture
def distorted(tmp_path):
    """A COLMAP model of two barrel lenses, with pictures whose rays OpenCV worked out."""
    (tmp_path / "sparse/0").mkdir(parents=True)
    (tmp_path / "sparse/0/cameras.txt").write_text("1 RADIAL 200 150 170 100 75 -0.2 0.04\n")
    (tmp_path / "sparse/0/images.txt").write_text("1 1 0 0 0 0 0 0 1 a.png\n\n2 1 0 0 0 -0.4 0 0 1 b.png\n\n")
    pixels = np.dstack(np.meshgrid(np.arange(200.0), np.arange(150.0))).reshape(-1, 1, 2)
    ideal = cv2.undistortPoints(pixels, pinhole((200, 150), 170).intrinsics.copy(), np.array([-0.2, 0.04, 0, 0]))
    for name, x in ("a", 0), ("b", 0.4):
        rgb, inverse_depth = room.trace(
            np.array([x, 0, 0]), np.dstack([ideal.reshape(150, 200, 2), np.ones((150, 200))])
        )
        cv2.imwrite(str(tmp_path / f"{name}.png"), rgb[..., ::-1])
        np.save(tmp_path / f"{name}.npy", 1 / inverse_depth)
    (tmp_path / "scene.toml").write_text(
        'calibration = "sparse"\ncolor = "{name}"\ndepth = "{stem}.npy"\n'
        'depth_values = { kind = "metric", scale = 1 }\n'
    )
    return tmp_path


@pytest.mark.parametrize("filler", ["temporal", "depth-dictionary", "hhf"])
def test_a_scene_file_takes_cameras_from_colmap_with_their_distortion(distorted, filler):
    def score():
        result = next(render(distorted, target="b", filler=filler))
        return psnr(result.rgb[:25], read_rgb(distorted / "b.png")[:25], ~result.holes[:25])  # Above the ball.

    applied = score()
    with (distorted / "scene.toml").open("a") as file:
        file.write("[cameras.a]\ndistortion = []\n[cameras.b]\ndistortion = []\n")
    assert applied > max(score() + 6, 45)


def test_a_calibration_without_poses_says_so(distorted):
    (distorted / "sparse/0/images.txt").unlink()
    with pytest.raises(DibrError, match=r"camera 1: has no cam_from_world, nor is it in cameras\.txt"):
        open_scene(distorted)


def test_the_written_scene_file_renders_the_same(tum, distorted, shots, tmp_path):
    away = [replace(shot, r=-shot.r, z=-shot.z) for shot in shots]
    scenes = {
        tum: "camera+1",
        distorted: "b.png",
        write_vsrs(tmp_path / "v", away, 1.8, 10, 1, chroma=False): "param_1",
    }
    for n, (scene, target) in enumerate([*scenes.items(), (write_rvs(tmp_path / "r", shots, 1.8, 10), "v1")]):
        write_scene(scene, ours := tmp_path / f"else where/{n}.toml")
        assert np.array_equal(next(render(ours, target=target)).rgb, next(render(scene, target=target)).rgb)


def test_a_panorama_in_a_scene_file_needs_no_intrinsics(tmp_path):
    pose = "cam_from_world = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]"
    (tmp_path / "scene.toml").write_text(f'[cameras.a]\nlens = "equirectangular"\nsize = [360, 180]\n{pose}')
    camera = open_scene(tmp_path).cameras["a"]
    assert isinstance(camera, Camera) and camera.lens == Lens("equirectangular") and camera.wraps


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[2].glob("sequences/scenes/*.toml")), ids=lambda p: p.stem
)
def test_the_ready_scene_files_find_their_footage(path, tmp_path, shots):
    file = tomllib.loads(path.read_text())
    shutil.copy(path, tmp_path / "scene.toml")
    if "calibParams" in file["calibration"]:
        record = "1 0 0  0 1 0  0 0 1  0 0  1 0 0 0  0 1 0 0  0 0 1 0"
        (tmp_path / file["calibration"]).write_text(f"0 {record}\n")
        (tmp_path / "cam0").mkdir()
        for key in "color", "depth":
            cv2.imwrite(str(tmp_path / (file[key].format(name="cam0") % 0)), np.zeros(file["size"][::-1], np.uint8))
    else:
        (tmp_path / file["calibration"]).write_text(
            "".join(vsrs_cameras(shots[:1]).replace("param_0", name) + "\n" for name in file["cameras"])
        )
        for table in file["cameras"].values():
            write_yuv(tmp_path / table["color"], [planes(np.zeros((*file["size"][::-1], 3)))])
            if "depth" in table:
                write_yuv(tmp_path / table["depth"], [depth_planes(np.ones(file["size"][::-1]), 1, 2)])
    scene = open_scene(tmp_path)
    assert scene.sources and all(scene.view(name).size == tuple(file["size"]) for name in scene.sources)


@pytest.mark.parametrize("axis", ["camera", "ray"])
def test_a_fisheye_of_180_degrees_with_black_corners(tmp_path, axis):
    u, v = (np.indices((200, 200))[::-1] - 99.5) * np.pi / 200
    angle = np.hypot(u, v)
    rgb, inverse_distance = room.trace(
        np.zeros(3), np.dstack([u / angle * np.sin(angle), v / angle * np.sin(angle), np.cos(angle)])
    )
    cv2.imwrite(str(tmp_path / "c.png"), rgb[..., ::-1] * (angle < np.pi / 2)[..., None])
    np.save(
        tmp_path / "d.npy",
        np.where(angle < np.pi / 2, (np.cos(angle) if axis == "camera" else 1) / inverse_distance, np.nan),
    )
    (tmp_path / "scene.toml").write_text(
        f'[cameras.f]\nlens = "fisheye"\nintrinsics = [[{200 / np.pi}, 0, 99.5], [0, {200 / np.pi}, 99.5], [0, 0, 1]]\n'
        'cam_from_world = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]\ncolor = "c.png"\ndepth = "d.npy"\n'
        f'depth_values = {{ kind = "metric", scale = 1, axis = "{axis}" }}'
    )
    target = room.panorama((360, 180), (0.1, 0.05, 0.1))
    result = next(render(tmp_path, target=target))
    seen = cv2.erode(np.uint8(~result.holes), np.ones((5, 5))) > 0
    assert seen.mean() > 0.35 and psnr(result.rgb, room.photograph(target)[0], seen) > 35


def test_a_scene_file_s_patterns_and_size_are_not_passed_over(distorted):
    text = (distorted / "scene.toml").read_text()
    (distorted / "scene.toml").write_text(text.replace("{stem}.npy", "dpeth/{stem}.npy"))
    with pytest.raises(DibrError, match=r"no file fits dpeth/\{stem\}"):
        render(distorted, target="b")
    (distorted / "scene.toml").write_text("size = [100, 75]\n" + text)
    with pytest.raises(DibrError, match="is 200x150 in the calibration"):
        open_scene(distorted)
