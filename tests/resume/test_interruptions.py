"""However a job ends, at most the segment in flight is lost, and the same call finishes it."""

import random
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest

from dibr_engine import DibrError
from long_jobs import (
    FRAMES,
    SEGMENT,
    Stop,
    contents,
    job_of,
    pictures,
    pieces,
    processes,
    save,
    save_and_die,
    save_until_full,
    stop_after,
    write_film,
)
from support import run_dibr, write_pictures


def killed(film, folder, moment):
    """The file operations and the frames that it got to."""
    done = processes().Array("i", 2)
    child = processes().Process(target=save_and_die, args=(film, folder, moment, done))
    child.start()
    child.join()
    assert child.exitcode == (-signal.SIGKILL if moment else 0)
    return done[:]


def test_sigkill_at_twenty_random_moments(film, uninterrupted, tmp_path):
    operations, _ = killed(film, tmp_path / "count", 0)
    resumed = set()
    for moment in random.Random(9).sample(range(1, operations), 20):
        folder, progress = tmp_path / str(moment), []
        _, frames = killed(film, folder, moment)
        visible = contents(folder, hidden=False)
        assert all(uninterrupted[name] == each for name, each in visible.items())
        if visible.keys() == uninterrupted.keys() and not pieces(folder):  # It had finished.
            with pytest.raises(DibrError, match="exists already"):
                save(film, folder)
        else:
            save(film, folder, progress=progress.append)
            assert progress[0] >= frames - SEGMENT
            resumed.add(int(progress[0]))
        assert contents(folder) == uninterrupted, moment
    assert len(resumed) > 3


@pytest.mark.parametrize("name", ["out.mkv", "out.y4m", "%02d.png"])
def test_a_full_disk(film, tmp_path, name):
    job_of(film).save(tmp_path / "whole" / name)
    with processes().Pool(1) as pool:
        for frames in 9, FRAMES:
            cause, note = pool.apply(save_until_full, (film, tmp_path / "full" / name, frames))
            kept = (frames - 1) // SEGMENT * SEGMENT
            assert name in cause and "too large" in cause
            assert note == f"{kept} of {FRAMES} frames are kept: run the same command again to go on"
            assert [path.name[0] for path in (tmp_path / "full").iterdir()] == ["."]
    job_of(film).save(tmp_path / "full" / name, progress=(progress := []).append)
    assert progress[0] == kept
    assert contents(tmp_path / "full") == contents(tmp_path / "whole")


def test_an_input_that_is_truncated_meanwhile(uninterrupted, tmp_path, caplog):
    film = write_film(tmp_path)
    whole = film[1].read_bytes()

    def truncate(frames):
        if frames == 9:
            film[1].write_bytes(whole[: len(whole) // 2])

    with pytest.raises(DibrError, match=r"depth\.mkv"):
        save(film, tmp_path / "out", progress=truncate)
    with pytest.raises(DibrError, match=r"depth\.mkv: truncated"):
        save(film, tmp_path / "out")
    film[1].write_bytes(whole)
    save(film, tmp_path / "out")
    assert f"resuming, with 8 of {FRAMES} frames done" in caplog.text
    assert contents(tmp_path / "out") == uninterrupted


def test_a_truncated_picture_costs_only_its_segment(tmp_path, caplog):
    film = [write_pictures(tmp_path / name, each) for name, each in zip(("color", "depth"), pictures(), strict=True)]
    job_of(film, filler="hhf").save(tmp_path / "whole/out.mkv")
    whole = (damaged := film[0] / "013.png").read_bytes()
    damaged.write_bytes(whole[:100])
    with pytest.raises(DibrError, match=r"013\.png: truncated"):
        job_of(film, filler="hhf").save(tmp_path / "cut/out.mkv")
    damaged.write_bytes(whole)
    job_of(film, filler="hhf").save(tmp_path / "cut/out.mkv")
    assert "resuming, with 12 of" in caplog.text
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole")


@pytest.mark.parametrize("lost", ["*/*/done/000001/0.mp4", "*/*/done/000001/piece.json", "masks/*/*/files/05.png"])
def test_a_damaged_piece_is_made_again(film, uninterrupted, tmp_path, caplog, lost):
    with suppress(Stop):
        save(film, tmp_path, progress=stop_after(12))
    next(tmp_path.glob(lost)).write_bytes(b"{")
    save(film, tmp_path)
    assert "4 frames are made again, because their pieces are damaged" in caplog.text
    assert "resuming, with 8 of" in caplog.text
    assert contents(tmp_path) == uninterrupted


def test_two_runs_on_one_output(film, uninterrupted, tmp_path):
    refusals = []

    def intrude(frames):
        if frames == 10:
            refusals.append(run_dibr("stereo", *film, "-o", tmp_path / "out.mp4", "--overwrite", text=True).stderr)
        if frames in (1, 10):
            with pytest.raises(DibrError, match="another run"):
                save(film, tmp_path)

    save(film, tmp_path, progress=intrude)
    assert set(refusals) == {f"dibr: {tmp_path / 'out.mp4'}: another run is writing it\n"}
    assert contents(tmp_path) == uninterrupted


STUCK = """
import pathlib, sys, threading
calls = iter(range(999))
def stuck(rgb, holes):
    if pathlib.Path("stuck").exists() and next(calls) == 20:
        print("stuck", file=sys.stderr, flush=True)
        threading.Event().wait()
    return rgb
"""


@pytest.mark.parametrize("words", [("stereo", "-o", "out/o.mkv"), ("compare", "-o", "out", "--stereo")])
def test_ctrl_c_does_not_wait_for_a_filler_and_says_how_to_go_on(film, tmp_path, words):
    (tmp_path / "idea.py").write_text(STUCK)
    (tmp_path / "stuck").touch()
    words = [*words, *film, "--filler", "idea.py:stuck", "--segment-frames", SEGMENT, "--strength", 8]
    command = [sys.executable, "-m", "dibr_engine", *map(str, words)]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A shell's background job inherits "ignore".
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        next(line for line in process.stderr if line == "stuck\n")
        process.send_signal(signal.SIGINT)
        try:
            last = process.communicate(timeout=60)[1].strip()
        finally:
            process.kill()
    kept = SEGMENT * len(pieces(tmp_path / "out"))
    assert process.returncode == 130 and kept
    assert last == f"dibr: interrupted; {kept} of {FRAMES} frames are kept: run the same command again to go on"
    (tmp_path / "stuck").unlink()
    again = run_dibr(*words, cwd=tmp_path, text=True)
    assert again.returncode == 0 and f"resuming, with {kept} of {FRAMES} frames done" in again.stderr
    assert not list((tmp_path / "out").glob(".*"))
