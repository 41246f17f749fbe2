"""What a user can do to a survey, each as a function from the project's state to a change."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from milstudio.errors import InputError
from milstudio.files import comparable, printable
from milstudio.project.records import LONGEST_NAME
from milstudio.project.state import Change, State
from milstudio.project.survey.records import Site, Survey


def site_names(state: State) -> dict[str, int]:
    """Return the names of the sites that have photos, each with its number of photos."""
    counts: dict[str, int] = {}
    for photo in state.own_photos() if state.survey.level is not None or state.survey.moved else ():
        if site := state.survey.site_of(photo):
            counts[site] = counts.get(site, 0) + 1
    return counts


def choose_level(state: State, level: int | None) -> Change:
    """Say which subfolders are the sites. None says that the photos are not from fixed cameras."""
    names = state.survey.names if level == state.survey.level else {}
    chosen = replace(state.survey, fixed=level is not None, level=level, by_person=True, names=names)
    return change_survey(state, chosen, "choose the sites")


def rename_sites(state: State, names: Mapping[str, str]) -> Change:
    """Rename sites, from old name to new. One that gets another's name joins it, with its clock and place."""
    if not names:
        return Change()
    survey, staying = state.survey, site_names(state).keys() - names.keys()
    new = {old: _known_name(name, staying) for old, name in names.items()}
    sites = {name: site for name, site in survey.sites.items() if name not in new}
    for old in filter(survey.sites.__contains__, new):
        if sites.get(new[old], Site()) == Site():
            sites[new[old]] = survey.sites[old]
    renamed = replace(
        survey,
        by_person=True,
        names={folder: new.get(name, name) for folder, name in survey.names.items()},
        moved={photo: new.get(name, name) for photo, name in survey.moved.items()},
        sites=sites,
    )
    return change_survey(state, renamed, "rename sites")


def move_to_site(state: State, photos: Iterable[int], name: str) -> Change:
    own = (photo for photo in photos if not state.photos[photo].borrowed)
    moved = {**state.survey.moved, **dict.fromkeys(own, _known_name(name, site_names(state)))}
    return change_survey(state, replace(state.survey, by_person=True, moved=moved), "move to another site")


def describe_sites(state: State, sites: Mapping[str, Site]) -> Change:
    """Set the clock, place and deployment of some sites, by name."""
    by_person = state.survey.by_person or state.survey.level is not None
    described = replace(state.survey, by_person=by_person, sites={**state.survey.sites, **sites})
    return change_survey(state, described, "change sites")


def count_visit(state: State, photos: Iterable[int], at: int, class_id: int, count: int) -> Change:
    """Record how many of a class a person counted in the visit that consists of `photos`.

    The count is stored with the photo `at`, which the person looked at, and replaces any earlier one.
    """
    counts = dict(state.survey.counts)
    for photo in counts.keys() & set(photos):
        counts[photo] = {key: n for key, n in counts[photo].items() if key != class_id}
    counts[at] = {**counts.get(at, {}), class_id: count}
    kept = {photo: held for photo, held in counts.items() if held}
    return change_survey(state, replace(state.survey, counts=kept), "count a visit")


def change_survey(state: State, survey: Survey, title: str = "change the survey") -> Change:
    return Change(title, survey=survey if survey != state.survey else None)


def _known_name(name: str, sites: Iterable[str]) -> str:
    """Check and tidy a site's name. If it looks like one of `sites`, return that one's spelling."""
    name = " ".join(printable(name).split())
    if not comparable(name) or len(name) > LONGEST_NAME:
        raise InputError(f"A site needs a name of 1 to {LONGEST_NAME} characters.")
    return next((known for known in sites if comparable(known) == comparable(name)), name)
