"""A burst is claimed only on evidence, and never grows without bound."""

import csv
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from milstudio import Collection
from milstudio.cli import main
from tests.support.photos import clock, noisy, save, specimen, trap_frame, woodland

KINDS = ("red", "empty", "blue")


def bursts_in(root, tmp_path):
    """The frames of each row in the table of bursts."""
    paths = Collection(root, features="classic").paths
    labels = {paths[0]: "first", paths[-1]: "last"}
    Collection(root, labels, "classic").export(bursts=tmp_path / "bursts.csv")
    with (tmp_path / "bursts.csv").open(encoding="utf-8-sig") as file:
        return sorted(int(row["frames"]) for row in csv.DictReader(file))


def groups_in(root):
    return sorted(Counter(bag.group for bag in Collection(root, features="classic").bags()).values())


def card(root, time, count=45, folder=lambda kind: ""):
    """Visits of three frames. Returns the labels."""
    labels = {}
    for number in range(count):
        kind = KINDS[number // 3 % 3]
        labels[path := f"{folder(kind)}IMG_{number:04}.JPG"] = kind
        save(root / path, trap_frame(kind, number // 3, number % 3), captured=clock(time(number)))
    return labels


@pytest.mark.parametrize("count", [18, 45])
@pytest.mark.parametrize("interval", [0, 1, 5])
def test_a_stuck_clock_or_a_steady_interval_gives_short_bursts(tmp_path, interval, count):
    labels = card(tmp_path / "card", lambda number: interval * number, count)
    assert 3 <= max(bursts_in(tmp_path / "card", tmp_path)) <= 10
    assert max(groups_in(tmp_path / "card")) <= 12
    if count == 45:
        report = Collection(tmp_path / "card", labels, "classic").evaluate()
        assert {row["label"] for row in report["classes"]} == set(KINDS)


def test_a_steady_interval_is_not_chained_across_class_folders(tmp_path):
    card(tmp_path, lambda number: 2 * number, folder=lambda kind: f"{kind}/")
    assert max(groups_in(tmp_path)) <= 10


def test_a_camera_that_triggers_again_at_once_is_cut_at_its_pauses(tmp_path):
    for number in range(24):
        save(
            tmp_path / f"card/{number}.jpg",
            noisy(woodland(), number),
            captured=clock(number + number // 8 * 4),
        )
    assert bursts_in(tmp_path / "card", tmp_path) == [8, 8, 8]


def test_the_library_names_a_stuck_clock_once(tmp_path, caplog):
    photos = Collection(tmp_path, card(tmp_path, lambda number: 0, 18, lambda kind: "north/"), "classic")
    photos.index()
    photos.bags()
    (warning,) = caplog.messages
    assert "clock in north was stuck at 2024-05-06 07:00:00" in warning
    assert "18 photos" in warning


def test_a_command_names_a_stuck_clock(tmp_path, capsys):
    card(tmp_path, lambda number: 0, 18)
    main(["index", str(tmp_path), "--features", "classic"])
    assert "clock was stuck" in capsys.readouterr().err


def test_a_fast_camera_s_clock_is_not_called_stuck(tmp_path, caplog):
    card(tmp_path, lambda number: number // 14, 18)
    Collection(tmp_path, features="classic").index()
    assert not caplog.messages


@pytest.mark.parametrize(
    "time", [lambda number: "", lambda number: clock(4 * number)], ids=["numbered", "timed"]
)
def test_specimens_on_one_ground_are_no_burst_and_no_near_copies(tmp_path, time):
    for number in range(9):
        save(tmp_path / f"tray/IMG_{number:04}.jpg", specimen(number), captured=time(number))
    assert bursts_in(tmp_path / "tray", tmp_path) == groups_in(tmp_path / "tray") == [1] * 9


def test_a_printed_strip_does_not_make_specimens_a_burst(tmp_path):
    for number in range(6):
        pixels = specimen(number)
        pixels[:20] = pixels[-20:] = woodland()[:20] // 128 * 255
        save(tmp_path / f"tray/{number}.jpg", pixels, captured=clock(number))
    assert bursts_in(tmp_path / "tray", tmp_path) == [1] * 6


def test_a_shifted_copy_of_a_specimen_stays_on_its_side(tmp_path):
    for number, name in enumerate("abcd"):
        save(tmp_path / f"{name}.jpg", specimen(number))
    save(tmp_path / "shifted.jpg", np.roll(specimen(0), (2, 3), axis=(0, 1)))
    assert groups_in(tmp_path) == [1, 1, 1, 2]


def test_a_burst_from_a_camera_in_the_hand_is_found(tmp_path):
    for number in range(4):
        moved = Image.fromarray(woodland()).rotate(
            0.6 * number, Image.Resampling.BICUBIC, translate=(4 * number, 0)
        )
        pixels = noisy(np.asarray(moved)[20:-20, 20:-20], number)
        save(tmp_path / f"walk/{number}.jpg", pixels, captured=clock(number))
    save(tmp_path / "walk/4.jpg", woodland(1), captured=clock(4))
    assert bursts_in(tmp_path / "walk", tmp_path) == [1, 4]


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("100EK113/05019998 100EK113/05019999 101EK113/05010001 101EK113/05010002", [4]),
        ("100CANON/IMG_0499 100CANON/IMG_0500 101CANON/IMG_0501 101CANON/IMG_0502", [4]),
        ("a/100EK113/05019998 a/100EK113/05019999 b/101EK113/05010001 b/101EK113/05010002", [2, 2]),
    ],
)
def test_a_burst_goes_on_in_the_same_camera_s_next_folder(tmp_path, paths, expected, timed):
    for number, path in enumerate(paths.split()):
        captured = clock(number) if timed else ""
        save(tmp_path / f"card/DCIM/{path}.JPG", noisy(woodland(), number), captured=captured)
    assert bursts_in(tmp_path / "card", tmp_path) == expected
