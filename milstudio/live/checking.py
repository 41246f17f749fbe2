"""Look at the files once more before anything leaves the project. The window may not have seen a change."""

from milstudio.collection import Folder, FolderReader, Reporter
from milstudio.project import Project
from milstudio.store import PhotoQueue, index_photos


class _Quiet(Reporter):
    def warn(self, text: str) -> None:
        """The status bar counts what is missing or skipped."""


def snapshot(folder: Folder) -> Folder:
    """For a worker to `bring_up_to_date`. Nothing that it finds is saved."""
    twin = Folder(folder.state.copy(), folder.store)
    twin.features, twin.regions, twin.skipped = folder.features, dict(folder.regions), dict(folder.skipped)
    return twin


def bring_up_to_date(folder: Folder, project: Project) -> bool:
    """Say whether any file has changed. Of the new ones, only those in a known photo's place are indexed."""
    state = folder.state
    known = {photo.path for photo in state.own_photos()}
    changed = FolderReader(folder, _Quiet()).catch_up(project.scan(state))
    wanted = [p for p in state.own_photos() if p.id in changed and (p.path in known or p.id in state.labels)]
    if wanted:
        folder.absorb(list(index_photos(folder.store, PhotoQueue(wanted), folder.features)))
    return bool(changed)
