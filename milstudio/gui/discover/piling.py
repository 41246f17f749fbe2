"""Name, thin, split and grow the suggested piles in the grid."""

from collections import Counter
from collections.abc import Callable

from PySide6.QtCore import QObject

from milstudio.files import counted
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.sort.banner import Advice
from milstudio.gui.sort.class_picker import ClassPicker
from milstudio.gui.sort.grid import Grid
from milstudio.live import Listed, piles
from milstudio.models import Dataset, typical
from milstudio.project import edits

_JUDGED = 50  # tiles of a pile, whose predictions suggest its name


class Piling(QObject):
    """Each command is for the pile of the current tile."""

    def __init__(self, shared: ViewState, grid: Grid, picker: ClassPicker) -> None:
        super().__init__(grid)
        self._shared, self._grid, self._picker = shared, grid, picker
        self._browsing = shared.session.browsing

    @property
    def holds_pile(self) -> bool:
        """A whole pile is selected, so a class is a name for it."""
        return bool(tiles := self._tiles()) and tiles == self._grid.selected()

    def command(self, key: str) -> Callable[[], object] | None:
        return {"Enter": self.ask_name, "Delete": self.drop}.get(key) if self._tiles() else None

    def advice(self, back: Callable[[], object]) -> Advice | None:
        listed = self._browsing.listed
        if listed.atlas is None:
            return None
        answers: dict[str, Callable[[], object]] = {
            "Name the pile…": self.ask_name,
            "Split": self.split,
            "Grow": self.grow,
        }
        later = " Press N to pile the photos that were indexed since." * (
            self._browsing.partly_indexed and not listed.title
        )
        about = listed.title or "These piles hold like photos."
        text = f"{about} Delete drops a stranger, and Enter names the pile.{later}"
        return Advice(text, answers | ({"Back to all": back} if listed.title else {}))

    def ask_name(self) -> None:
        if tiles := self._tiles_or_say():
            self._grid.select(tiles, self._grid.current)
            self._picker.pop_up(
                self._predicted_name(tiles) or self._browsing.listed.heading_of(tiles[0]).suggested
            )

    def name(self, name: str) -> None:
        """Typical photos become examples, and the others are accepted."""
        listed, tiles = self._browsing.listed, self._tiles()
        assert listed.atlas
        photos, examples = self._browsing.frames(tiles), set(typical(listed.atlas, tiles))
        if self._shared.edit(edits.name_pile, photos, examples, name, listed.splits):
            self._shared.said.emit(
                f"Named {counted(len(photos), 'photo')}. The typical ones are examples, and the rest are "
                "accepted in bulk."
            )
            self._grid.advance()
            self._grid.scroll_to_heading()

    def drop(self) -> None:
        """What was selected loses its label, and leaves its pile unless it is all of it."""
        photos = self._browsing.frames(self._grid.selected())
        if not self.holds_pile or len(self._tiles()) == 1:
            self._grid.advance()
            self._browsing.revise(piles.without(self._browsing.listed, photos))
        self._shared.edit(edits.clear_labels, photos)

    def split(self) -> None:
        self._rework(piles.halved)

    def grow(self) -> None:
        self._rework(piles.enlarged)

    def _rework(self, make: Callable[[Listed, Dataset, list[int]], Listed]) -> None:
        if tiles := self._tiles_or_say():
            photos = list(dict.fromkeys([*tiles, *self._browsing.frames(tiles)]))
            self._browsing.rework(lambda listed, dataset: make(listed, dataset, photos))

    def _predicted_name(self, tiles: list[int]) -> str:
        """The class as which most of a pile is surely predicted, if it is no offer of a new one."""
        decisions = self._shared.session.trainer.predictions.decide(tiles[:_JUDGED])
        votes = Counter(
            ids for ids, unsure in zip(decisions.classes(), decisions.unsure, strict=True) if not unsure
        )
        best, count = next(iter(votes.most_common(1)), ((), 0))
        return (
            self._shared.names(best[:1])
            if 2 * count > len(decisions.unsure) and not self._browsing.title
            else ""
        )

    def _tiles(self) -> list[int]:
        listed, current = self._browsing.listed, self._grid.current
        return (
            self._grid.pile_of(current)
            if listed.atlas and current and listed.heading_of(current).number
            else []
        )

    def _tiles_or_say(self) -> list[int]:
        if not (tiles := self._tiles()):
            self._shared.said.emit("Select a photo in a pile first.")
        return tiles
