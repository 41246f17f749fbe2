import pytest

from milstudio.errors import InputError
from milstudio.project.listing import EXPORT_MARKER, scan
from tests.support.photos import save, scene


def paths(root):
    return [file.path for file in scan(root).files]


def test_clutter_is_ignored_and_photos_come_in_natural_order(tmp_path):
    for name in (
        "img10.JPG",
        "img2.jpg",
        "noname",
        "._IMG_1.JPG",
        ".hidden/a.jpg",
        "@eaDir/a.jpg",
        "out/a.jpg",
    ):
        save(tmp_path / name, scene("red", 0), format="JPEG")
    for name in ("Thumbs.db", "notes.txt", "img2.xmp", f"out/{EXPORT_MARKER}"):
        (tmp_path / name).write_text("text")
    assert paths(tmp_path) == ["img2.jpg", "img10.JPG", "noname"]


def test_links_are_followed_once_and_loops_not_at_all(tmp_path):
    root = save(tmp_path / "photos/a.jpg", scene("red", 0)).parent
    save(tmp_path / "card/b.jpg", scene("red", 1))
    links = {"loop": ".", "up": "..", "self": "self", "card": "../card", "card/back": "../photos"}
    try:
        for name, target in links.items():
            (root / name).symlink_to(target, target_is_directory=True)
    except OSError:
        pytest.skip("this system allows no links")
    assert paths(root) == ["a.jpg", "card/b.jpg"]


def test_a_missing_folder_is_our_error(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        scan(tmp_path / "gone")
