"""Give a folder the sites (fixed cameras) that the caller describes. Its saved project stays as it is."""

from pathlib import Path

from milstudio.collection.folder import Folder
from milstudio.errors import InputError
from milstudio.files import comparable
from milstudio.project import matched_sites, read_sites, site_folder, survey_edits


def set_site_level(folder: Folder, level: int) -> None:
    """Make each subfolder at `level`, counted from 1, a site. Level 0 makes the whole folder one site."""
    state = folder.state
    state.apply(survey_edits.choose_level(state, level))
    if level > max(photo.path.count("/") for photo in state.own_photos()):
        raise InputError(f"no photo of {folder.root} is in a subfolder at level {level}")


def take_sites(folder: Folder, table: Path) -> None:
    """Read a table of sites, and give the folder's sites the details that it lists for them.

    Unless a person has chosen which level of subfolders holds the sites, it is the first level at which the
    table names most folders. Raises `InputError` if the table names none of the folder's sites.
    """
    state, listed = folder.state, read_sites(table)
    paths, names = {photo.path for photo in state.own_photos()}, set(map(comparable, listed))
    if not state.survey.by_person:
        for level in range(1, max(path.count("/") for path in paths) + 1):
            folders = {comparable(site_folder(path, level).rpartition("/")[2]) for path in paths}
            if 2 * len(folders & names) > len(folders):
                state.apply(survey_edits.choose_level(state, level))
                break
    folder.find_sites()
    if state.survey.level is None and len(listed) == 1:
        state.apply(survey_edits.choose_level(state, 0))
        folder.find_sites()
    own = list(survey_edits.site_names(state))
    if state.survey.level == 0 and len(own) == len(listed) == 1:
        state.apply(survey_edits.rename_sites(state, dict(zip(own, listed, strict=True))))
        own = list(survey_edits.site_names(state))
    if not (sites := matched_sites(listed, own, state.survey.sites)):
        found = f"the sites are {', '.join(own[:8])}" if own else "choose their folders with --site-level"
        raise InputError(f"{table.name} names no site of {folder.root}; {found}")
    state.apply(survey_edits.describe_sites(state, sites))
