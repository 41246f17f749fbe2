import itertools
import os
import sqlite3

import pytest

from milstudio.features import FeatureSettings
from milstudio.store import Cache, cache, shortage
from tests.support.commands import refusal, run
from tests.support.photos import collection

MEGABYTE = 1 << 20


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(cache.time, "time", itertools.count().__next__)
    made = Cache(tmp_path / "cache")
    yield made
    made.close()


def test_past_its_limit_it_drops_what_was_used_longest_ago(store):
    for key in "abcde":
        store.put({key: os.urandom(MEGABYTE)})
    store.get("a")
    store.set_limit(5 * MEGABYTE)
    assert [key for key in "abcde" if store.get(key)] == ["a", "d", "e"]
    assert store.usage()[0] <= store.usage()[1] == 5 * MEGABYTE
    store.close()
    assert (store.folder / "cache.sqlite").stat().st_size <= 4 * MEGABYTE


def test_clearing_frees_the_disk_and_keeps_the_limit(store):
    store.set_limit(9 * MEGABYTE)
    store.put({"a": os.urandom(3 * MEGABYTE)})
    store.clear()
    assert store.get("a") is None
    assert sum(path.stat().st_size for path in store.folder.iterdir()) < MEGABYTE
    assert store.usage()[1] == 9 * MEGABYTE


@pytest.fixture(params=["full", "unwritable"])
def bad_cache(request, tmp_path, monkeypatch):
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(folder := tmp_path / "in the way" / "cache"))
    if request.param == "full":
        schema = cache._SCHEMA + "PRAGMA max_page_count = 8;"  # SQLite then answers as for a full disk
        monkeypatch.setattr(cache, "_SCHEMA", schema)
    else:
        folder.parent.write_text("a file")
    return folder


def test_index_fails_on_a_cache_that_keeps_nothing_and_train_warns_once(bad_cache, tmp_path):
    photos = collection(tmp_path / "photos")
    assert str(bad_cache) in refusal("index", photos, "--features", "classic")
    trained = run("train", photos, "--features", "classic", "-o", tmp_path / "model")
    assert trained.err.count(str(bad_cache)) == 1


def test_a_cache_of_an_earlier_version_is_emptied(store):
    store.folder.mkdir()
    with sqlite3.connect(store.folder / "cache.sqlite") as sql:
        sql.execute("CREATE TABLE entries (key TEXT PRIMARY KEY, checksum INTEGER, value BLOB)")
        sql.execute("INSERT INTO entries VALUES ('a', 0, x'')")
    sql.close()
    assert store.get("a") is None
    store.put({"a": b"new"})
    store.close()
    assert store.get("a") == b"new"


def test_a_folder_that_will_not_fit_is_told_what_it_lacks(store):
    store.set_limit(100 * MEGABYTE)
    assert shortage(store, FeatureSettings(), 500) is None
    assert "its limit is 100 MB" in shortage(store, FeatureSettings(), 5000)
