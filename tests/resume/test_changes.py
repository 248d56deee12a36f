"""Pieces of one job never end up in another."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from pydantic import create_model

from dibr_engine import DibrError, open_scene, render
from dibr_engine.io.encoding import FORMATS
from dibr_engine.registry import installed
from long_jobs import Stop, contents, job_of, pictures, pieces, stop_after
from support import write_pictures


def begun(job, output, frames=9, **options):
    with suppress(Stop):
        job.save(output, progress=stop_after(frames), **options)
    assert pieces(output.parent)


def test_other_options_are_refused_and_cost_nothing(film, tmp_path, caplog):
    begun(job_of(film), tmp_path / "o.mkv")
    for planned, saved, cause in [
        ({"strength": 7}, {}, "strength was 8, not 7"),
        ({"frames": slice(12)}, {}, r"frames was \[0, 18\], not \[0, 12\]"),
        ({"filler": "temporal:steady=0.5"}, {}, "filler options was"),
        ({"segment_frames": 5}, {}, "segment frames was 4, not 5"),
        ({"layout": "half-sbs"}, {}, "layout was"),
        ({}, {"quality": 20}, "quality was null, not 20"),
    ]:
        with pytest.raises(DibrError, match=f"o.mkv: an unfinished job has other settings \\({cause}.*--overwrite"):
            job_of(film, **planned).save(tmp_path / "o.mkv", **saved)
    job_of(film, strength=8.0, workers=1).save(tmp_path / "o.mkv")
    assert "resuming, with 8 of" in caplog.text


def test_overwrite_starts_anew_and_keeps_the_old_pieces_until_the_end(film, tmp_path):
    job_of(film, strength=3).save(tmp_path / "whole/o.mkv")
    begun(job_of(film), tmp_path / "a/o.mkv")
    begun(job_of(film, strength=3), tmp_path / "a/o.mkv", 5, overwrite=True)
    assert pieces(tmp_path / "a") == ["000000", "000000", "000001"]
    job_of(film, strength=3).save(tmp_path / "a/o.mkv", overwrite=True)
    assert contents(tmp_path / "a") == contents(tmp_path / "whole")


def test_a_changed_frame_is_made_again_with_those_that_it_bears_on(tmp_path, caplog):
    film = [write_pictures(tmp_path / name, each) for name, each in zip(("color", "depth"), pictures(), strict=True)]
    job = partial(job_of, film, filler="hhf", disparity_scale=5000)
    begun(job(), tmp_path / "a/o.y4m", 17)
    status = (changed := film[0] / "007.png").stat()
    cv2.imwrite(str(changed), 255 - cv2.imread(str(changed)))
    os.utime(changed, ns=(status.st_atime_ns, status.st_mtime_ns))
    job().save(tmp_path / "a/o.y4m")
    assert "8 frames are made again, because their input has changed" in caplog.text
    job().save(tmp_path / "b/o.y4m")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_job_goes_on_after_everything_was_copied_elsewhere(film, tmp_path, caplog):
    begun(job_of(film), tmp_path / "a/o.mkv", holes=tmp_path / "a/masks/%02d.png")
    shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copy)
    job_of([shutil.copy(path, tmp_path) for path in film]).save(
        tmp_path / "b/o.mkv", holes=tmp_path / "b/masks/%02d.png"
    )
    assert "resuming, with 8 of" in caplog.text and "again" not in caplog.text


def test_a_changed_calibration_is_noticed(demo, tmp_path):
    scene = open_scene(demo)
    begun(render(scene, "cam0", "cam1", segment_frames=2), tmp_path / "o.mkv", 2)
    moved = replace(scene, cameras={**scene.cameras, "cam0": scene.cameras["cam0"].toward(scene.cameras["cam1"], 0.01)})
    with pytest.raises(DibrError, match="a change in its cameras"):
        render(moved, "cam0", "cam1", segment_frames=2).save(tmp_path / "o.mkv")


def flat(rgb, holes, level):
    return np.where(holes[..., None], np.uint8(level), rgb)


def closed_over(level):
    return lambda rgb, holes: flat(rgb, holes, level)


@pytest.mark.parametrize("made_with", [closed_over, lambda level: partial(flat, level=level), "script"])
def test_a_changed_filler_of_the_same_name_is_noticed(film, tmp_path, caplog, made_with):
    def filler(level):
        (tmp_path / "idea.py").write_text(f"LEVEL = {level}\ndef f(rgb, holes):\n    return rgb * 0 + LEVEL")
        return f"{tmp_path}/idea.py:f" if made_with == "script" else made_with(level)

    begun(job_of(film, filler=filler(1)), tmp_path / "o.mkv")
    with pytest.raises(DibrError, match="a change in its filler code"):
        job_of(film, filler=filler(2)).save(tmp_path / "o.mkv")
    job_of(film, filler=filler(1)).save(tmp_path / "o.mkv")
    assert "resuming" in caplog.text


def test_a_later_format_is_left_alone(film, tmp_path):
    begun(job_of(film), tmp_path / "o.mkv")
    path = next(tmp_path.glob("*/*/job.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 2}))
    with pytest.raises(DibrError, match="from a later version"):
        job_of(film).save(tmp_path / "o.mkv")
    assert len(pieces(tmp_path)) == 2


def test_raw_video_keeps_nothing_of_larger_frames_from_before(tmp_path):
    colors, depths = pictures(6)
    film = write_pictures(tmp_path / "color", np.uint16(colors) * 257), write_pictures(tmp_path / "depth", depths)
    begun(job_of(film, filler="none"), tmp_path / "a/o.yuv", 5)
    shutil.rmtree(film[0])
    write_pictures(film[0], colors)
    for name in "ab":
        job_of(film, filler="none").save(tmp_path / name / "o.yuv")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_job_goes_on_after_an_upgrade_that_tunes_it(film, tmp_path, caplog, monkeypatch):
    begun(job_of(film, filler="hhf"), tmp_path / "o.yuv", 17)
    monkeypatch.setattr("dibr_engine.jobs.stereo.SETTLING", 0)
    monkeypatch.setattr("dibr_engine.film.film.edge_width", lambda grays: 1.25)
    spec = installed().find("hhf")
    newer = replace(spec, options=create_model("Newer", __base__=spec.options, novelty=(int, 3)))
    monkeypatch.setattr(
        installed(), "fillers", [(newer if each is spec else each, by) for each, by in installed().fillers]
    )
    job_of(film, filler="hhf").save(tmp_path / "o.yuv")
    assert "resuming, with 16 of" in caplog.text


def test_a_job_goes_on_from_another_working_folder(demo, tmp_path, caplog, monkeypatch):
    (trace := tmp_path / "trace.csv").write_text("X,Y,Z,Yaw,Pitch,Roll\n" + "0,0.01,0,0,0,0\n" * 4)
    begun(render(demo, "cam0", path=trace, filler="none", segment_frames=1), tmp_path / "o.yuv", 3)
    monkeypatch.chdir(demo)
    render(".", "cam0", path=os.path.relpath(trace), filler="none", segment_frames=1).save(tmp_path / "o.yuv")
    assert "resuming, with 3 of" in caplog.text


def test_a_script_that_changes_meanwhile_stops_the_job(film, tmp_path):
    def write(frames):
        (tmp_path / "idea.py").write_text(f"def f(rgb, holes):\n    return rgb * 0 + {int(frames > 5) * 100}")

    write(0)
    with pytest.raises(DibrError, match=r"idea\.py: has changed since"):
        job_of(film, filler=f"{tmp_path}/idea.py:f").save(tmp_path / "o.yuv", progress=write)


def test_another_encoder_is_refused_at_its_first_piece(film, tmp_path, monkeypatch):
    begun(job := job_of(film, filler="none"), tmp_path / "o.mkv", 5)
    with monkeypatch.context() as upgrade, pytest.raises(DibrError, match=r"o\.mkv: from frame 4 on, .* encoder"):
        upgrade.setitem(FORMATS["h264"].options, "preset", "ultrafast")
        job.save(tmp_path / "o.mkv")
    assert pieces(tmp_path) == ["000000"]
    job.save(tmp_path / "o.mkv")


def test_another_quilt_is_refused(film, tmp_path):
    begun(job_of(film, filler="none", layout="quilt", quilt="2x1"), tmp_path / "%d.png", 5)
    with pytest.raises(DibrError, match=r"quilt was \[2, 1\], not \[1, 2\]"):
        job_of(film, filler="none", layout="quilt", quilt="1x2").save(tmp_path / "%d.png")
