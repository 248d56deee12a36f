"""File names with a frame number in them, such as ``out/%03d.png``."""

import re
from dataclasses import dataclass
from pathlib import Path

from dibr_engine.errors import DibrError

PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm")
FLOAT_ENDINGS = (".npy", ".pfm", ".exr")  # Those that are also written.
STACK_ENDINGS = (".npy", ".npz")
DEPTH_ENDINGS = (*FLOAT_ENDINGS, ".npz", ".dpt")
# A number, or an escaped percent sign. The %d of 50%darker.png starts a word, and is no number.
_FIELD = re.compile(r"%(?:0(\d{1,2})d|d(?![^\W\d_])|%)")


def unnumbered(name: str) -> str:
    """`name`, changed so that it is no pattern."""
    return _FIELD.sub(lambda match: match[0] if match[0] == "%%" else match[0].replace("%", "_"), name)


@dataclass(frozen=True)
class Pattern:
    folder: Path
    before: str
    digits: int
    after: str

    @classmethod
    def parse(cls, path: Path) -> "Pattern | None":
        """None for a plain name."""
        numbers = [match for match in _FIELD.finditer(path.name) if match[0] != "%%"]
        if not numbers:
            return None
        match, *others = numbers
        if others:
            raise DibrError(f"{path}: a name can hold only one frame number")
        before, after = (part.replace("%%", "%") for part in (path.name[: match.start()], path.name[match.end() :]))
        return cls(path.parent, before, int(match[1] or 1), after)

    def name(self, number: int) -> str:
        return f"{self.before}{number:0{self.digits}}{self.after}"

    def number(self, name: str) -> int | None:
        digits = name.removeprefix(self.before).removesuffix(self.after)
        return int(digits) if digits.isdecimal() and self.name(int(digits)) == name else None

    def existing(self) -> list[int]:
        """The numbers whose files exist, in order."""
        numbers = (self.number(path.name) for path in self.folder.iterdir()) if self.folder.is_dir() else ()
        return sorted(number for number in numbers if number is not None)
