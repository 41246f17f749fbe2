"""What the app remembers between runs, apart from projects."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter

from milstudio.files import data_folder

_RECENT = 6  # folders that are remembered


def preferences() -> QSettings:
    """Return the user's preferences, which are kept in an INI file in the app's data folder."""
    return QSettings(str(data_folder() / "preferences.ini"), QSettings.Format.IniFormat)


def recent_folders() -> list[Path]:
    saved = preferences().value("recent", [], list)
    return [Path(folder) for folder in saved] if isinstance(saved, list) else []


def remember_folder(folder: Path) -> None:
    """Put a folder first among the recent ones. The oldest drops out of a full list."""
    folders = dict.fromkeys([folder, *recent_folders()])
    preferences().setValue("recent", [str(path) for path in folders][:_RECENT])


def weights_folder() -> Path | None:
    """Return the folder of network weights that the user has chosen, or None if there is no such folder."""
    saved = preferences().value("weights")
    return Path(str(saved)) if saved and Path(str(saved)).is_dir() else None


def remember_sizes(splitter: QSplitter, name: str) -> None:
    """Restore a splitter's sizes from the preferences, and save them whenever it is dragged."""
    if isinstance(saved := preferences().value(f"splitters/{name}"), QByteArray):
        splitter.restoreState(saved)
    splitter.splitterMoved.connect(lambda: preferences().setValue(f"splitters/{name}", splitter.saveState()))
