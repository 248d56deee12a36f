import pytest

from support import film, read_report, run_dibr


def test_scenes_with_a_file_s_function_and_one_that_crashes(demo, tmp_path):
    (tmp_path / "idea.py").write_text("def gray(rgb, holes):\n    return rgb * 0 + 128\n\ndef bad(a, b):\n    a[999]\n")
    fillers = "--filler", "idea.py:gray", "--filler", "idea.py:bad", "--filler", "hhf"
    words = "compare", demo, demo, "--from", "cam0", "--to", "cam1", "--frames", "0:2", *fillers, "-o", "out dir"
    done = run_dibr(*words, cwd=tmp_path, text=True)
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    assert [line.split()[:2] for line in lines[1:4]] == [["1", "hhf"], ["2", "idea.py:gray"], ["failed", "idea.py:bad"]]
    assert lines[-1].endswith("(idea.py, line 5)")
    header, rows, _ = read_report(tmp_path / "out dir/report.jsonl")
    assert header["command_line"].endswith("--filler hhf -o 'out dir'")
    assert (list(header["scenes"]), len(rows)) == (["scene", "scene (2)"], 8)


def test_stereo_and_repair_take_their_own_options_and_defaults(tmp_path):
    color, depth = film(tmp_path)
    run_dibr(
        "compare", "--stereo", color, depth, "--truth", color, "--keep", "left", "--filler", "hhf", "-o", tmp_path / "s"
    )
    run_dibr("compare", "--repair", color, depth, "--invalid", "60000", "--filler", "background", "-o", tmp_path / "r")
    stereo, repair = (next(iter(read_report(tmp_path / n / "report.jsonl")[0]["scenes"].values())) for n in "sr")
    assert (stereo["keep"], stereo["depth_kind"], stereo["truth"]) == ("left", "inverse", str(color))
    assert (repair["invalid"], repair["depth_kind"]) == (60000, "metric")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give one of these"),
        ("scene --stereo a b", "give one of these"),
        ("scene --keep left", "--keep does not apply to scenes"),
        ("--repair a b --to cam1", "--to does not apply to --repair"),
        ("--stereo a b --stereo c d --truth e", "one --truth for each"),
    ],
)
def test_mistakes_get_one_line(words, message):
    done = run_dibr("compare", *words.split(), text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert message in done.stderr


def test_it_fails_when_every_filler_does(tmp_path):
    (tmp_path / "idea.py").write_text("def bad(rgb, holes):\n    pass\n")
    done = run_dibr("compare", "--stereo", *film(tmp_path), "--filler", tmp_path / "idea.py:bad", text=True)
    assert (done.returncode, done.stderr) == (1, "dibr: every filler failed\n")
    assert "returned None" in done.stdout
