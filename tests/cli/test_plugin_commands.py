import os

import pytest

from support import run_dibr


@pytest.fixture
def environment(tmp_path):
    """One in which a package adds a command that works, one that does not, and one with a built-in name."""
    (tmp_path / "extra-1.dist-info").mkdir()
    (tmp_path / "extra-1.dist-info/METADATA").write_text("Name: extra\nVersion: 1\n")
    points = "[dibr.commands]\ngreet = extra:greet\nfillers = extra:greet\nbroken = absent:command\n"
    (tmp_path / "extra-1.dist-info/entry_points.txt").write_text(points)
    (tmp_path / "extra.py").write_text(
        "import click\ngreet = click.Command('greet', callback=lambda: print('hello'))\n"
    )
    return {"env": os.environ | {"PYTHONPATH": str(tmp_path)}, "text": True}


def test_a_package_adds_commands_and_replaces_none(environment):
    assert run_dibr("greet", **environment).stdout == "hello\n"
    assert "telea" in run_dibr("fillers", **environment).stdout


def test_a_broken_command_stops_nothing_else(environment):
    listing, failure = run_dibr("--help", **environment), run_dibr("broken", "--any", **environment)
    assert listing.returncode == 0 and "greet" in listing.stdout and "BROKEN" in listing.stdout
    assert failure.returncode == 1 and failure.stderr.count("\n") == 1 and "absent" in failure.stderr
