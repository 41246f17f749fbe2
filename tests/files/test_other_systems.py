"""What Windows and macOS do otherwise, simulated as the documentation of Python's `os` and `sys` has it."""

import errno
import os
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from milstudio import Collection, cli
from milstudio.cli.console import Console
from milstudio.errors import InputError
from milstudio.files import atomic, long_path, places
from milstudio.project import listing, scan
from tests.support.commands import refusal
from tests.support.photos import collection, files_in

WINDOWS = SimpleNamespace(platform="win32")


@pytest.fixture
def root(tmp_path):
    return collection(tmp_path / "photos", ["red", "blue"], 2)


def test_a_held_file_is_tried_again_then_listed_while_the_export_goes_on(root, tmp_path, monkeypatch):
    refusals = {"blue/0.jpg": 2, "blue/1.jpg": 99}

    def replace(new, path, real=Path.replace):
        name = "/".join(path.parts[-2:])
        if refusals.get(name):
            refusals[name] -= 1
            raise PermissionError(errno.EACCES, "Access is denied")
        return real(new, path)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(atomic, "_RETRY_AFTER", (0, 0, 0))
    tally = Collection(root, features="classic").export(folders=tmp_path / "out")
    assert files_in(tmp_path / "out") == {
        ".milstudio-folders.json",
        "blue/blue/0.jpg",
        "red/red/0.jpg",
        "red/red/1.jpg",
    }
    assert ["open in another program" in problem for problem in tally.problems] == [True]


def test_swapped_names_are_noticed_where_ctime_is_the_creation(tmp_path, monkeypatch):
    def stat(path, real=Path.stat, **options):
        found = real(path, **options)
        return SimpleNamespace(st_mode=found.st_mode, st_ino=found.st_ino, st_ctime_ns=7)

    for name in "ab":
        (tmp_path / f"{name}.bmp").write_text(name)
        os.utime(tmp_path / f"{name}.bmp", (1e9, 1e9))
    with monkeypatch.context() as patch:
        patch.setattr(listing, "sys", WINDOWS)
        patch.setattr(Path, "stat", stat)
        before, again = scan(tmp_path).files, scan(tmp_path).files
        for old, new in ("ac", "ba", "cb"):
            (tmp_path / f"{old}.bmp").rename(tmp_path / f"{new}.bmp")
        after = scan(tmp_path).files
    assert before == again
    assert set(before).isdisjoint(after)


def test_a_closed_pipe_that_gives_einval_ends_quietly(tmp_path, monkeypatch):
    def write(_):
        raise OSError(number, "no")

    with (tmp_path / "pipe").open("w") as pipe:
        monkeypatch.setattr(sys, "stdout", SimpleNamespace(write=write, fileno=pipe.fileno))
        number = errno.EINVAL
        Console().put("a")
        number = errno.ENOSPC
        with pytest.raises(OSError, match="no"):
            Console().put("a")


def test_the_launcher_without_a_console_has_streams_to_write_to(root, monkeypatch):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["gui-scripts"] == {"milstudio-window": "milstudio.cli:main"}
    for name in ("stdout", "stderr"):  # as under pythonw
        monkeypatch.setattr(sys, name, None)
    assert cli.main(["index", str(root), "--features", "classic"]) == 0


@pytest.mark.parametrize(
    ("start", "expected"), [("C:\\out\\", "\\\\?\\C:\\out\\"), ("\\\\nas\\out\\", "\\\\?\\UNC\\nas\\out\\")]
)
def test_a_long_path_gets_the_form_that_windows_takes(monkeypatch, start, expected):
    monkeypatch.setattr(places, "sys", WINDOWS)
    long = long_path(Path(start + "a" * 240))
    assert (str(long), long_path(long)) == (expected + "a" * 240, long)
    assert long_path(Path(start + "a")) == Path(start + "a")


def test_a_target_that_differs_only_in_letter_case_is_the_source(root, tmp_path, monkeypatch):
    def stat(path, real=Path.stat, **options):
        inside = path.is_relative_to(tmp_path)
        return real(tmp_path / str(path.relative_to(tmp_path)).lower() if inside else path, **options)

    photos = Collection(root, features="classic")
    (tmp_path / "t.csv").write_text("path,label")
    (tmp_path / "T.CSV").touch()
    monkeypatch.setattr(Path, "stat", stat)
    monkeypatch.setattr(Path, "samefile", lambda a, b: os.path.samestat(a.stat(), b.stat()))
    for target, message in (("PHOTOS", "photo folder itself"), ("Photos/RED", "holds some of the photos")):
        with pytest.raises(InputError, match=message):
            photos.prepare_export(tmp_path / target)
    assert "is the label table" in refusal(
        "train", root, "--labels", tmp_path / "t.csv", "-o", tmp_path / "T.CSV"
    )


@pytest.mark.parametrize("flags", [{"st_file_attributes": 0x400000}, {"st_flags": 0x40000000}, {}])
def test_the_scan_fetches_no_cloud_placeholder_and_opens_no_document(tmp_path, monkeypatch, flags):
    for name in ("a.jpg", "b.pdf", "c.csv", "nameless"):
        (tmp_path / name).touch()
    opened, is_media = [], listing._is_media
    monkeypatch.setattr(listing, "looks_like_media", lambda path: opened.append(path.name))
    monkeypatch.setattr(listing, "_is_media", lambda entry, _: is_media(entry, SimpleNamespace(**flags)))
    assert [file.path for file in scan(tmp_path).files] == ["a.jpg"]
    assert opened == ([] if flags else ["nameless"])
