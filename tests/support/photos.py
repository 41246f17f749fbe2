"""Small generated photos whose classes classic features can tell apart."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from milstudio.arrays import Bools, Pixels

COLOURS = {"red": (215, 35, 30), "green": (35, 190, 50), "blue": (35, 60, 220), "yellow": (230, 215, 30)}
SIZE = (96, 64)
# What a camera stores, so that the orientation tag brings it upright.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def disc(x: float, y: float, radius: float = 17) -> Bools:
    rows, columns = np.indices(SIZE[::-1])
    return (columns - x * SIZE[0]) ** 2 + (rows - y * SIZE[1]) ** 2 < radius**2


def scene(kinds: str, seed: int, at: tuple[float, float] | None = None) -> Pixels:
    """A disc for each colour in `kinds` ("red" or "red+blue") on a blotchy grey background."""
    random = np.random.default_rng([seed, *kinds.encode()])
    blotches = random.integers(50, 200, (5, 7, 1)) + random.integers(-12, 12, (5, 7, 3))
    pixels = np.array(Image.fromarray(blotches.astype(np.uint8)).resize(SIZE, Image.Resampling.BICUBIC))
    names = kinds.split("+")
    for place, name in enumerate(names):
        x = (place + random.uniform(0.3, 0.7)) / len(names)
        pixels[disc(*(at or (x, random.uniform(0.33, 0.67))))] = COLOURS[name] + random.integers(-20, 20, 3)
    return pixels


def save(path: Path, pixels: Pixels, orientation: int = 1, captured: str = "", **options: Any) -> Path:
    """Write upright `pixels` as a camera held in this `orientation` would."""
    image, exif = Image.fromarray(pixels), Image.Exif()
    if orientation != 1:
        image, exif[ExifTags.Base.Orientation] = image.transpose(STORED_AS[orientation]), orientation
    if captured:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = captured
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, exif=exif.tobytes(), quality=92, **options)
    return path


def collection(
    root: Path, kinds: Iterable[str] = ("red", "green", "blue"), each: int = 6, seed: int = 0
) -> Path:
    """`root/<kind>/<number>.jpg`"""
    for kind in kinds:
        for number in range(each):
            save(root / kind / f"{number}.jpg", scene(kind, seed + number))
    return root


def swap(first: Path, second: Path) -> None:
    """Exchange two folders, as cards are in a reader."""
    spare = first.rename(first.with_name("spare"))
    second.rename(first)
    spare.rename(second)


def files_in(root: Path) -> set[str]:
    return {path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()}


def trap_frame(kind: str, visit: int, frame: int) -> Pixels:
    """A fixed camera's frame. The light changes between visits, and a disc of a colour walks through."""
    ground = np.random.default_rng(0).integers(60, 190, (8, 12, 1)).repeat(3, axis=2).astype(np.uint8)
    pixels = np.array(Image.fromarray(ground).resize(SIZE, Image.Resampling.BICUBIC), float)
    random = np.random.default_rng([visit, frame])
    pixels = pixels * np.random.default_rng(visit).uniform(0.9, 1.1) + random.normal(0, 2, pixels.shape)
    if kind != "empty":
        pixels[disc(0.3 + 0.1 * frame, 0.4 + 0.05 * (visit % 5), 11)] = COLOURS[kind]
    return pixels.clip(0, 255).astype(np.uint8)


def camera_card(root: Path, visits: Iterable[str]) -> Path:
    """`root/<visit>-<frame>.jpg`: three frames a second apart for each visit. The last of each is empty."""
    for visit, kind in enumerate(visits):
        for frame in range(3):
            pixels = trap_frame(kind if frame < 2 else "empty", visit, frame)
            save(root / f"{visit}-{frame}.jpg", pixels, captured=f"2024:05:06 07:{visit:02}:0{frame}")
    return root


def noisy(pixels: Pixels, seed: int) -> Pixels:
    """Another exposure: the same picture with a sensor's noise."""
    return (pixels + np.random.default_rng(seed).normal(0, 2, pixels.shape)).clip(0, 255).astype(np.uint8)


def woodland(seed: int = 0) -> Pixels:
    """A scene of 320 by 240 pixels with texture all over."""
    random = np.random.default_rng(seed)
    layers = (random.integers(40, 200, (rows, rows * 4 // 3, 3), np.uint8) for rows in (6, 48))
    coarse, fine = (np.asarray(Image.fromarray(layer).resize((320, 240)), float) for layer in layers)
    return (0.7 * coarse + 0.3 * fine).astype(np.uint8)


def specimen(seed: int) -> Pixels:
    """A brown oval with a mottle of its own, in the middle of a plain ground that darkens outwards."""
    rows, columns = np.indices((240, 320))
    reach = np.hypot((columns - 160) / 90, (rows - 120) / 60)[..., None]
    mottle = np.random.default_rng(seed).integers(0, 90, (40, 53), np.uint8)
    inside = np.asarray(Image.fromarray(mottle).resize((320, 240)))[..., None] + np.array([90, 50, 20])
    return noisy(np.where(reach < 1, inside, 230 - 4 * reach**2), seed)


def clock(seconds: int) -> str:
    """A capture time for `save`, so long after seven in the morning."""
    return f"2024:05:06 {7 + seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
