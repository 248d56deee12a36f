"""A filler from a Python file that the user names, as in ``--filler idea.py:smear``."""

import sys
import zlib
from pathlib import Path
from types import ModuleType

from dibr_engine.contract import FillerSpec, Plane
from dibr_engine.errors import DibrError, about, one_line, place_of


def load_filler(path: Path, name: str, plane: Plane) -> FillerSpec:
    """Run the file. `name` is a function in it, which is to fill `plane`, or a `FillerSpec`."""
    with about(path):
        module = _run(path.resolve())
        found = getattr(module, name, None)
        if isinstance(found, FillerSpec):
            return found
        if callable(found) and not isinstance(found, type):
            return FillerSpec.from_function(found, name, plane)
        own = [
            key
            for key, value in vars(module).items()
            if isinstance(value, FillerSpec)
            or (getattr(value, "__module__", None) == module.__name__ and not isinstance(value, type))
        ]
        cause = f"has no function {name!r}" if name else f"name a function in it, as in {path.name}:FUNCTION"
        raise DibrError(f"{cause}; it defines {', '.join(own) or 'none'}")


def _run(path: Path) -> ModuleType:
    """From its text each time: Python's cache of bytecode misses an edit within the same second."""
    source = path.read_bytes()
    # The name is the same in each run, for numba's cache, and hides no other module.
    module = ModuleType(f"dibr_script_{zlib.crc32(bytes(path)):08x}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    if str(path.parent) not in sys.path:  # It may import its neighbours.
        sys.path.append(str(path.parent))
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise DibrError(f"failed to load: {one_line(error)}{place_of(error)}") from error
    return module
