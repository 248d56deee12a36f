"""The manual's examples run as printed."""

import re
import shutil
import subprocess
import sys
import types
from pathlib import Path

import pytest

from dibr_engine import fill, open_scene
from dibr_engine.registry import Registry
from dibr_engine.testing import check_filler
from support import BLUE, box_scene, run_dibr

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "sequences/README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    assert blocks
    return blocks


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_examples(page, demo, tmp_path, monkeypatch, capsys):
    shutil.copytree(demo, tmp_path / "dibr-demo/scene")
    monkeypatch.chdir(tmp_path)
    for code in (
        examples(page, "python") + examples("docs/prior.md", "python") + examples("docs/long-jobs.md", "python")
    ):
        exec(code, {})
    assert float(re.search(r"^0 (\S+)", capsys.readouterr().out, re.MULTILINE)[1]) > 35


def test_the_tutorial(demo, tmp_path):
    shutil.copytree(demo, tmp_path / "dibr-demo/scene")
    idea, script, hook = examples("docs/tutorial.md", "python")
    (tmp_path / "idea.py").write_text(idea)
    table = run_dibr(*examples("docs/tutorial.md", "sh")[0].split()[1:], cwd=tmp_path, text=True).stdout
    assert re.search(r"^\d +idea.py:stretch +3\d\.", table, re.MULTILINE)
    assert b"Difference(mean=" in subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    package = (ROOT / "examples/stretch-filler/stretch_filler.py").read_text()
    assert set((idea + hook).splitlines()) == set(package.splitlines())


def test_plugin_examples():
    registry = Registry()
    for code in examples("docs/plugins.md", "python"):
        module = types.ModuleType("example")
        exec(code, vars(module))
        registry.add(module, "docs")
    rgb, depth = box_scene()
    holes = depth > 5
    assert (fill(rgb, holes, inverse_depth=depth, filler=registry.find("farthest")) == BLUE).all()
    check_filler(registry.find("farthest"))


def test_scene_example(tmp_path):
    (tmp_path / "scene.toml").write_text(examples("docs/scenes.md", "toml")[0])
    scene = open_scene(tmp_path)
    assert scene.sources == ["left"]
    assert scene.cameras["right"].center == pytest.approx([0.1, 0, 0])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
