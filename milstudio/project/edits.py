"""Each thing that a user can do to a project, as a function from its state to a change."""

import functools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from milstudio.errors import InputError
from milstudio.files import comparable, legible, listed_names, printable
from milstudio.project.labels.folders import class_folder, class_level
from milstudio.project.palette import NONE_COLOUR, free_colour
from milstudio.project.records import (
    LONGEST_NAME,
    MOST_CLASSES,
    QUICK_KEYS,
    Doubt,
    Label,
    Membership,
    Origin,
    PhotoClass,
    Settings,
)
from milstudio.project.state import Change, State
from milstudio.project.survey.records import MOST_COUNT

MOST_SEEN_AT_ONCE = 50  # photos: about a screenful
NONE_NAME = "None of these"
_CONFIDENCE_DIGITS = 3


def find_class(state: State, name: str) -> PhotoClass | None:
    """Return the class of this name, if there is one. Letter case and look-alike spellings are ignored."""
    wanted = comparable(name)
    return next((known for known in state.classes.values() if comparable(known.name) == wanted), None)


def class_named(trial: State, name: str) -> PhotoClass:
    """Return the class of this name. If there is none, add it to `trial`, which must be a scratch copy."""
    if (known := find_class(trial, name)) is None:
        trial.apply(added := add_class(trial, name))
        (known,) = filter(None, added.classes.values())
    return known


def add_class(state: State, name: str) -> Change:
    """Add a class with the first free key and colour. The other classes keep theirs."""
    name = _checked_name(state, name)
    if len(state.classes) >= MOST_CLASSES:
        raise InputError(f"A project can have at most {MOST_CLASSES} classes.")
    none = comparable(name) == comparable(NONE_NAME)
    keys, colours = (
        {getattr(photo_class, field) for photo_class in state.classes.values()} for field in ("key", "colour")
    )
    key = next((key for key in ("0" if none else QUICK_KEYS) if key not in keys), "")
    colour = NONE_COLOUR if none else free_colour(colours, state.next_class)
    added = PhotoClass(state.next_class, name, colour, key, none)
    return Change(f"add “{name}”", classes={added.id: added})


def add_classes(state: State, text: str) -> Change:
    """Add a class for each name in a typed or pasted list.

    Names that the project already has are skipped. If it has them all, `InputError` is raised.
    """
    names = listed_names(text) or [text]
    trial = State(classes=dict(state.classes), next_class=state.next_class)
    for name in [name for name in names if not find_class(state, name)] or names:
        if not find_class(trial, name) or find_class(state, name):
            trial.apply(change := add_class(trial, name))
    added = {key: known for key, known in trial.classes.items() if key not in state.classes}
    return Change(f"add {len(added)} classes", classes=added) if len(added) > 1 else change


def rename_class(state: State, class_id: int, name: str) -> Change:
    renamed = replace(state.classes[class_id], name=_checked_name(state, name, class_id))
    return Change("rename class", classes={class_id: renamed})


def describe_class(state: State, class_id: int, text: str) -> Change:
    """Set the description that replaces a class's name where words are matched with photos."""
    described = replace(state.classes[class_id], description=" ".join(printable(text).split()))
    return Change("describe class", classes={class_id: described})


def recolour_class(state: State, class_id: int, colour: str) -> Change:
    return Change("change colour", classes={class_id: replace(state.classes[class_id], colour=colour)})


def rekey_class(state: State, class_id: int, key: str) -> Change:
    """Give a class a keyboard key. Another class that had the key gets this one's old key."""
    rekeyed = state.classes[class_id]
    swapped = {c.id: replace(c, key=rekeyed.key) for c in state.classes.values() if key and c.key == key}
    return Change("change key", classes={**swapped, class_id: replace(rekeyed, key=key)})


def set_background(state: State, class_id: int | None) -> Change:
    """Make a class the background in place of any other, or with None have no background."""
    return Change("change the background class", classes=single_out(state, class_id, "background"))


def switch_class(state: State, class_id: int, on: bool) -> Change:
    """Switch a class on or off. While off, it keeps its labels but is neither learned nor predicted."""
    switched = replace(state.classes[class_id], off=not on)
    return Change(f"switch “{switched.name}” {'on' if on else 'off'}", classes={class_id: switched})


def single_out(
    state: State, class_id: int | None, flag: Literal["background", "host"]
) -> dict[int, PhotoClass]:
    """Give `flag` to one class alone, or with None to no class, and return the classes that change."""
    changed = {}
    for key, known in state.classes.items():
        wanted: dict[str, Any] = {flag: key == class_id}
        if (flagged := replace(known, **wanted)) != known:
            changed[key] = flagged
    return changed


def forget_class(state: State, class_id: int) -> Change:
    """Remove a class, with its labels and objects."""
    return replace(_reassign(state, class_id, None), title=f"forget “{state.classes[class_id].name}”")


def merge_classes(state: State, source: int, target: int) -> Change:
    """Remove the class `source`, and hand its labels, objects and visit counts to `target`."""
    if source == target:
        raise InputError("Choose another class to merge it into.")
    title = f"merge “{state.classes[source].name}” into “{state.classes[target].name}”"
    return replace(_reassign(state, source, target), title=title)


def label(state: State, photos: Sequence[int], class_id: int) -> Change:
    """Give the photos a class. In a multi-label project, add it, or take it off if all have it."""
    chosen, by_hand = state.classes[class_id], Label(class_id)
    new = by_hand if len(photos) <= MOST_SEEN_AT_ONCE else Label(class_id, Origin.SELECTION)
    given = {by_hand, Label(class_id, Origin.SELECTION)}
    lacking = [photo for photo in photos if {new, by_hand}.isdisjoint(state.labels.get(photo, ()))]
    if not state.settings.multi_label:
        return _changed(state, f"label as “{chosen.name}”", dict.fromkeys(lacking, (new,)))
    if all(given.intersection(state.labels.get(photo, ())) for photo in photos):
        return _relabel(state, f"remove “{chosen.name}”", {p: set(state.labels[p]) - given for p in photos})

    def stays(old: Label) -> bool:  # "None of these" and the background go with no other label
        return old.class_id != class_id and not (chosen.solitary or state.classes[old.class_id].solitary)

    # A photo that a person has looked at is theirs as a whole, with what was accepted before.
    labels = {p: [new, *(_confirmed(old) for old in state.labels.get(p, ()) if stays(old))] for p in lacking}
    return _relabel(state, f"label as “{chosen.name}”", labels)


def label_with_new_class(state: State, photos: Sequence[int], name: str) -> Change:
    trial, added = state.copy(), add_class(state, name)
    trial.apply(added)
    return replace(label(trial, photos, state.next_class), classes=added.classes)


def name_pile(
    state: State, photos: Sequence[int], examples: Collection[int], name: str, splits: int | None = None
) -> Change:
    """Give a pile, which is a cluster of similar photos, the class `name`, adding that class if it is new.

    The `examples` get it as a person's label, and the other photos as one accepted in bulk. What a person has
    labelled stays as it is, except that labels of the class `splits` move to the named class.
    """
    open_ = [photo for photo in photos if photo not in state.labels or state.is_accepted(photo)]
    known = find_class(state, name)
    added = Change() if known else add_class(state, name)
    class_id = known.id if known else state.next_class
    example, accepted = (Label(class_id),), (Label(class_id, Origin.ACCEPTED),)
    labels = {photo: example if photo in examples else accepted for photo in open_}
    moving: dict[int, tuple[Label, ...]] = {
        photo: tuple(
            {
                new.class_id: new
                for new in (
                    old._replace(class_id=class_id) if old.class_id == splits else old
                    for old in state.labels[photo]
                )
            }.values()
        )
        for photo in photos
        if photo not in labels
    }
    return replace(_changed(state, f"name a pile “{name}”", moving | labels), classes=added.classes)


def clear_labels(state: State, photos: Iterable[int]) -> Change:
    return _changed(state, "clear labels", dict.fromkeys(photos, ()))


def count_overruled(before: Mapping[int, tuple[Label, ...]], state: State) -> int:
    """Count the photos in `before` that had a class from a person and lack that class in `state`."""
    pairs = Counter(zip(before.values(), map(state.labels.get, before), strict=True))
    return sum(
        count
        for (old, new), count in pairs.items()
        if {one.class_id for one in old if one.origin is not Origin.ACCEPTED}
        - {one.class_id for one in new or ()}
    )


def accept(
    state: State,
    predictions: Mapping[int, tuple[int, ...]],
    *,
    bulk: bool,
    doubts: Mapping[int, tuple[float, bool]] | None = None,
) -> Change:
    """Turn predictions into labels. Labels that are there stay, unless one is now confirmed.

    Labels accepted in bulk keep their photos' `doubts`: the confidence, and whether they were unsure.
    """
    origin, known = (Origin.ACCEPTED, doubts or {}) if bulk else (Origin.PERSON, {})

    @functools.cache
    def labels_for(ids: tuple[int, ...], doubt: Doubt) -> tuple[Label, ...]:
        return tuple(Label(key, origin, *doubt) for key in sorted(ids) if key in state.classes)

    kept = {
        photo: Doubt(round(figure, _CONFIDENCE_DIGITS), unsure) for photo, (figure, unsure) in known.items()
    }
    labels = {
        photo: labels_for(ids, kept.get(photo, Doubt()))
        for photo, ids in predictions.items()
        if photo not in state.labels
    }
    if not bulk:
        labels |= {p: tuple(map(_confirmed, state.labels[p])) for p in predictions if p in state.labels}
    return _changed(state, "accept predictions" if bulk else "accept prediction", labels)


def label_by_name(
    state: State,
    names: Mapping[int, Sequence[str]],
    origin: Origin,
    title: str,
    accepted: Mapping[int, Doubt] | None = None,
) -> Change:
    """Label photos by class names from outside, and add the classes that are new.

    Names that look alike are one class. The photos in `accepted` get their labels as accepted in bulk, and
    the others get them with `origin`.
    """
    trial = State(classes=dict(state.classes), next_class=state.next_class)
    ids = {comparable(photo_class.name): photo_class.id for photo_class in state.classes.values()}
    for name in sorted(
        {name for given in names.values() for name in given}, key=lambda n: (comparable(n), n)
    ):
        if comparable(name) not in ids:
            ids[comparable(name)] = trial.next_class
            trial.apply(add_class(trial, name))
    sources = {photo: (Origin.ACCEPTED, *doubt) for photo, doubt in (accepted or {}).items()}
    labels = {
        photo: {Label(ids[comparable(name)], *sources.get(photo, (origin,))) for name in given}
        for photo, given in names.items()
    }
    classes = {key: photo_class for key, photo_class in trial.classes.items() if key not in state.classes}
    return replace(_relabel(state, title, labels), classes=classes)


def subfolder_names(state: State) -> dict[int, tuple[str]]:
    """Return, for each unlabelled photo in a class folder, that folder's name."""
    level = class_level(photo.path for photo in state.own_photos())
    names = {p.id: class_folder(p.path, level) for p in state.own_photos() if p.id not in state.labels}
    return {photo: (name,) for photo, name in names.items() if name}


def label_from_subfolders(state: State) -> Change:
    return label_by_name(state, subfolder_names(state), Origin.FOLDER, "take labels from subfolders")


def regroup_bursts(state: State, bursts: Iterable[Sequence[int]], title: str) -> Change:
    """Make each list of photos a burst, as a person's choice that no later search changes.

    The frames that they leave behind in an old burst stay together.
    """
    members = {photo: Membership(min(frames), True) for frames in bursts for photo in frames}
    left: dict[int, list[int]] = {state.bursts[photo].burst: [] for photo in members if photo in state.bursts}
    for photo, member in state.bursts.items():
        if member.burst in left and photo not in members:
            left[member.burst].append(photo)
    members |= {photo: Membership(min(frames), True) for frames in left.values() for photo in frames}
    return Change(title, bursts=members)


def change_settings(state: State, settings: Settings) -> Change:
    if not settings.multi_label and (count := sum(len(labels) > 1 for labels in state.labels.values())):
        raise InputError(
            f"{count} of the photos have several labels. Leave each with one, then switch this off."
        )
    return Change("change settings", settings=settings if settings != state.settings else None)


def _relabel(state: State, title: str, labels: Mapping[int, Iterable[Label]]) -> Change:
    return _changed(state, title, {photo: tuple(sorted(given)) for photo, given in labels.items()})


def _changed(state: State, title: str, labels: Mapping[int, tuple[Label, ...]]) -> Change:
    """Make a change of those labels that differ from the state's. Each tuple must be sorted already.

    Letting many photos share one tuple keeps a bulk edit quick.
    """
    before = state.labels
    return Change(
        title, labels={photo: given for photo, given in labels.items() if given != before.get(photo, ())}
    )


def _confirmed(old: Label) -> Label:
    return Label(old.class_id) if old.origin is Origin.ACCEPTED else old


def _reassign(state: State, source: int, target: int | None) -> Change:
    """Remove the class `source`. Its labels and objects go to `target`, or with None are dropped."""
    labels, objects = {}, {}
    for photo, given in state.labels.items():
        if any(old.class_id == source for old in given):
            others = [old for old in given if old.class_id not in (source, target)]
            merged = [old for old in given if old.class_id in (source, target)]
            if target is not None and not (others and state.classes[target].solitary):
                # What a person said outweighs what was accepted in bulk.
                kept = min(merged, key=lambda old: old.origin is Origin.ACCEPTED)
                others.append(kept._replace(class_id=target))
            labels[photo] = tuple(sorted(others))
    for photo, pinned in state.objects.items():
        if any(mark.class_id == source for mark in pinned):
            # "Not a cat" says nothing of the class that cats have joined.
            inherited = [
                replace(m, class_id=target) for m in pinned if m.class_id == source and m.present and target
            ]
            objects[photo] = (*(mark for mark in pinned if mark.class_id != source), *inherited)
    counts = {
        photo: {**held, target: min(held[source] + held.get(target, 0), MOST_COUNT)}
        for photo, held in state.survey.counts.items()
        if target is not None and source in held
    }
    survey = replace(state.survey, counts={**state.survey.counts, **counts}) if counts else None
    return Change(classes={source: None}, labels=labels, objects=objects, survey=survey)


def _checked_name(state: State, name: str, class_id: int | None = None) -> str:
    name = " ".join(printable(name).split())
    if not comparable(name) or len(name) > LONGEST_NAME:
        raise InputError(f"A class needs a name of 1 to {LONGEST_NAME} characters.")
    if legible(name) != name:
        raise InputError(f"A class's name cannot hold a control character, as “{legible(name)}” does.")
    if (twin := find_class(state, name)) and twin.id != class_id:
        raise InputError(f"There is already a class “{twin.name}”.")
    return name
