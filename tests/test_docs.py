"""The manual's examples run as printed."""

import re
import shutil
import types
from pathlib import Path

import pytest

from dibr_engine import fill, open_scene
from dibr_engine.registry import Registry
from support import BLUE, box_scene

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
    for code in examples(page, "python") + examples("docs/prior.md", "python"):
        exec(code, {})
    assert float(capsys.readouterr().out.split()[1]) > 35


def test_plugin_examples():
    registry = Registry()
    for code in examples("docs/plugins.md", "python"):
        module = types.ModuleType("example")
        exec(code, vars(module))
        registry.add(module, "docs")
    rgb, depth = box_scene()
    holes = depth > 5
    for name in ("mean", "farthest"):
        assert (fill(rgb, holes, inverse_depth=depth, filler=registry.find(name)) == BLUE).all()


def test_scene_example(tmp_path):
    (tmp_path / "scene.toml").write_text(examples("docs/scenes.md", "toml")[0])
    scene = open_scene(tmp_path)
    assert scene.sources == ["left"]
    assert scene.cameras["right"].center == pytest.approx([0.1, 0, 0])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
