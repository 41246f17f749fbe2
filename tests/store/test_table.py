"""The instance table gives back what it was given, whatever becomes of its files."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milstudio.features import FeatureSettings, analyse, regions_to_bytes
from milstudio.store import Cache, Frames, InstanceTable
from milstudio.store.columns import Columns
from tests.support.specks import speck

LAYOUT = {"wide": ("<f4", (3, 2)), "none": ("u1", (0,))}
DEEP = FeatureSettings()


def rows(numbers):
    wide = np.array(numbers, float)[:, None, None] + np.arange(6).reshape(3, 2)
    return {"wide": wide, "none": np.empty((len(numbers), 0))}


def append(columns, numbers):
    columns.append(list(map(str, numbers)), rows(numbers))


def holds(columns, numbers):
    return np.array_equal(columns.take("wide", list(map(str, numbers))), rows(numbers)["wide"])


@given(
    st.lists(st.tuples(st.integers(0, 1), st.lists(st.integers(0, 99), min_size=1, max_size=4)), max_size=8)
)
def test_two_programs_append_to_one_table_and_a_third_finds_all(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("table")
    programs = Columns(LAYOUT, folder), Columns(LAYOUT, folder)
    for program, numbers in steps:
        append(programs[program], numbers)
    for program, numbers in steps:
        assert holds(programs[program], numbers) and holds(Columns(LAYOUT, folder), numbers)


@pytest.mark.parametrize("name", ["wide", "index"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-7], lambda data: bytes(len(data)), lambda data: data[::-1]]
)
def test_a_damaged_table_gives_no_wrong_row_and_fills_again(tmp_path, name, damage):
    append(Columns(LAYOUT, tmp_path), range(100))
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    columns = Columns(LAYOUT, tmp_path)
    assert "99" not in columns
    assert holds(columns, [number for number in range(100) if str(number) in columns])
    append(columns, [99])
    assert holds(Columns(LAYOUT, tmp_path), [99])


def test_rows_that_the_drive_does_not_take_stay_in_memory(tmp_path, monkeypatch):
    append(columns := Columns(LAYOUT, tmp_path), [1, 2])
    with monkeypatch.context() as patch:
        patch.setattr("os.write", lambda file, data: 0)
        append(columns, [3, 4])
    assert holds(columns, [4, 1, 3, 2])
    assert "3" not in Columns(LAYOUT, tmp_path)


@pytest.mark.parametrize("on_disk", [True, False])
def test_frames_of_any_size_come_back_whole(tmp_path, on_disk):
    settings, flat = FeatureSettings("classic"), np.zeros((6, 6, 3), np.uint8)
    noisy = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    for kind, given_ in (
        (DEEP, [speck(1, n)[0] for n in (0, 1)]),
        (settings, [analyse(p, settings) for p in (flat, noisy)]),
    ):
        regions = {number: analysis.regions for number, analysis in enumerate(given_)}
        frames = Frames.of(regions)
        if on_disk:
            InstanceTable.of(kind, tmp_path / kind.key).add({str(key): own for key, own in regions.items()})
            frames = Frames(InstanceTable.of(kind, tmp_path / kind.key), frames.digests)
        assert [*map(regions_to_bytes, frames.values())] == [*map(regions_to_bytes, regions.values())]


def test_a_derived_column_is_made_once_and_only_the_latest_is_kept(tmp_path):
    made = []

    def derive(name):
        table = InstanceTable.of(DEEP, tmp_path)
        table.add({"a": speck(1, 0)[0].regions})
        return Frames(table, {7: "a"}).derive(
            name, LAYOUT, lambda frames: made.append(name) or rows(list(frames))
        )[0]

    assert [derive(name)[0, 0, 0] for name in "xxyx"] == [7] * 4
    assert made == list("xyx")


def test_the_cache_counts_and_clears_its_tables_and_an_open_one_reads_on(tmp_path):
    cache = Cache(tmp_path)
    folder, empty = cache.table_folder("photos"), cache.usage()[0]
    append(columns := Columns(LAYOUT, folder), range(1000))
    (folder.parent / "mine").mkdir()
    assert cache.usage()[0] > empty + 24_000
    cache.clear()
    cache.close()
    assert [path.name for path in folder.parent.iterdir()] == ["mine"]
    assert holds(columns, [5, 999])
