"""An open project: its state, undo and redo, and what is not yet on disk."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from milstudio.errors import StorageError
from milstudio.events import Event, Post
from milstudio.project.objects.records import Object
from milstudio.project.project import Project
from milstudio.project.records import Label
from milstudio.project.saver import Saver
from milstudio.project.state import Change, State

Entry = TypeVar("Entry", Label, Object)


class Document:
    """An open project, which applies changes, keeps their undo history and saves them in the background.

    Use it on the main thread only.
    """

    def __init__(self, project: Project, state: State, post: Post) -> None:
        self.state = state
        self.changed: Event[[Change]] = Event()
        self.saved: Event[[]] = Event()  # emitted after each attempt to save, also a failed one
        self.fault: StorageError | None = None  # why the last attempt to save failed
        self.touched: set[int] = set()  # photos that an undo or redo could come back to
        self._undo: list[Change] = []
        self._redo: list[Change] = []
        self._unsaved: deque[Change] = deque()
        self._saved = 0
        self._saver = Saver(project, lambda count, fault: post(lambda: self._on_saved(count, fault)))

    @property
    def undo_title(self) -> str | None:
        return self._undo[-1].title if self._undo else None

    @property
    def redo_title(self) -> str | None:
        return self._redo[-1].title if self._redo else None

    @property
    def all_saved(self) -> bool:
        return not self._unsaved

    def is_saved(self, photo: int) -> bool:
        """Return whether every change to a photo's labels is on disk."""
        return not any(photo in change.labels for change in self._unsaved)

    def do(self, change: Change) -> None:
        """Make a user's change, as one undo step."""
        if change := _applicable(self.state, change):
            self._redo.clear()
            self._apply(change, self._undo)

    def record(self, change: Change) -> None:
        """Apply and save a change that notes a fact about the files, and so is no undo step."""
        if change:
            self._apply(change, None)

    def undo(self) -> None:
        if self._undo:
            self._apply(self._undo.pop(), self._redo)

    def redo(self) -> None:
        if self._redo:
            self._apply(self._redo.pop(), self._undo)

    def flush(self, timeout: float) -> bool:
        """Wait up to `timeout` seconds for every change to be saved, and return whether all are."""
        return self._saver.flush(timeout)

    def close(self) -> None:
        self._saver.close()

    def _apply(self, change: Change, history: list[Change] | None) -> None:
        inverse = self.state.apply(change)
        if history is not None:
            history.append(inverse)
            self.touched.update(change.labels, change.objects, change.checked, change.bursts)
            if inverse.survey:
                self.touched.update(inverse.survey.moved, inverse.survey.counts)
        self._unsaved.append(change)
        self._saver.add(change)
        self.changed.emit(change)

    def _on_saved(self, count: int, fault: StorageError | None) -> None:
        for _ in range(count - self._saved):
            self._unsaved.popleft()
        self._saved, self.fault = count, fault
        self.saved.emit()


def _applicable(state: State, change: Change) -> Change:
    """Leave out photos and classes that have gone since the change was worked out."""

    def has_class(key: int) -> bool:
        return bool(change.classes.get(key, state.classes.get(key)))

    def has_photo(key: int) -> bool:
        return bool(change.photos.get(key, key in state.photos))

    def usable(entries: Mapping[int, tuple[Entry, ...]]) -> Mapping[int, tuple[Entry, ...]]:
        sound = {held for held in set(entries.values()) if all(has_class(entry.class_id) for entry in held)}
        return {key: held for key, held in entries.items() if held in sound and has_photo(key)}

    checked = {key: areas for key, areas in change.checked.items() if has_photo(key)}
    return replace(change, labels=usable(change.labels), objects=usable(change.objects), checked=checked)
