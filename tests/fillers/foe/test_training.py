import json
import zipfile

import cv2
import numpy as np
import pytest

from dibr_engine import DibrError, Workers, repair_depth
from dibr_fillers.foe.learning import DITHER, Learner, resample_interior
from dibr_fillers.foe.pairs import find_pairs
from dibr_fillers.foe.prior import Prior
from dibr_fillers.foe.settings import Training
from dibr_fillers.foe.training import train_prior
from support import box_scene, run_dibr, texture

QUICK = {"patches": 8, "side": 12, "reduce": 1, "steps": 6, "batch": 3}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pairs").mkdir()
    for i in range(2):
        cv2.imwrite(str(tmp_path / f"pairs/rgb_{i}.png"), texture(40, 100, i))
        cv2.imwrite(str(tmp_path / f"pairs/depth_{i}.png"), box_scene(1000 + i, 3000)[1].astype(np.uint16))
    return tmp_path / "pairs"


def interrupt(folder, output, settings):
    def stop(steps):
        if steps == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_prior([folder], output, settings, progress=stop)


def test_the_samples_of_a_learned_prior_have_the_datas_statistics():
    rng = np.random.default_rng(0)
    data = rng.normal(0, 8, (100, 1, 16, 1)).cumsum(axis=2) + rng.normal(0, 3, (100, 1, 16, 16))  # Noisy stripes.
    learner = Learner(data.astype(np.float32), Training("depth", side=16, steps=300, batch=8))
    state = learner.start()

    def steps(patches):
        return np.array([np.diff(patches[..., 2:-2, 2:-2], axis=axis).std() for axis in (2, 3)])

    def sampled():
        samples = data.astype(np.float32)
        for patch in [*samples] * 10:
            resample_interior(patch, learner.prior(state).experts, rng)
        return steps(samples)

    wanted = pytest.approx(steps(data + rng.normal(0, DITHER, data.shape)), rel=0.1)
    assert sampled() != wanted
    with Workers(1) as workers:
        while state.step < 300:
            learner.advance(state, workers)
    assert sampled() == wanted


def test_a_resumed_run_ends_the_same_on_any_workers(folder, tmp_path):
    whole, steps = train_prior([folder], tmp_path / "whole.npz", Training(**QUICK), workers=1), []
    interrupt(folder, tmp_path / "parts.npz", Training(**QUICK))
    assert not (tmp_path / "parts.npz").exists()
    train_prior([folder], tmp_path / "parts.npz", Training(**QUICK), workers=3, progress=steps.append)
    parts = Prior.load(tmp_path / "parts.npz")
    assert (
        steps[0] > 0 and np.array_equal(parts.filters, whole.filters) and np.array_equal(parts.weights, whole.weights)
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["pairs", "parts.npz", "whole.npz"]
    other = train_prior([folder], tmp_path / "other.npz", Training(**QUICK, seed=1))
    assert not np.allclose(other.filters, whole.filters)


def test_a_checkpoint_of_other_pictures_is_refused(folder, tmp_path):
    interrupt(folder, tmp_path / "prior.npz", Training(**QUICK))
    cv2.imwrite(str(folder / "rgb_0.png"), texture(40, 100, 9))
    with pytest.raises(DibrError, match="other pictures or settings"):
        train_prior([folder], tmp_path / "prior.npz", Training(**QUICK))


@pytest.mark.parametrize("channels", ["joint", "depth"])
def test_the_command_makes_a_prior_that_the_filler_uses(folder, tmp_path, channels):
    words = ["train-prior", folder, "-o", tmp_path / "p.npz", "--channels", channels]
    words += [f"--{name}={value}" for name, value in QUICK.items()]
    assert (done := run_dibr(*words, text=True)).returncode == 0, done.stderr
    prior = Prior.load(tmp_path / "p.npz")
    assert prior.channels == channels and np.abs(prior.filters.sum(axis=(2, 3))).max() < 1e-9
    rgb, depth = box_scene()
    depth[5:20, 30:50] = 0
    fillers = f"foe:prior={tmp_path / 'p.npz'}", f"foe:channels={channels}"
    assert not np.allclose(*(repair_depth(rgb, depth, filler=filler, edges="mean") for filler in fillers))
    assert "--overwrite" in run_dibr(*words, text=True).stderr


@pytest.mark.parametrize(
    ("color", "depth"),
    [
        ("001.jpg", "001.png"),
        ("rgb/001.png", "depth/001.png"),
        ("a/rgb_00050.jpg", "a/sync_depth_00050.png"),
        ("Frame-1.Color.PNG", "Frame-1.Depth.PNG"),
        ("Art/view1.png", "Art/disp1.png"),
    ],
)
def test_usual_names_are_paired(tmp_path, color, depth):
    for name in (color, depth, "notes.txt", "alone.png", "._001.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_pairs(tmp_path) == [(tmp_path / color, tmp_path / depth)]


def test_folders_that_cannot_be_used(folder, tmp_path):
    with pytest.raises(DibrError, match=r"rgb_\d.png.*--reduce"):
        train_prior([folder], tmp_path / "p.npz")
    (folder / "color_0.png").touch()
    with pytest.raises(DibrError, match="cannot tell colour from depth"):
        find_pairs(folder)
    (tmp_path / "empty").mkdir()
    with pytest.raises(DibrError, match="no pairs"):
        find_pairs(tmp_path / "empty")


def version_1(**changes):
    return {
        "kind": "prior",
        "format_version": 1,
        "filters": np.ones((2, 1, 3, 3)),
        "weights": np.full((2, 15), 1 / 15),
        "training": json.dumps({"seed": 4}),
    } | changes


def test_format_version_1_opens(tmp_path):
    np.savez(tmp_path / "p.npz", **version_1())
    prior = Prior.load(tmp_path / "p.npz")
    assert (prior.channels, prior.training, prior.filters.sum()) == ("depth", {"seed": 4}, 18)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "version 2"),
        ({"kind": "checkpoint"}, "is a checkpoint"),
        ({"filters": np.ones((2, 1, 5, 5))}, "filters are"),
        ({"filters": np.full((2, 1, 3, 3), np.nan)}, "must lie"),
        ({"weights": np.ones((2, 15))}, "sum to 1"),
        ({"filters": np.array([print], object)}, "not a prior"),
        ({"filters": np.zeros(1 << 20)}, "holds over"),
    ],
)
def test_a_bad_prior_is_refused(tmp_path, changes, message):
    np.savez_compressed(tmp_path / "p.npz", **version_1(**changes))
    with pytest.raises(DibrError, match=f"p.npz.*{message}"):
        repair_depth(*box_scene(), filler=f"foe:prior={tmp_path / 'p.npz'}")


def test_a_file_that_is_no_prior_is_refused(tmp_path):
    (tmp_path / "text.npz").write_text("hello")
    zipfile.ZipFile(tmp_path / "empty.npz", "w").close()
    for name in ("text.npz", "empty.npz", "missing.npz"):
        with pytest.raises(DibrError, match=name):
            Prior.load(tmp_path / name)
