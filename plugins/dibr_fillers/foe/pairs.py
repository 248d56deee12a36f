"""The colour and depth pictures in a folder that belong together."""

import re
from collections import defaultdict
from pathlib import Path

from dibr_engine import DibrError

_ENDINGS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm", ".npy", ".pfm", ".exr")
_DEPTH_WORDS = re.compile(r"(?:sync_)?depths?|disp(?:arit(?:y|ies))?(?![a-z])")
_COLOR_WORDS = re.compile(r"rgb|colou?rs?|images?|img|view")


def find_pairs(folder: Path) -> list[tuple[Path, Path]]:
    """Pictures, at any level below `folder`, whose paths differ only in their endings and in words such as depth.

    The depth has the word depth or disp in its path. Where neither has, the colour is the JPEG.
    """
    if not folder.is_dir():
        raise DibrError(f"{folder}: no such folder")
    groups: dict[str, list[tuple[tuple[int, bool], Path]]] = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in _ENDINGS and not path.name.startswith("."):
            rest, depth_words = _DEPTH_WORDS.subn("", str(path.relative_to(folder).with_suffix("")).lower())
            key = " ".join(re.findall(r"[^\W_]+", _COLOR_WORDS.sub("", rest)))
            groups[key].append(((depth_words, path.suffix.lower() not in (".jpg", ".jpeg")), path))
    pairs = []
    for group in (sorted(group) for group in groups.values() if len(group) > 1):
        if len(group) > 2 or group[0][0] == group[1][0]:
            raise DibrError(f"cannot tell colour from depth among {', '.join(str(path) for _, path in group)}")
        pairs.append((group[0][1], group[1][1]))
    if not pairs:
        raise DibrError(f"{folder}: holds no pairs such as 001.jpg and 001.png, or rgb/001.png and depth/001.png")
    return pairs


def holds_disparity(depth: Path) -> bool:
    return any(word.startswith("disp") for word in _DEPTH_WORDS.findall(str(Path(*depth.parts[-2:])).lower()))
