"""Progress and warnings on standard error, and reports on standard output."""

import contextlib
import errno
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TextIO

from tqdm import tqdm

from milstudio.arrays import Array, Floats
from milstudio.collection import Reporter
from milstudio.files import counted
from milstudio.work import Watcher, watched

_LOG_EVERY = 10.0  # seconds
_MOST_LISTED = 30  # classes that `bags_text` names


class Console(Reporter):
    """The commands' reporter. Messages and progress go to standard error, and results to standard output."""

    def warn(self, text: str) -> None:
        with _even_if_unread(sys.stderr):
            tqdm.write(text, file=sys.stderr)

    def tell(self, text: str) -> None:
        self.warn(text)

    def put(self, text: str) -> None:
        """Write a result to standard output, without adding a line break."""
        with _even_if_unread(sys.stdout):
            sys.stdout.write(text)

    @contextlib.contextmanager
    def working(self, title: str, total: int | None = None) -> Iterator[None]:
        """Show the block's progress: as a bar on a terminal, and otherwise as a line every few seconds."""
        if not sys.stderr.isatty():
            with watched(_logger(title, self.warn)):
                yield
            return
        count = "{n_fmt}/{total_fmt}" if total else "{percentage:.0f}%"
        shape = f"{{desc}} {count} {{bar:24}} {{remaining}} left"
        with tqdm(desc=title, total=total or 100, bar_format=shape, leave=False, file=sys.stderr) as bar:

            def show(fraction: float | None) -> None:
                if fraction is not None:
                    bar.update(round(fraction * bar.total) - bar.n)

            with watched(show):
                yield


@contextlib.contextmanager
def _even_if_unread(stream: TextIO) -> Iterator[None]:
    """Flush what the block writes. If the stream's reader has gone, discard this and all later output.

    A reader such as `head` may have had enough while the command still has files to write.
    """
    try:
        yield
        stream.flush()
    except OSError as error:
        if not isinstance(error, BrokenPipeError) and error.errno != errno.EINVAL:  # as Windows says it
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _logger(title: str, warn: Callable[[str], None]) -> Watcher:
    """Return a watcher that passes the progress to `warn`, at most once in `_LOG_EVERY` seconds."""
    last = time.monotonic()

    def log(fraction: float | None) -> None:
        nonlocal last
        if fraction is not None and time.monotonic() - last >= _LOG_EVERY:
            last = time.monotonic()
            warn(f"{title} {fraction:.0%}")

    return log


def bags_text(bags: Sequence[Floats], y: Array) -> str:
    """Describe bags and their labels `y` in one line: their sizes, and the number of bags in each class."""
    counts = Counter(y.tolist()).most_common()
    listed = ", ".join(f"{name} ({count:,})" for name, count in counts[:_MOST_LISTED])
    return (
        f"{counted(len(bags), 'bag')} of {counted(sum(map(len, bags)), 'instance')} with "
        f"{counted(bags[0].shape[1], 'feature')}, in {counted(len(counts), 'class')}: {listed}"
    ) + ", …" * (len(counts) > _MOST_LISTED)


def report_text(report: dict[str, Any]) -> str:
    """Lay out the report of `milstudio evaluate` for reading: the accuracy, then a table of the classes."""

    def percent(value: float | None) -> str:
        return "-" if value is None else f"{value:.1%}"

    width = max(5, *(len(str(row["label"])) for row in report["classes"]))
    low, high = report["interval"]
    lines = [
        f"accuracy {report['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}), AUC {report['auc']:.3f}",
    ]
    if elsewhere := report.get("new_site"):
        low, high = elsewhere["interval"]
        lines[0] += ", on labelled sites"
        lines.append(
            f"accuracy {elsewhere['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}) on a new site"
        )
    if estimate := report.get("unlabelled"):
        lines.append(
            f"about {estimate['right']:.0%} of the {counted(estimate['photos'], 'unlabelled photo')} "
            "should be right"
        )
    lines += ["", f"{'class':{width}}  tested  precision  recall"]
    lines += [
        f"{row['label']!s:{width}}  {row['tested']:6}  "
        + (
            f"{percent(row['precision']):>9}  {percent(row['recall']):>6}"
            if row["tested"]
            else "too few to test"
        )
        for row in report["classes"]
    ]
    return "\n".join(lines)
