"""The manual, from the pages that are installed with the app."""

import itertools
import re
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QImageReader,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from milstudio.files import shipped
from milstudio.gui.common.text import key_names
from milstudio.gui.common.theme import colours
from milstudio.gui.common.widgets import column, configured, row

_FIRST = "guides/archive.md"
_PAGE = Qt.ItemDataRole.UserRole
_PICTURE_WIDTH = 640


class Manual(QDialog):
    """A dialog that shows and searches the manual's pages. It uses the web only when a link is clicked."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("MIL Studio manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(980, 700)
        readme = shipped("docs").parent / "README.md"
        # The README's table gives the pages their order.
        linked = re.findall(
            r"\[([^]]+)]\(([^)#]+\.md)\)", readme.read_text("utf-8").partition("## Manual")[2]
        )
        pages = {readme: "Overview"} | {readme.parent / path: title for title, path in linked}
        self._texts = {path: path.read_text("utf-8") for path in pages}
        self.page = readme
        self.search = configured(
            QLineEdit(placeholderText="Search", clearButtonEnabled=True), maximumWidth=190
        )
        self.pages = configured(QListWidget(), objectName="bare", maximumWidth=190)
        for path, title in pages.items():
            if path.parent.name not in (
                "results",
                "internals",
            ):  # those come last, and only links lead to them
                QListWidgetItem(title, self.pages).setData(_PAGE, str(path))
        self.text = QTextBrowser(openLinks=False)
        self.text.anchorClicked.connect(self.follow)
        self.pages.currentItemChanged.connect(self._on_chosen)
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(self._find_next)
        self.setLayout(row(column(self.search, self.pages), self.text, spacing=10, margin=10))
        self._open(shipped("docs") / _FIRST)

    def follow(self, link: QUrl) -> None:
        """Follow a link: to a page of the manual here, and to the web or another file in the system's app."""
        if link.scheme() == "https":
            QDesktopServices.openUrl(link)
        elif (
            path := (self.page.parent / link.path()).resolve() if link.path() else self.page
        ) in self._texts:
            self._open(path, link.fragment())
        elif path.is_file():
            QDesktopServices.openUrl(QUrl.fromLocalFile(path))

    def _on_chosen(self, item: QListWidgetItem | None) -> None:
        if item and Path(item.data(_PAGE)) != self.page:
            self._open(Path(item.data(_PAGE)))
            self._find_next()

    def _open(self, path: Path, heading: str = "") -> None:
        self.page, document = path, self.text.document()
        self.pages.setCurrentRow(list(self._texts).index(path))
        document.setBaseUrl(QUrl.fromLocalFile(path))
        self.text.setMarkdown(key_names(self._texts[path]))
        document.setDocumentMargin(14)
        _polish(document)
        self.text.verticalScrollBar().setValue(0)
        for block in _blocks(document):
            if block.blockFormat().headingLevel() and _anchor(block.text()) == heading:
                top = document.documentLayout().blockBoundingRect(block).top()
                self.text.verticalScrollBar().setValue(int(top))

    def _narrow(self, wanted: str) -> None:
        """List only the pages that contain a text, and find it in the open page."""
        for place, text in zip(range(self.pages.count()), self._texts.values(), strict=False):
            self.pages.item(place).setHidden(wanted.casefold() not in text.casefold())
        self.text.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next()

    def _find_next(self) -> None:
        if self.search.text() and not self.text.find(self.search.text()):
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
            self.text.find(self.search.text())


def _blocks(document: QTextDocument) -> list[QTextBlock]:
    return [document.findBlockByNumber(number) for number in range(document.blockCount())]


def _anchor(heading: str) -> str:
    """Return the fragment by which a Markdown link names a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _polish(document: QTextDocument) -> None:
    """Space out headings and tables, which Qt's Markdown leaves cramped, and shrink wide pictures."""
    for block in _blocks(document):
        if block.blockFormat().headingLevel():
            spaced = block.blockFormat()
            spaced.setTopMargin(18)
            QTextCursor(block).setBlockFormat(spaced)
        if (place := block.text().find("\ufffc")) >= 0:
            cursor = QTextCursor(block)
            cursor.movePosition(QTextCursor.MoveOperation.Right, n=place)
            cursor.movePosition(QTextCursor.MoveOperation.Right, QTextCursor.MoveMode.KeepAnchor)
            picture = cursor.charFormat().toImageFormat()
            width = (
                QImageReader(document.baseUrl().resolved(QUrl(picture.name())).toLocalFile()).size().width()
            )
            picture.setWidth(min(width, _PICTURE_WIDTH))
            cursor.setCharFormat(picture)
    for table in document.rootFrame().childFrames():
        if isinstance(table, QTextTable):
            _rule(table)


def _rule(table: QTextTable) -> None:
    """Pad a table's cells, and replace its borders by a line under each row."""
    shape = table.format()
    shape.setCellPadding(4)
    shape.setTopMargin(10)
    shape.setBorder(0)
    table.setFormat(shape)
    for place in itertools.product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(*place)
        ruled = cell.format().toTableCellFormat()
        ruled.setBottomBorder(1)
        ruled.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        ruled.setBottomBorderBrush(QColor(colours().line))
        cell.setFormat(ruled)
