"""Make the photos in the pictures of two guides, since the public sets may not be shipped."""

from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from milstudio import Collection
from scripts.compose_scenes import SAMPLES, cut_outs, grounds

ANIMALS = ("sheep", "dog", "bison")
CAMERAS = {"north": 1, "south": 4, "west": 7}  # each with the number of its ground
_BURSTS, _FRAMES = 9, 4


def compose_survey(folder: Path) -> dict[str, str]:
    """Let animals from the samples walk past three fixed cameras. Return the class of each frame."""
    rng, scenes, truth = np.random.default_rng(0), grounds(), {}
    model = Collection(SAMPLES, project=False).fit()
    animals = {Path(path).stem: thing for _, path, thing in cut_outs(model, "mammal")}
    for camera, ground in CAMERAS.items():
        (folder / camera).mkdir(parents=True)
        for burst in range(_BURSTS):
            kind = (*ANIMALS, "empty")[(burst + ground) % 4]
            left, top, size = rng.integers(10, 90), rng.integers(170, 210), rng.uniform(1.2, 1.5)
            for frame in range(_FRAMES):
                scene, exif = scenes[ground][1].copy(), Image.Exif()
                if kind in animals:
                    thing = ImageOps.scale(animals[kind], size)
                    scene.paste(thing, (left + 85 * frame, top), thing)
                taken = f"2026:05:{burst + 1:02} {6 + burst:02}:15:0{frame}"
                exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
                truth[name := f"{camera}/IMG_{_FRAMES * burst + frame + 1:04}.JPG"] = kind
                pixels = np.asarray(scene) * rng.uniform(0.97, 1) + rng.normal(0, 2, (*scene.size[::-1], 1))
                Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
                    folder / name, exif=exif, quality=90
                )
    return truth


def draw_washers(folder: Path) -> list[str]:
    """Draw steel washers, of which some are chipped, cracked or rusty. Return the names of the good ones."""
    rng, good = np.random.default_rng(0), []
    folder.mkdir()
    y, x = np.mgrid[:360, :480]
    for number in range(1, 41):
        middle, turn = rng.normal((240, 180), 5), rng.uniform(0, 2 * np.pi)
        radius, angle = np.hypot(x - middle[0], y - middle[1]), np.arctan2(y - middle[1], x - middle[0])
        grooves = np.interp(radius, np.arange(400), rng.normal(0, 4, 400))
        steel = (175 + 35 * np.cos(2 * angle + rng.normal(0.8, 0.2)) + grooves)[..., None] * [
            0.96,
            0.98,
            1.03,
        ]
        ring = ((radius > 62) & (radius < 150)).astype(np.uint8)
        way = np.array([np.cos(turn), np.sin(turn)])
        if number % 12 == 3:
            cv2.circle(ring, tuple((middle + 156 * way).astype(int).tolist()), 27, 0, -1)
        elif number % 12 == 7:
            crack = middle + np.linspace(62, 140, 9)[:, None] * way + rng.normal(0, 4, (9, 2))
            cv2.polylines(steel, [crack.astype(np.int32)], False, (35, 35, 40), 3, cv2.LINE_AA)
        elif number % 12 == 11:
            near = np.hypot(x - middle[0] - 105 * way[0], y - middle[1] - 105 * way[1])
            rough = 120 * cv2.GaussianBlur(rng.normal(size=near.shape), (0, 0), 4)
            steel += np.clip((26 - near + rough) / 8, 0, 0.9)[..., None] * ([140, 70, 30] - steel)
        else:
            good.append(f"part{number}.jpg")
        cover = cv2.GaussianBlur(ring.astype(float), (0, 0), 1)[..., None]
        pixels = cover * steel + (1 - cover) * [38, 62, 88] + rng.normal(0, 2, steel.shape)
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"part{number}.jpg", quality=90)
    return good
