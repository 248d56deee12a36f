import ast
import subprocess
import sys
from pathlib import Path

import dibr_engine
import dibr_engine.cuda
import dibr_fillers

# A module may import from its own layer and those before it.
LAYERS = [
    {
        "anaglyph",
        "arrays",
        "camera",
        "color",
        "compiled",
        "defaults",
        "depth",
        "planes",
        "devices",
        "errors",
        "layout",
        "lens",
        "rays",
        "threads",
        "view",
    },
    {"contract", "false_color", "functions"},
    {"io", "quality", "registry", "scripts", "shots", "warp"},
    {"filling", "film", "pipeline", "reports", "sensor"},
    {"cuda", "resume"},
    {"jobs", "testing"},
    {"cli", "__init__", "__main__"},
]


def imports(package):
    root = Path(package.__file__).parent
    for path in root.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in node.names:
                    yield Path(path.relative_to(root).parts[0]).stem, (prefix + name.name).split(".")


def loaded_after(code):
    return set(
        subprocess.check_output([sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], text=True).split()
    )


def test_imports_run_one_way():
    rank = {name: i for i, layer in enumerate(LAYERS) for name in layer}
    for importer, (package, *rest) in imports(dibr_engine):
        assert package != "dibr_fillers"
        if package == "dibr_engine" and (importer, rest[0] if rest else "") != ("devices", "cuda"):  # Loaded on demand.
            assert rank[rest[0] if rest else "__init__"] <= rank[importer], (importer, rest)


def test_fillers_use_only_public_names():
    used = {".".join(rest) for _, (package, *rest) in imports(dibr_fillers) if package == "dibr_engine"}
    assert "View" in used
    assert used <= {*dibr_engine.__all__, *(f"cuda.{name}" for name in dibr_engine.cuda.__all__)}


def test_every_public_name_resolves():
    assert all(getattr(dibr_engine, name) is not None for name in dibr_engine.__all__)


def test_help_imports_nothing_heavy():
    loaded = loaded_after("from dibr_engine.cli import dibr; dibr(['stereo', '--help'], standalone_mode=False)")
    assert not loaded & {"numpy", "numba", "av", "cv2", "pydantic", "rich"}


def test_arrays_need_no_pyav():
    code = "import dibr_engine as d, dibr_engine.quality.metrics, numpy as n\n"
    code += "d.stereo_pair(n.zeros((9, 9, 3), 'u1'), n.eye(9))"
    assert "av" not in loaded_after(code)
