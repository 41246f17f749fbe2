"""Find the texts of a window that are not shown whole."""

from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QStyle, QStyleOptionComboBox, QWidget


def clipped(window):
    return [text for widget in window.findChildren(QWidget) if widget.isVisible() and (text := _cut(widget))]


def _cut(widget):
    if isinstance(widget, QLabel) and widget.wordWrap():
        return widget.text() * (widget.heightForWidth(widget.width()) > widget.height() + 1)
    if isinstance(widget, QLabel | QAbstractButton):
        return widget.text() * (widget.minimumSizeHint().width() > widget.width() + 1)
    if isinstance(widget, QComboBox):
        widget.initStyleOption(option := QStyleOptionComboBox())
        field = widget.style().subControlRect(
            QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField, widget
        )
        icon = 0 if option.currentIcon.isNull() else option.iconSize.width() + 4
        return option.currentText * (
            widget.fontMetrics().horizontalAdvance(option.currentText) + icon > field.width()
        )
    return ""
