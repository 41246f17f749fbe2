"""Light and dark colours, following the system unless the user has chosen."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from milstudio.files import shipped
from milstudio.gui.common.preferences import preferences

CHOICES = ("System", "Light", "Dark")


@dataclass(frozen=True)
class Colours:
    """The colours of one theme, as hex strings. The style sheet refers to them by their field names."""

    window: str
    surface: str
    raised: str
    line: str
    text: str
    muted: str
    accent: str
    wash: str  # a faint accent
    danger: str


_LIGHT = Colours(
    "#f3f4f7", "#ffffff", "#e8eaef", "#d0d4dc", "#1b1e25", "#5f6775", "#2f62d9", "#e3ebfc", "#c62f2f"
)
_DARK = Colours(
    "#1b1d22", "#24272e", "#30343d", "#414651", "#e9ebf0", "#a0a7b5", "#6c9bff", "#27344f", "#ff6b6b"
)
_current = _LIGHT


def colours() -> Colours:
    """Return the colours of the theme that is in use."""
    return _current


def ink_on(background: str) -> QColor:
    """Return the colour for text on a background: black or white, whichever reads better."""
    colour = QColor(background)
    return QColor(
        "#101114" if 0.3 * colour.red() + 0.59 * colour.green() + 0.11 * colour.blue() > 125 else "white"
    )


def follow_system(app: QApplication) -> None:
    """Apply the saved theme, and apply it again whenever the system switches between light and dark."""
    if not app.property("themed"):
        app.setProperty("themed", True)
        app.setStyle("Fusion")
        app.styleHints().colorSchemeChanged.connect(lambda _: apply_theme())
    apply_theme()


def apply_theme(choice: str | None = None) -> None:
    """Apply the saved theme to the application. Given one of `CHOICES`, save that first."""
    global _current
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if choice:
        preferences().setValue("theme", choice)
    choice = str(preferences().value("theme", "System"))
    dark = choice == "Dark" or (choice == "System" and app.styleHints().colorScheme() == Qt.ColorScheme.Dark)
    _current = new = _DARK if dark else _LIGHT
    role, palette = QPalette.ColorRole, QPalette(QColor(new.surface), QColor(new.window))
    for colour, roles in (
        (new.surface, (role.Base, role.ToolTipBase, role.HighlightedText)),
        (new.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (new.accent, (role.Highlight, role.Link, role.Accent)),
        (new.muted, (role.PlaceholderText,)),
        (new.raised, (role.AlternateBase,)),
    ):
        for group in roles:
            palette.setColor(group, QColor(colour))
    for group in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, group, QColor(new.muted))
    app.setPalette(palette)
    folder = shipped("resources")
    template = Template((folder / "style.qss").read_text("utf-8"))
    style = template.substitute(asdict(new), folder=folder.as_posix())
    if style != app.styleSheet():
        app.setStyleSheet(style)
