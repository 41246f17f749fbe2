"""One HTML file for a person to read. It holds its pictures, and loads nothing."""

import base64
import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template

from milstudio import __version__, learners
from milstudio.errors import InputError, PhotoError
from milstudio.export.paths import check_target
from milstudio.export.rows import Only, Results, Row
from milstudio.export.survey.visits import find_visits
from milstudio.export.tally import Tally
from milstudio.files import confidence_text, counted, printable, shipped, write_atomically
from milstudio.media import encode_jpeg
from milstudio.models import Bursts, can_evaluate, evaluate_photos
from milstudio.project import PhotoClass
from milstudio.review import Trust, confusions
from milstudio.work import checkpoint

_EACH, _DOUBTFUL = 6, 24  # the photos shown of each class, and of the unsure ones
_MOST_CLASSES = 30  # only the largest classes get pictures, charts and a column


@dataclass(frozen=True)
class _Page:
    """The sections of the report. Each public method yields the HTML of one."""

    results: Results
    bursts: Bursts
    members: dict[PhotoClass, list[Row]]  # the largest class first

    def counts(self) -> Iterator[str]:
        """Yield the number of photos in each class: labelled, predicted and unsure."""
        rows = self.results.rows
        given, unsure = sum(map(Only.LABELLED.takes, rows)), sum(row.unsure for row in rows)
        yield f"<p>{counted(len(rows), 'photo')}."
        yield f"A person labelled {given:,}, and the app is unsure of {unsure:,}.</p>"
        lines = (
            (known.name, len(own), given, len(own) - given - unsure, unsure)
            for known, own in self.members.items()
            for given, unsure in [(sum(map(Only.LABELLED.takes, own)), sum(row.unsure for row in own))]
        )
        yield "<h2>Counts</h2>" + _table(("Class", "Photos", "Labelled", "Predicted", "Unsure"), lines)

    def accuracy(self) -> Iterator[str]:
        """Yield how right the predictions are, by a test on held-out labels that is run now."""
        yield "<h2>How right it is</h2>"
        dataset, tested = self.results.model.dataset, None
        with contextlib.suppress(InputError):
            tested = evaluate_photos(dataset, learners.Protocol()) if can_evaluate(dataset) else None
        if tested is None:
            yield "<p>There are too few labels to test the predictions.</p>"
            return
        if estimate := Trust(dataset, tested, self.results.predictions, self.bursts).estimate():
            yield f"<p>{estimate}</p>"
        report, (low, high) = tested.report, tested.report.interval
        yield (
            f"<p>Of {counted(len(report.bags), 'label')}, each tested without itself, "
            f"{report.accuracy:.0%} came out right "
            f"(95% interval {low:.0%} to {high:.0%}). {escape(confusions(report, dataset.state.classes))}</p>"
        )

    def sites(self) -> Iterator[str]:
        """Yield a table of each class's sure photos at each site, if there are several sites."""
        counts: dict[str, Counter[PhotoClass]] = defaultdict(Counter)
        for row in self.results.rows:
            if site := self.results.state.survey.site_of(row.photo):
                counts[site].update(row.classes * (not row.unsure))
        if len(counts) > 1:
            shown = list(self.members)[:_MOST_CLASSES]
            yield "<h2>Photos by site</h2><p>Unsure photos are not counted.</p>"
            lines = ((site, *(counts[site][known] for known in shown)) for site in sorted(counts))
            yield _table(("Site", *(known.name for known in shown)), lines)

    def activity(self) -> Iterator[str]:
        """Yield a chart for each class of the hours at which its visits start."""
        hours: dict[PhotoClass, Counter[int]] = defaultdict(Counter)
        for visit in find_visits(self.results, self.bursts):
            if visit.start and not visit.verdict.unsure:
                hours[visit.of][visit.start.hour] += 1
        if hours:
            yield "<h2>Activity by hour</h2>"
            yield "<p>The start of each visit that is not unsure, by the camera's clock.</p>"
            charts = (
                _chart(known, hours[known]) for known in list(self.members)[:_MOST_CLASSES] if known in hours
            )
            yield f"<div class=days>{''.join(charts)}</div>"

    def photos(self) -> Iterator[str]:
        """Yield galleries of each class's surest photos, and of the most doubtful ones."""
        yield "<h2>The surest photos</h2>"
        for known, own in list(self.members.items())[:_MOST_CLASSES]:
            if sure := sorted((row for row in own if not row.unsure), key=lambda row: -(row.confidence or 0)):
                yield f"<h3>{escape(known.name)}</h3>{self._gallery(sure, _EACH)}"
        if unsure := sorted(
            (row for row in self.results.rows if row.unsure), key=lambda row: row.confidence or 0
        ):
            yield f"<h2>The most doubtful photos</h2>{self._gallery(unsure, _DOUBTFUL)}"

    def _gallery(self, rows: Sequence[Row], most: int) -> str:
        """Return the HTML of the first `most` thumbnails, with only one photo of each burst."""
        figures: dict[int, str] = {}
        for row in rows:
            checkpoint()
            if len(figures) == most:
                break
            if (burst := self.bursts.of(row.photo.id)[0]) not in figures:
                with contextlib.suppress(PhotoError):
                    figures[burst] = _figure(row, encode_jpeg(self.results.store.thumbnail(row.photo), 80))
        return f"<div class=photos>{''.join(figures.values())}</div>"


def export_report(results: Results, path: Path, *, overwrite: bool) -> Tally:
    """Write one HTML page with the counts, the accuracy, the sites, the activity and sample photos."""
    check_target(path, overwrite=overwrite)
    members = defaultdict(list)
    for row in results.rows:
        for known in row.classes:
            members[known].append(row)
    largest = dict(sorted(members.items(), key=lambda entry: -len(entry[1])))
    page = _Page(results, Bursts.find(results.photos_dataset), largest)
    body = "\n".join([*page.counts(), *page.accuracy(), *page.sites(), *page.activity(), *page.photos()])
    template = Template((shipped("resources") / "report.html").read_text("utf-8"))
    text = template.substitute(
        title=escape(printable(results.store.root.name)), body=body, version=__version__
    )
    write_atomically(path, text.encode())
    return Tally(
        "photo", len(results.rows), remark=f"the report holds {counted(body.count('<img '), 'picture')}"
    )


def _table(header: Iterable[str], lines: Iterable[Iterable[object]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(
            f"<{tag}>{escape(f'{cell:,}' if isinstance(cell, int) else str(cell))}" for cell in cells
        )

    return f"<table>{line('th', header)}{''.join(line('td', cells) for cells in lines)}</table>"


def _chart(known: PhotoClass, hours: Counter[int]) -> str:
    most, colour = max(hours.values()), escape(known.colour)
    bars = (
        f'<i title="{hour}:00: {hours[hour]:,}" style="height:{hours[hour] / most:.0%};'
        f'background:{colour}"></i>'
        for hour in range(24)
    )
    scale = "".join(f"<span>{hour}</span>" for hour in range(0, 25, 6))
    title = f"<b>{escape(known.name)}</b>, {counted(hours.total(), 'visit')}"
    return f"<figure>{title}<div class=hours>{''.join(bars)}</div><small>{scale}</small></figure>"


def _figure(row: Row, jpeg: bytes) -> str:
    names, path = escape(", ".join(known.name for known in row.classes)), escape(printable(row.photo.path))
    standing = "labelled" if Only.LABELLED.takes(row) else f"{names}? {confidence_text(row.confidence or 0)}"
    picture = f'<img alt="{names}" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
    return f"<figure>{picture}<figcaption>{path}<br>{standing}</figcaption></figure>"
