from collections import Counter

from milstudio.models.dataset import Dataset, sampling_note
from milstudio.project import edits
from milstudio.project.objects.records import Object
from milstudio.project.records import Label, Photo
from milstudio.project.state import Change, State
from milstudio.store import Frames, InstanceTable


def project(sizes):
    """Photos labelled from their folders, so many of each class."""
    state = State()
    names = [name for name, size in sizes.items() for _ in range(size)]
    state.apply(
        Change(photos={key: Photo(key, f"{name}/{key}.jpg", 0, 0) for key, name in enumerate(names, 1)})
    )
    state.apply(edits.label_from_subfolders(state))
    return state


def dataset(state):
    return Dataset(state.copy(), Frames(InstanceTable({}), {key: str(key) for key in state.photos}), None)


def test_past_the_limit_corrections_and_marked_photos_are_all_learned():
    state = project({"a": 10_000, "b": 10_000})
    state.apply(edits.label(state, range(1, 8000), 2))  # a person's too, but not one by one
    corrected, marked = range(9000, 9200), range(15_000, 15_020)
    for photo in corrected:
        state.apply(edits.label(state, [photo], 2))
    state.apply(Change(objects=dict.fromkeys(marked, (Object(2, 0.5, 0.5, True),))))
    examples = dataset(state).examples
    assert {*corrected, *marked} <= examples.keys()
    assert Counter(examples.values()) == {(1,): 1000, (2,): 1000}
    assert sampling_note(20_000) == "learning from 2,000 of 20,000"


def test_many_corrections_of_one_class_leave_room_for_the_others():
    state = project({"a": 3000, "b": 3000})
    state.labels |= dict.fromkeys(range(1, 3001), (Label(1),))
    assert Counter(dataset(state).examples.values()) == {(1,): 1750, (2,): 250}


def test_the_revision_follows_what_is_taught_and_nothing_else():
    state = project({"a": 3, "b": 3})
    state.apply(edits.clear_labels(state, [1]))
    first = dataset(state).revision
    state.apply(edits.accept(state, {1: (1,)}, bulk=True))
    state.apply(edits.rename_class(state, 1, "c"))
    assert dataset(state).revision == first
    state.apply(edits.label(state, [1], 1))
    assert dataset(state).revision != first
