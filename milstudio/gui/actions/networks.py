"""Get the weights that a project's features need, and turn words on once theirs are at hand."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from milstudio.errors import NotDownloadedError, WeightsError, returning
from milstudio.features import DEFAULT_FEATURES, NETWORKS, OFFLINE_FEATURES, WORDS, Weights
from milstudio.gui.common.dialogs import ask, message_box, pick_folder
from milstudio.gui.common.preferences import preferences
from milstudio.gui.common.text import sentence
from milstudio.gui.common.view_state import ViewState
from milstudio.live import Task
from milstudio.project import edits, object_edits

DOWNLOADING = Task("Downloading the network")
_WORDS_FOLDER = "words-weights"  # the key in the preferences


class Networks(QObject):
    """The commands that get a pretrained network's weights, by a download or from the user's folder."""

    def __init__(self, shared: ViewState, parent: QWidget) -> None:
        super().__init__(parent)
        self._shared, self._parent, self._session = shared, parent, shared.session
        saved = preferences().value(_WORDS_FOLDER)
        if saved and Path(str(saved)).is_dir():
            self._session.store.words.folder = Path(str(saved))

    @property
    def fault(self) -> WeightsError | None:
        """The error about weights that holds up indexing, learning or counting, if there is one."""
        session = self._session
        return session.indexer.weights_fault or session.trainer.weights_fault or session.counter.weights_fault

    def trouble(self, fault: WeightsError) -> tuple[str, dict[str, Callable[[], object]]]:
        """Return the message for an error about weights, and the ways out of it by their buttons' texts."""
        weights = NETWORKS.get(fault.repository) or self._shared.state.settings.features.networks[0]
        missing = isinstance(fault, NotDownloadedError)
        answers = self._ways(weights, damaged=not (missing or self._folder(weights)))
        if weights is WORDS.weights:
            answers["Turn words off"] = lambda: self.set_words(False)
        elif fault is self._session.counter.weights_fault:
            answers["Stop counting"] = lambda: self._shared.edit(object_edits.set_counting, False)
            if missing:
                return _need(weights, "Corrected objects"), answers
        else:
            answers["Use classic"] = self.use_classic
        return _need(weights) if missing else sentence(str(fault)), answers

    def ask_for_words(self) -> None:
        """Turn words on if their weights are at hand, and otherwise offer to get them.

        Words need deep features, so a project with other features is first asked to switch.
        """
        folder = self._folder(WORDS.weights)

        def is_at_hand() -> bool:
            try:
                return all(file.find(folder) for file in WORDS.weights.files)
            except WeightsError:
                return False

        def go_on(at_hand: bool) -> None:
            if at_hand:
                self.set_words(True)
            else:
                text = "With words, a class's name is enough to sort by, and you can search for “snow”."
                ask(self._parent, f"{text}\n\n{_need(WORDS.weights)}", self._ways(WORDS.weights))

        def look() -> None:
            self._session.run(Task("Looking for the network"), is_at_hand, go_on)

        if self._shared.state.settings.features.feature_set.weights:
            look()
        else:
            ask(
                self._parent, "Words go with deep features, and this project uses others.", {"Use deep": look}
            )

    def set_words(self, words: bool) -> None:
        """Turn words on or off. Turning them on also gives deep features to a project that has others."""
        settings = self._shared.state.settings
        if words and not settings.features.feature_set.weights:
            settings = settings.with_features(DEFAULT_FEATURES.name)
        if words != settings.features.words:
            self._shared.edit(edits.change_settings, settings.with_words(words))

    def _ways(self, weights: Weights, *, damaged: bool = False) -> dict[str, Callable[[], object]]:
        return {
            "Download": lambda: self._download(weights, damaged),
            "I have it…": lambda: self._choose(weights),
        }

    def _download(self, weights: Weights, damaged: bool) -> None:
        """Download weights in the background, and use them. `damaged` files are replaced.

        If the download fails, the project falls back on classic features, unless the weights were for words
        or for counting.
        """

        def download() -> None:
            weights.download(replace=damaged)

        job = returning(WeightsError, download)

        def finish(error: WeightsError | None) -> None:
            if error is None:
                self._use(weights, None)
            elif weights is WORDS.weights or self.fault is self._session.counter.weights_fault is not None:
                message_box(self._parent, sentence(str(error))).open()
            else:
                self.use_classic()
                now = "This project now uses classic features, which need more labels."
                text = f"{sentence(str(error))}\n\n{now} The Settings button at the top switches back."
                message_box(self._parent, text).open()

        self._session.run(DOWNLOADING, job, finish)

    def _choose(self, weights: Weights) -> None:
        """Ask the user for the folder that holds the weights, check its files, and use them."""
        names = " and ".join(file.file for file in weights.files)
        if not (folder := pick_folder(self._parent, f"The folder with the {names} of {weights.repository}")):
            return

        def check() -> None:
            for file in weights.files:
                if (path := file.inside(folder)) is None:
                    raise WeightsError(f"there is no {file.file} of {file.repository} in {folder}")
                file.check(path)

        self._session.run(Task("Checking the weights"), check, lambda _: self._use(weights, folder))

    def _folder(self, weights: Weights) -> Path | None:
        store = self._session.store
        return store.words.folder if weights is WORDS.weights else store.weights

    def _use(self, weights: Weights, folder: Path | None) -> None:
        """Remember where the weights are, and resume the work that needed them.

        They are in `folder`, or with None in Hugging Face's cache.
        """
        key = _WORDS_FOLDER if weights is WORDS.weights else "weights"
        preferences().setValue(key, str(folder)) if folder else preferences().remove(key)
        if weights is WORDS.weights:
            self._session.store.words.folder = folder
            self.set_words(True)
        else:
            self._session.store.weights = folder
        self._session.start()
        self._session.trainer.refresh()
        self._session.counter.refresh()

    def use_classic(self) -> None:
        """Switch the project to classic features, which need no weights."""
        classic = self._shared.state.settings.with_features(OFFLINE_FEATURES.name)
        self._shared.edit(edits.change_settings, classic)


def _need(weights: Weights, purpose: str = "") -> str:
    """Return the notice that a download is needed, with its size."""
    need = f"{purpose or weights.purpose} need one download from huggingface.co ({weights.megabytes} MB)"
    return f"{sentence(need)} No photo leaves this computer."
