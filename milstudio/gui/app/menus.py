"""The menu bar. Without an open folder it holds only what works without one."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QFormLayout, QMainWindow, QMenu, QWidget

from milstudio import __version__
from milstudio.demo import DEMOS, Demo
from milstudio.files import printable
from milstudio.gui.app.manual import Manual
from milstudio.gui.app.workspace import Workspace
from milstudio.gui.common import theme
from milstudio.gui.common.dialogs import dialog, message_box
from milstudio.gui.common.preferences import preferences, recent_folders
from milstudio.gui.common.text import key_names, literal
from milstudio.gui.common.widgets import action, label

_KEYS = {
    "1 to 9, a class's letter": "Label the selection and move on",
    "0": "Label as “None of these”",
    "/": "Find or add a class by typing, and label with it",
    "Enter": "Accept the prediction",
    "Delete": "Clear the label",
    "Arrows": "Move; with Shift, select",
    "Ctrl+A": "Select all",
    "Space, F11": "Open the photo large, or full screen",
    "Z": "Zoom to the file's own pixels, and back",
    "L": "Brighten dark photos",
    "X": "Thumbnails of the object that decided",
    "Comma, full stop": "The frames of a burst; in the large view also Up and Down",
    "Shift+Space": "Play or pause a clip",
    "Plus, minus": "Correct the count of the visit",
    "D": "Show the difference from the burst's other frames",
    "B": "Select the whole burst",
    "M, Esc": "More like this photo, and back",
    "N": "Sort again, with what has been learned",
    "S, O, R": "Show saliency, show it as an outline, show regions",
    "H, held": "Hide all that is drawn over the photo",
    "Ctrl+K": "Count objects. In the large view, Enter, Delete, B and the classes' keys then correct them.",
    "Ctrl+E": "Export",
    "Ctrl+Z, Ctrl+Shift+Z": "Undo, redo",
    "Ctrl+plus, Ctrl+minus": "Larger, smaller thumbnails",
    "F5": "Scan the folder again",
    "Ctrl+1 to 4": "Sort, Evaluate, Online learning, Map",
}
_ABOUT = f"""MIL Studio {__version__}, under the MIT licence.

HSR-MIL: Li, Xiong and Hu, 2011.
ConMIL: Qi, Hua, Rui, Mei, Tang and Zhang, 2007.
WitnessMIL and the Combined method are this project's own.
Deep features: DINOv2, Oquab et al., 2023.

The sample photos have their own licences, listed in CREDITS.csv beside them."""


@dataclass(frozen=True)
class Commands:
    """The main window's commands that the menus offer, for opening and closing folders and demos."""

    browse: Callable[[], object]
    open_demo: Callable[[Demo], object]
    take_tour: Callable[[], object]
    open_folder: Callable[[Path], object]
    close_folder: Callable[[], object]


def fill(window: QMainWindow, workspace: Workspace | None, commands: Commands) -> None:
    """Build the window's menu bar anew, with the commands of the `workspace` if a folder is open."""
    bar = window.menuBar()
    for old in bar.actions():
        if isinstance(menu := old.parent(), QMenu):
            menu.deleteLater()
    bar.clear()
    menus = {name: bar.addMenu(f"&{name}") for name in ("File", "Edit", "View", "Model", "Help")}
    file, view, help_ = menus["File"], menus["View"], menus["Help"]
    file.addAction(action(file, "&Open folder…", commands.browse, "Ctrl+O"))
    recent = file.addMenu("Open &recent")
    recent.addActions(
        [
            action(recent, literal(printable(str(f))), functools.partial(commands.open_folder, f))
            for f in recent_folders()
        ]
    )
    recent.setEnabled(not recent.isEmpty())
    for demo in DEMOS.values():
        file.addAction(
            action(file, f"Open the {demo.title.lower()}", functools.partial(commands.open_demo, demo))
        )
    if workspace:
        workspace.fill_menus(menus)
        file.addAction(action(file, "&Close folder", commands.close_folder, "Ctrl+W"))
    file.addSeparator()
    file.addAction(action(file, "&Quit", window.close, "Ctrl+Q"))
    _add_themes(view.addMenu("&Theme"))
    help_.addAction(action(help_, "&Manual", lambda: Manual(window).show(), "F1"))
    help_.addAction(action(help_, "&Keys", lambda: _show_keys(window), "F2"))
    help_.addAction(action(help_, "Take the &tour", commands.take_tour))
    help_.addAction(action(help_, "&About MIL Studio", lambda: message_box(window, _ABOUT).open()))
    for shown_menu in menus.values():
        shown_menu.menuAction().setVisible(not shown_menu.isEmpty())


def _add_themes(menu: QMenu) -> None:
    group = QActionGroup(menu)
    for choice in theme.CHOICES:
        item = group.addAction(action(menu, choice, functools.partial(theme.apply_theme, choice)))
        item.setCheckable(True)
        item.setChecked(choice == preferences().value("theme", "System"))
        menu.addAction(item)


def _show_keys(parent: QWidget) -> None:
    form = QFormLayout(horizontalSpacing=24, verticalSpacing=2)
    for keys, meaning in _KEYS.items():
        form.addRow(label(key_names(keys), "heading"), label(meaning))
    dialog(parent, "Keys", form, None).open()
