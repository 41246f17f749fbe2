"""Make lists of suggested piles (clusters of similar photos), and drop from, split and grow a pile.

These functions are slow and meant for jobs, except for `without`.
"""

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import replace

from milstudio.errors import WeightsError
from milstudio.live.browsing.listed import Listed, Pile
from milstudio.models import Atlas, Dataset, find_piles, grown, suggest_names

_DROPPED, _LABELLED = Pile(0, None, "Dropped from their piles"), Pile(0, None, "Labelled")


def piled(dataset: Dataset, photos: Sequence[int]) -> Listed:
    """Cluster the photos into suggested piles.

    Those with a label come last, under a heading of their own, unless all the photos have one.
    """
    labels, atlas = dataset.state.labels, Atlas.of(dataset)
    open_ = [photo for photo in photos if photo not in labels] or photos
    listed = of_groups(dataset, atlas, find_piles(atlas.only(open_)))
    headings = dict(listed.headings or {})
    headings |= {photo: _LABELLED for photo in photos if photo in labels and photo not in headings}
    return replace(listed, photos=list(dict.fromkeys([*headings, *photos])), headings=headings)


def of_groups(
    dataset: Dataset, atlas: Atlas, groups: Sequence[Sequence[int]], title: str = "", first: int = 1
) -> Listed:
    """Make a pile of each group, numbered from `first`. With words, each gets a suggested name."""
    names = [""] * len(groups)
    if dataset.settings.features.words:
        with contextlib.suppress(WeightsError):
            names = suggest_names(dataset, groups)
    headings: dict[int, Pile] = {}
    for number, (group, name) in enumerate(zip(groups, names, strict=True), first):
        headings |= dict.fromkeys(group, Pile(0, None, f"Pile {number}", number, name))
    return Listed(list(headings), title, headings=headings, atlas=atlas)


def without(listed: Listed, strangers: Collection[int]) -> Listed:
    """Move photos out of their piles, to the end of the list. It is quick enough for the main thread."""
    dropped = dict.fromkeys(strangers, _DROPPED)
    photos = [photo for photo in listed.photos if photo not in dropped]
    return replace(listed, photos=[*photos, *dropped], headings={**(listed.headings or {}), **dropped})


def halved(listed: Listed, dataset: Dataset, pile: Sequence[int]) -> Listed:
    """Return the list with one pile split in two."""
    assert listed.atlas and listed.headings
    number = max(heading.number for heading in listed.headings.values()) + 1
    halves = of_groups(dataset, listed.atlas, find_piles(listed.atlas.only(pile), 2), first=number)
    return _replaced(listed, pile[0], halves.photos, {**listed.headings, **(halves.headings or {})})


def enlarged(listed: Listed, dataset: Dataset, pile: Sequence[int]) -> Listed:
    """Return the list with the unlabelled photos that are most like a pile added to that pile's end."""
    assert listed.atlas and listed.headings
    among = listed.atlas.photos.tolist() if listed.title else listed.photos
    joining = grown(listed.atlas, pile, [photo for photo in among if photo not in dataset.state.labels])
    heading = listed.heading_of(pile[0])
    return _replaced(
        listed, pile[0], [*pile, *joining], {**listed.headings, **dict.fromkeys([*pile, *joining], heading)}
    )


def _replaced(listed: Listed, at: int, photos: list[int], headings: dict[int, Pile]) -> Listed:
    """Return the list with new `headings`, and with `photos` moved to where the photo `at` is."""
    place, moved = listed.photos.index(at), set(photos)
    before, after = (
        [key for key in part if key not in moved] for part in (listed.photos[:place], listed.photos[place:])
    )
    return replace(listed, photos=before + photos + after, headings=headings)
