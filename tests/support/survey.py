"""Fixed cameras' photos and clips, with two kinds of animal that walk through."""

import cv2
import numpy as np

from tests.support.photos import clock, noisy, save, woodland

SITES = "site,latitude,longitude,timezone\nnorth,52.1,5.2,Europe/Amsterdam\nsouth,-33.9,18.4,+02:00\n"


def frame(site, kind, step, seed=0):
    """A red ball, a box of black and white stripes, or with any other `kind` nothing."""
    pixels, x, y = noisy(woodland(site), 100 * seed + step), 60 + 100 * (step % 3), 90 + 13 * (seed % 5)
    if kind == "ball":
        cv2.circle(pixels, (x, y), 26, (235, 20, 20), -1)
        cv2.circle(pixels, (x - 8, y - 8), 7, (255, 255, 255), -1)
    elif kind == "box":
        pixels[y - 24 : y + 24, x - 24 : x + 24] = (np.arange(48) // 8 % 2 * 255)[:, None]
    return pixels


def burst(folder, site, kind, minute, frames=4):
    """`folder/<minute>-<frame>.jpg`, a second apart. The animal has left the last one."""
    for step in range(frames):
        pixels = frame(site, kind if step < frames - 1 else "", step, minute)
        save(folder / f"{minute:03}-{step}.jpg", pixels, captured=clock(60 * minute + step))


def survey(
    root,
    sites=("north", "south"),
    visits=(("ball", 0), ("ball", 20), ("box", 30), ("empty", 40), ("ball", 90)),
):
    """Returns each photo's class, which is that of its burst."""
    labels = {}
    for site, name in enumerate(sites):
        for kind, minute in visits:
            burst(root / name, site + 1, kind, minute)
            labels |= {f"{name}/{minute:03}-{step}.jpg": kind for step in range(4)}
    return labels


def write_clip(path, frames, rate=2, codec="MJPG"):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*codec), rate, frames[0].shape[1::-1])
    for pixels in frames:
        writer.write(np.ascontiguousarray(pixels[..., ::-1]))
    writer.release()
    return path


def animal_clip(path, site, kind, at=3, seconds=6, codec="MJPG"):
    """The animal is there for one second, from `at`."""
    return write_clip(
        path,
        [frame(site, kind if step // 2 == at else "", step, at) for step in range(2 * seconds)],
        codec=codec,
    )
