import csv
import functools
import sys
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import dibr_engine as dibr
from dibr_engine import DibrError, FillerSpec, compare, pipeline
from support import box_scene, film, read_report, texture, write_pictures

FILES = ["figure.png", "frames.csv", "report.html", "report.jsonl", "table.csv", "table.md", "table.tex"]


def gray(rgb, holes):
    return np.full_like(rgb, 128)


def spec(name, fill, **fields):
    return FillerSpec(name, "", lambda _: SimpleNamespace(fill=fill), **fields)


@pytest.fixture
def job(demo):
    return dibr.render(demo, "cam0", "cam1")


@pytest.fixture
def small(tmp_path):
    """A stereo job of five tiny frames, with a truth."""
    color, depth = film(tmp_path)
    return dibr.stereo(color, depth, keep="left", strength=8, truth=color)


def test_each_filler_scores_as_it_does_in_a_render_of_its_own(demo, job, tmp_path):
    fillers = ["temporal+hhf", "fmm", "hhf:depth_adaptive=true", "none", "background"]
    result = compare(job, fillers, output=tmp_path)
    header, rows, summary = read_report(tmp_path / "report.jsonl")
    for filler in fillers:
        alone = [each.metrics | {"ms": 0} for each in dibr.render(demo, "cam0", "cam1", filler=filler)]
        ours = [row | {"ms": 0} for row in rows if row["filler"] == filler]
        assert [{key: row[key] for key in alone[0]} for row in ours] == alone
        assert result[filler].metrics["psnr_y"] == pytest.approx(np.mean([each["psnr_y"] for each in alone]))
    scores = [line["psnr_y"] for line in summary["ranking"]]
    assert scores == sorted(scores, reverse=True)
    assert [standing.rank for standing in result.standings] == [1, 2, 3, 4, 5]
    assert header["fillers"]["hhf:depth_adaptive=true"][0]["depth_adaptive"] is True
    assert sorted(path.name for path in tmp_path.iterdir()) == FILES
    assert cv2.imread(str(tmp_path / "figure.png")).std() > 10
    with (tmp_path / "table.csv").open(newline="") as file:
        last = list(csv.DictReader(file))[-1]
    assert last["filler"] == "none"
    assert float(last["to_best_low"]) < scores[-1] - scores[0] < float(last["to_best_high"]) < 0


def test_each_view_is_warped_once(job, monkeypatch):
    calls, warp = [], pipeline.warp
    monkeypatch.setattr(pipeline, "warp", lambda *a, **k: calls.append(1) or warp(*a, **k))
    compare(job, ["hhf", "background", gray])
    assert len(calls) == 4


def test_fillers_get_the_same_random_numbers_and_untouched_views(small):
    def noise(view, context):
        view.color[:, view.holes] = context.rng.integers(0, 255, view.holes.sum())
        view.holes[:] = False
        return view

    result = compare(small, [spec("noise", noise, in_place=True)] * 2)
    assert [(each.rank, each.filler) for each in result.standings] == [(1, "noise"), (1, "noise (2)")]
    assert result["noise"].differences["noise (2)"].high == 0


def test_warm_up_is_left_out_of_the_time_and_of_a_filler_s_memory(small, monkeypatch):
    clock, instances = SimpleNamespace(now=0.0), []
    monkeypatch.setattr(pipeline, "time", SimpleNamespace(perf_counter=lambda: clock.now))

    class SlowToStart:
        def __init__(self, options):
            self.frames = []
            instances.append(self)

        def fill(self, view, context):
            clock.now += 0.002 if clock.now else 60
            self.frames.append(context.frame)
            return view

    result = compare(small, [FillerSpec("slow", "", SlowToStart, stateful=True)])
    assert result["slow"].metrics["ms"] == pytest.approx(2)
    assert [frame for instance in instances[1:] for frame in instance.frames] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("crash", [lambda: 1 / 0, lambda: sys.exit(3), lambda: None], ids=["raises", "exits", "None"])
def test_a_filler_that_crashes_is_a_failed_row(small, tmp_path, crash):
    late = spec("late", lambda view, context: crash() if context.frame == 2 else view)
    result = compare(small, [late, "hhf"], output=tmp_path / "out")
    assert [(each.rank, each.filler, each.metrics["frames"]) for each in result.standings] == [
        (1, "hhf", 5),
        (None, "late", 0),
    ]
    assert "late failed on frame 2" in result["late"].failure
    assert all("failed on frame 2" in (tmp_path / "out" / name).read_text() for name in FILES[2:])


def test_when_all_fail_the_folder_says_why(small, tmp_path):
    result = compare(small, {"mine": lambda rgb, holes: rgb[:1]}, output=tmp_path / "out")
    assert "returned shape" in str(result)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == FILES


def test_by_default_every_filler_of_the_plane_runs(tmp_path):
    rgb, depth = box_scene(1000, 3000)
    holed = depth.astype(np.uint16)
    holed[15:20, 56:64] = 0
    color, truth = write_pictures(tmp_path / "c", [rgb]), write_pictures(tmp_path / "t", [depth.astype(np.uint16)])
    result = compare(dibr.repair(color, write_pictures(tmp_path / "d", [holed]), truth=truth), output=tmp_path / "out")
    assert result.rank_by == "depth_rmse"
    assert {each.filler for each in result.standings if each.rank} >= {"background", "colorization", "foe"}
    assert not {"fmm", "none"} & {each.filler for each in result.standings}
    assert result["colorization"].metrics["depth_rmse"] < 10 < result["background"].metrics["depth_rmse"]
    result = compare(dibr.stereo(color, truth, depth_kind="metric", strength=6))
    assert result.rank_by == "ms"
    assert {each.filler for each in result.standings if each.rank} >= {"fmm", "hhf", "sparse-dictionary", "temporal"}
    assert not {"colorization", "none"} & {each.filler for each in result.standings}


def test_scenes_weigh_the_same_and_the_interval_is_across_them(job, small, tmp_path):
    result = compare({"rig": job, "film": small}, ["hhf", gray], rank_by="psnr_holes", output=tmp_path / "out")
    hhf, other = ([result[name].scenes[scene]["psnr_holes"] for scene in ("rig", "film")] for name in ("hhf", "gray"))
    gaps, difference = np.subtract(hhf, other), result["hhf"].differences["gray"]
    assert result["hhf"].metrics["psnr_holes"] == pytest.approx(np.mean(hhf))
    assert difference.high == pytest.approx(gaps.mean() + 12.7062 * np.ptp(gaps) / 2, rel=1e-4)
    rows = read_report(tmp_path / "out/report.jsonl")[1]
    assert {(row["scene"], row["view"]) for row in rows} == {("rig", "cam1"), ("film", "right")}


def test_a_truth_that_ends_early_scores_the_frames_that_it_has(tmp_path):
    truth = write_pictures(tmp_path / "truth", [texture(40, 100)] * 2) / "%03d.png"
    result = compare(dibr.stereo(*film(tmp_path), keep="left", truth=truth), ["hhf", gray])
    assert result.rank_by == "psnr_y"
    assert np.isfinite(result["hhf"].differences["gray"].low)


def test_an_earlier_result_is_refused_before_any_work(small, tmp_path):
    (tmp_path / "table.tex").write_text("mine")
    calls = []
    with pytest.raises(DibrError, match=r"table\.tex: exists already"):
        compare(small, [lambda rgb, holes: calls.append(1)], output=tmp_path)
    assert not calls
    assert sorted(path.name for path in tmp_path.iterdir()) == ["color.mkv", "depth.mkv", "table.tex"]


def test_what_cannot_be_compared(small, tmp_path):
    repair = dibr.repair(tmp_path / "color.mkv", tmp_path / "depth.mkv")
    for arguments, message in [
        (("Ballet",), "takes one job or more"),
        (([],), "takes one job or more"),
        (([small, repair],), "cannot be in one comparison"),
        ((repair, ["hhf"]), "hhf does not fill depth"),
        ((small, ["hff"]), "unknown filler 'hff'"),
        ((small, [3]), "not a int"),
        ((small, ["hhf"] * 101), "up to 100"),
    ]:
        with pytest.raises(DibrError, match=message):
            compare(*arguments)


def sensor(folder, hole=np.s_[15:20, 56:64], **options):
    rgb, depth = box_scene(1000, 3000)
    truth, holed = depth.astype(np.uint16), depth.astype(np.uint16)
    holed[hole] = 0
    color, holed, truth = (write_pictures(folder / str(i), [each]) for i, each in enumerate((rgb, holed, truth)))
    return dibr.repair(color, holed, truth=truth, **options)


def test_depth_that_is_left_unfilled_ranks_last(tmp_path):
    idle = spec("idle", lambda view, context: view, fills={"depth"}, final=True)
    result = compare(sensor(tmp_path), [idle, "colorization"])
    assert (result.rank_by, result["idle"].rank, result["idle"].metrics["bad_pixels"]) == ("depth_rmse", 2, 1)


def test_no_holes_are_not_taken_for_no_truth(tmp_path):
    for name, options in {"whole": {"hole": np.s_[:0]}, "spared": {"max_hole": 3}}.items():
        table = str(compare(sensor(tmp_path / name, **options), ["background"]))
        assert "no holes" in table and "no truth" not in table


def guesser(name, share, when):
    """Reports that so much of the picture was guessed, in some frames."""

    def fill(view, context):
        guessed = np.arange(view.holes.size).reshape(view.holes.shape) < share(context.frame) * view.holes.size
        return replace(view, extras={"guessed": guessed} if when(view, context) else {})

    return spec(name, fill)


def test_differences_pair_the_frames_that_both_have_and_a_filler_with_none_is_last(small, tmp_path):
    early = guesser("early", lambda frame: frame / 10, lambda view, context: context.frame < 4)
    late = guesser("late", lambda frame: frame / 10 + 0.25, lambda view, context: context.frame > 1)
    result = compare(small, ["hhf", late, early], rank_by="guessed_fraction", output=tmp_path / "out")
    assert [(each.rank, each.filler) for each in result.standings] == [(1, "early"), (2, "late"), (3, "hhf")]
    assert result["late"].differences["early"].mean == pytest.approx(0.25, abs=1e-3)
    assert not result["hhf"].differences
    assert "Last for lack of guessed_fraction: hhf." in str(result)


def test_differences_pair_the_scenes_that_both_have(job, small, tmp_path):
    always = guesser("always", lambda frame: 0.5, lambda view, context: True)
    picky = guesser("picky", lambda frame: 0.25, lambda view, context: view.size == (100, 40))
    result = compare([job, small], [always, picky], rank_by="guessed_fraction", output=tmp_path / "out")
    assert result["always"].differences["picky"].mean == pytest.approx(0.25)


def test_a_figure_that_cannot_rank_is_named(small):
    assert "Cannot rank by depth_rmse" in str(compare(small, ["hhf"], rank_by="depth_rmse"))


def test_an_eye_that_is_the_input_is_left_out(tmp_path):
    color, _ = film(tmp_path)
    depth = write_pictures(tmp_path / "d", [box_scene(n, 2)[1].astype(np.uint8) for n in (2, 200, 200, 2, 200)])
    compare(dibr.stereo(color, depth, keep="left", strength=8), ["hhf"], output=tmp_path / "out")
    assert [row["view"] for row in read_report(tmp_path / "out/report.jsonl")[1]] == ["right"] * 5


def test_a_view_that_is_a_source_is_left_out_though_it_has_a_truth(demo, job):
    both = compare(dibr.render(demo, "cam0", ["cam0", "cam1"]), ["hhf"])
    assert both["hhf"].metrics["psnr_y"] == compare(job, ["hhf"])["hhf"].metrics["psnr_y"]


def test_scenes_without_a_truth_stay_out_of_the_means(job, tmp_path):
    result = compare({"rig": job, "film": dibr.stereo(*film(tmp_path))}, ["hhf", gray], output=tmp_path / "out")
    assert result["hhf"].metrics == pytest.approx(result["hhf"].scenes["rig"])
    assert "Left out for lack of a truth: 5 frames of film." in str(result)


def test_partials_and_callable_objects_have_names(small):
    class Smear:
        def __call__(self, rgb, holes):
            return rgb

    result = compare(small, [functools.partial(gray), Smear(), functools.partial(Smear())])
    assert {each.filler for each in result.standings} == {"gray", "Smear", "Smear (2)"}
