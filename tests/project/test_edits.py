from dataclasses import replace

import numpy as np
import pytest

from milstudio.errors import InputError
from milstudio.project import edits
from milstudio.project.palette import oklab
from milstudio.project.records import Label, Origin, Photo, Settings
from milstudio.project.state import Change, State

FOX, OWL, NONE = 1, 2, 3


@pytest.fixture
def state():
    state = State(Settings(multi_label=True))
    state.apply(Change(photos={key: Photo(key, f"{key}.jpg", 1, 1) for key in (1, 2)}))
    for name in ("Fox", "owl", edits.NONE_NAME):
        state.apply(edits.add_class(state, name))
    return state


def test_look_alike_names_are_one_class(state):
    with pytest.raises(InputError, match="already a class “Fox”"):
        edits.add_class(state, "fox ")
    state.apply(
        edits.label_by_name(
            state, {1: ["fox ", "é"], 2: ["e\u0301\u200b", "\uff46ox"]}, Origin.TABLE, "import"
        )
    )
    assert state.taught() == {1: (FOX, 4), 2: (FOX, 4)}


def test_none_of_these_goes_with_no_other_label(state):
    for class_id, expected in ((FOX, (FOX,)), (OWL, (FOX, OWL)), (NONE, (NONE,)), (OWL, (OWL,))):
        state.apply(edits.label(state, [1], class_id))
        assert state.taught() == {1: expected}
    state.apply(edits.label(state, [1, 2], FOX))
    state.apply(edits.merge_classes(state, FOX, NONE))
    assert state.taught() == {1: (OWL,), 2: (NONE,)}


def test_merging_keeps_a_person_s_word_over_an_accepted_one(state):
    state.labels[1] = (Label(FOX), Label(OWL, Origin.ACCEPTED))
    state.apply(edits.merge_classes(state, FOX, OWL))
    assert state.labels[1] == (Label(OWL),)


def test_a_taken_key_is_swapped(state):
    state.apply(edits.rekey_class(state, FOX, "2"))
    assert [one.key for one in state.ordered_classes()] == ["2", "1", "0"]


@pytest.mark.parametrize(
    "edit",
    [
        lambda state: edits.merge_classes(state, FOX, FOX),
        lambda state: edits.recolour_class(state, FOX, "red"),
        lambda state: edits.rekey_class(state, FOX, "x"),
        lambda state: edits.rename_class(state, FOX, " "),
        lambda state: edits.change_settings(state, replace(state.settings, multi_label=False)),
    ],
)
def test_an_edit_that_would_spoil_the_project_is_refused(state, edit):
    state.labels[1] = (Label(FOX), Label(OWL))
    with pytest.raises(InputError):
        edit(state)


def test_the_limit_of_classes_is_named(state):
    with pytest.raises(InputError, match="at most 1000 classes"):
        edits.label_by_name(state, {1: [str(number) for number in range(1000)]}, Origin.TABLE, "import")


def test_a_label_accepted_in_bulk_keeps_its_confidence_until_a_person_confirms_it(state):
    state.apply(
        edits.accept(state, {1: (FOX,), 2: (OWL,)}, bulk=True, doubts={1: (0.91234, False), 2: (0.8, False)})
    )
    state.apply(edits.merge_classes(state, OWL, FOX))
    assert [state.labels[photo][0].confidence for photo in (1, 2)] == [0.912, 0.8]
    assert state.label_counts() == {Label(FOX, Origin.ACCEPTED): 2}
    state.apply(edits.accept(state, {1: (FOX,)}, bulk=False))
    assert state.labels[1] == (Label(FOX),)


def test_classes_past_the_ninth_get_keys_and_distinct_colours():
    state = State()
    for number in range(24):
        state.apply(edits.add_class(state, str(number)))
    assert len({known.key for known in state.classes.values()} - {""}) == 24
    places = oklab([known.colour for known in state.classes.values()])
    assert min(np.linalg.norm(places[:row] - places[row], axis=1).min() for row in range(10, 24)) > 0.1
