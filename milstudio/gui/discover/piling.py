"""Name, thin, split and grow the suggested piles in the grid."""

from collections import Counter
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from milstudio.files import counted
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.sort.banner import Advice
from milstudio.gui.sort.class_picker import ClassPicker
from milstudio.gui.sort.grid import Grid
from milstudio.live import Listed, piles
from milstudio.models import Dataset, typical
from milstudio.project import edits

_JUDGED = 50  # how many of a pile's tiles vote on its suggested name


class Piling(QObject):
    """The commands for suggested piles. Each acts on the pile that holds the grid's current tile."""

    used = Signal()  # a pile is being named, split or grown

    def __init__(self, shared: ViewState, grid: Grid, picker: ClassPicker) -> None:
        super().__init__(grid)
        self._shared, self._grid, self._picker = shared, grid, picker
        self._browsing = shared.session.browsing

    @property
    def holds_pile(self) -> bool:
        """Whether exactly one whole pile is selected, so that choosing a class names that pile."""
        return bool(tiles := self._tiles()) and tiles == self._grid.selected()

    def command(self, key: str) -> Callable[[], object] | None:
        """Return what a key does while the current tile is in a pile, or None if it has its usual meaning."""
        return {"Enter": self.ask_name, "Delete": self.drop}.get(key) if self._tiles() else None

    def advice(self, back: Callable[[], object]) -> Advice | None:
        """Return the banner to show over suggested piles. Its button "Back to all" calls `back`."""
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
        """Select the pile, and open the class picker with a suggested name."""
        if tiles := self._tiles_or_say():
            self._grid.select(tiles, self._grid.current)
            self._picker.pop_up(
                self._predicted_name(tiles) or self._browsing.listed.heading_of(tiles[0]).suggested
            )

    def name(self, name: str) -> None:
        """Give the pile a class. Its typical photos become examples, and the others are accepted in bulk."""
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
        """Clear the selected photos' labels, and take them out of their pile.

        A pile of several tiles that is selected as a whole only loses its labels.
        """
        photos = self._browsing.frames(self._grid.selected())
        if not self.holds_pile or len(self._tiles()) == 1:
            self._grid.advance()
            self._browsing.revise(piles.without(self._browsing.listed, photos))
        self._shared.edit(edits.clear_labels, photos)

    def split(self) -> None:
        """Split the pile in two."""
        self._rework(piles.halved)

    def grow(self) -> None:
        """Add to the pile the unlabelled photos that are most like it."""
        self._rework(piles.enlarged)

    def _rework(self, make: Callable[[Listed, Dataset, list[int]], Listed]) -> None:
        if tiles := self._tiles_or_say():
            photos = list(dict.fromkeys([*tiles, *self._browsing.frames(tiles)]))
            self._browsing.rework(lambda listed, dataset: make(listed, dataset, photos))

    def _predicted_name(self, tiles: list[int]) -> str:
        """Return the name of the class as which most of a pile is surely predicted, or an empty string.

        It is always empty in a titled list, such as the offer of a new class.
        """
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
        """Return the tiles of the suggested pile that holds the current tile, or none if it is in no pile."""
        listed, current = self._browsing.listed, self._grid.current
        return (
            self._grid.pile_of(current)
            if listed.atlas and current and listed.heading_of(current).number
            else []
        )

    def _tiles_or_say(self) -> list[int]:
        self.used.emit()
        if not (tiles := self._tiles()):
            self._shared.said.emit("Select a photo in a pile first.")
        return tiles
