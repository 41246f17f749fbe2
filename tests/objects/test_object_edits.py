import contextlib
from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from milstudio.features import Spot
from milstudio.project import (
    WHOLE_PHOTO,
    Change,
    Object,
    Photo,
    Plot,
    Project,
    Sample,
    Settings,
    Source,
    State,
    edits,
    identity,
    object_edits,
    pack_outline,
)
from tests.support.driver import labels_of

TRIANGLE = pack_outline([np.array([(0.125, 0.25), (0.5, 0.25), (0.125, 0.75)])])


def project():
    state = State(Settings(counting=True))
    state.apply(
        Change(
            photos={
                key: Photo(key, f"{key}.jpg", 1, 1, f"d{key}", f"f{key}", orientation=1) for key in (1, 2)
            }
        )
    )
    for name in ("spot", "rust", "sick"):
        state.apply(edits.add_class(state, name))
    return state


def found(class_id, x=0.5):
    return Object(class_id, x, 0.5, True, 0.1, 0.1, source=Source.FOUND, confidence=0.7)


def test_these_are_all_confirms_the_finds_and_labels_the_photo_by_them():
    state = project()
    state.apply(object_edits.put(state, 1, Object(1, 0.1, 0.1), "add"))
    assert state.labels == {}
    undo = state.apply(object_edits.check(state, 1, [found(2)]))
    assert [(one.source, one.confidence) for one in state.objects[1]] == [
        ("drawn", None),
        ("confirmed", None),
    ]
    assert (labels_of(state), state.settings.multi_label) == ({"1.jpg": "rust+spot"}, True)
    state.apply(undo)
    assert (state.labels, state.checked, state.settings.multi_label) == ({}, {}, False)


def test_a_label_that_names_no_object_stays():
    state = project()
    state.apply(edits.label(state, [1], 3))
    state.apply(object_edits.check(state, 1, [found(1)]))
    assert labels_of(state) == {"1.jpg": "sick"}


def test_a_checked_photo_without_objects_is_background_until_it_gets_one():
    state = project()
    state.apply(edits.set_background(state, 3))
    state.apply(object_edits.check(state, 1, []))
    assert labels_of(state) == {"1.jpg": "sick"}
    state.apply(object_edits.put(state, 1, Object(1, 0.1, 0.1), "add"))
    assert labels_of(state) == {"1.jpg": "spot"}


def test_an_object_takes_the_place_of_a_click_that_was_taken_back():
    state, click, box = project(), Object(1, 0.52, 0.5), Object(1, 0.5, 0.5, True, 0.1, 0.1)
    state.apply(object_edits.put(state, 1, click, "add"))
    state.apply(object_edits.reject(state, [(1, click)]))
    state.apply(object_edits.put(state, 1, box, "box"))
    assert state.objects[1] == (box,)


def test_checking_a_part_confirms_only_what_lies_in_it():
    state = project()
    state.apply(object_edits.check(state, 1, [found(1, 0.2), found(1, 0.8)], Spot(0.25, 0.5, 0.5, 1)))
    assert ([one.x for one in state.objects[1]], state.labels) == ([0.2], {})


def test_outlines_checked_areas_and_plots_stay_on_their_pixels_when_a_photo_is_turned():
    state, left = project(), Spot(0.25, 0.5, 0.5, 1.0)
    drawn = Object(1, 0, 0).with_outline(TRIANGLE)
    state.apply(
        Change(objects={1: (drawn,)}, checked={1: (left,)}, sample=Sample((Plot(1, left),), photos=2))
    )
    state.apply(identity.record_identities(state, [replace(state.photos[1], digest="new", orientation=6)]))
    (turned,), top = state.objects[1], Spot(0.5, 0.25, 1.0, 0.5)
    assert (state.checked[1], state.sample.drawn[0].area) == ((top,), top)
    assert (turned.area, turned.with_outline(turned.outline)) == (drawn.area, turned)


def test_a_checked_photo_without_objects_is_kept_while_its_file_is_away():
    state = project()
    state.apply(object_edits.check(state, 1, []))
    state.apply(identity.reconcile(state, []))
    assert (list(state.photos), state.checked) == ([1], {1: (WHOLE_PHOTO,)})


STEPS = [
    lambda s, photo, key: object_edits.put(s, photo, Object(key, 0.5, 0.5), "add"),
    lambda s, photo, key: object_edits.put(s, photo, Object(key, 0, 0).with_outline(TRIANGLE), "brush"),
    lambda s, photo, key: object_edits.reject(
        s, [(photo, one) for one in (*s.objects.get(photo, ())[:1], found(key))]
    ),
    lambda s, photo, key: object_edits.rename(s, [(photo, one) for one in s.objects.get(photo, ())], key),
    lambda s, photo, key: object_edits.check(s, photo, [found(key, 0.3)]),
    lambda s, photo, key: object_edits.check(s, photo, [], Spot(0.25, 0.25, 0.5, 0.5)),
    lambda s, photo, key: object_edits.uncheck(s, photo),
    lambda s, photo, key: object_edits.set_cutoff(s, key, 0.25 * photo),
    lambda s, photo, key: object_edits.set_host(s, key),
    lambda s, photo, key: edits.forget_class(s, key) if len(s.classes) > 1 else Change(),
    lambda s, photo, key: Change(
        sample=Sample((Plot(photo, WHOLE_PHOTO, 0.5, ((key, 3),)),), (), {key: 9}, 2, 2)
    ),
]


@settings(max_examples=20)
@given(st.lists(st.tuples(st.sampled_from(STEPS), st.integers(1, 2), st.integers(0, 2)), max_size=12))
def test_any_edits_are_saved_as_they_are_and_undone_whole(tmp_path_factory, steps):
    state = project()
    start, changes, undos = (
        state.copy(),
        [Change(classes=dict(state.classes), photos=dict(state.photos), settings=state.settings)],
        [],
    )
    for step, photo, place in steps:
        changes.append(step(state, photo, list(state.classes)[place % len(state.classes)]))
        undos.append(state.apply(changes[-1]))
    with contextlib.closing(Project(tmp_path_factory.mktemp("photos"))) as saved:
        saved.write(changes)
        assert saved.load() == state
    for undo in reversed(undos):
        state.apply(undo)
    assert state == start
