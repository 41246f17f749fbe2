"""How often cameras' printed strips are found, and how often an ordinary photo loses a part."""

import io
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.common import heading, line, parser, percent
from milstudio.arrays import Pixels
from milstudio.features.sets import MAP_SIDE
from milstudio.features.strips import find_strips
from milstudio.media import decode_jpeg, read_photo

PRINTED = ("traps", "cameras", "ranch")
ORDINARY = "aerial airports apples birds boards bottles caltech4 corel1k flowers msrc tiles"
#: The colours of the bar and of the print.
STYLES = {
    "black": ((0, 0, 0, 255), "white"),
    "white": ((255, 255, 255, 255), "black"),
    "grey": ((128, 128, 128, 255), "white"),
    "blue": ((20, 50, 150, 255), "yellow"),
    "translucent black": ((0, 0, 0, 128), "white"),
    "translucent white": ((255, 255, 255, 150), "black"),
    "no bar": ((0, 0, 0, 0), "white"),
}
_DRAWN = 200  # photos for each style


def photos(root: Path, half: str | None) -> list[Path]:
    files = sorted(path for path in root.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    files = [
        path for path in files if not {"masks", "void", "ground_truth"} & set(path.relative_to(root).parts)
    ]
    return files if half is None else files[half == "unseen" :: 2]


def drawn(scene: Pixels, style: str, night: bool, seed: int) -> tuple[Pixels, int, float]:
    """A scene with a strip of any size: its pixels, the side (0 is the top), and the percent of print."""
    random = np.random.default_rng(seed)
    width, height = ((400, 300), (640, 480), (896, 504))[seed % 3]
    image = Image.fromarray(scene).resize((width, height))
    if night:
        dark = np.asarray(image.convert("L")) * 0.3 + random.normal(0, 3, (height, width))
        image = Image.fromarray(dark.clip(0, 255).astype(np.uint8)).convert("RGB")
    bar, side = round(random.uniform(0.035, 0.12) * height), int(random.integers(2))
    top, size = side * (height - bar), min(random.uniform(0.5, 0.8) * bar, 0.06 * height)
    pen, (ground, ink) = ImageDraw.Draw(image, "RGBA"), STYLES[style]
    pen.rectangle((0, top, width, top + bar - 1), ground)
    if ground[3] and seed % 2:
        pen.rectangle((0, top, 1.5 * bar, top + bar - 1), "darkorange")
    text = f"CAM{seed % 40}    {seed % 31} C    2024-05-{seed % 28 + 1:02} 06:{seed % 60:02}:17"
    place = random.uniform(0.14, 0.3) * width, top + bar / 2
    pen.text(place, text, ink, ImageFont.load_default(size), "lm")
    image.save(file := io.BytesIO(), "JPEG", quality=int(random.integers(60, 95)))
    printed = bar if ground[3] else (bar + 0.7 * size) / 2
    return decode_jpeg(file.getvalue(), MAP_SIDE), side, 100 * printed / height


def covered(scenes: list[Pixels], style: str, night: bool) -> Iterator[bool]:
    for seed, scene in enumerate(scenes):
        pixels, side, printed = drawn(scene, style, night, seed)
        yield find_strips(pixels)[side] >= printed


def main() -> None:
    arguments = parser(__doc__).parse_args()
    heading(
        "Real photos", "Set", "Photos", "With a strip at the top", "At the bottom", "At either", "ms a photo"
    )
    for name in (*PRINTED, *ORDINARY.split()):
        pictures = [read_photo(path, MAP_SIDE) for path in photos(arguments.data / name, arguments.half)]
        start = time.process_time()
        found = np.array([find_strips(pixels) for pixels in pictures]) > 0
        cost = 1000 * (time.process_time() - start) / len(found)
        line(name, len(found), *found.sum(axis=0), found.any(axis=1).sum(), f"{cost:.1f}")
    files = photos(arguments.data / "corel1k", arguments.half)
    scenes = [read_photo(path, None) for path in files[:: max(len(files) // _DRAWN, 1)][:_DRAWN]]
    heading("Drawn strips that are wholly ignored, %", "Bar", "By day", "At night")
    for style in STYLES:
        line(style, *(percent(list(covered(scenes, style, night))) for night in (False, True)))


if __name__ == "__main__":
    main()
