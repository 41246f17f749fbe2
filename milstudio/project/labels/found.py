"""Labels from outside a project, with what a person needs in order to check that they were understood."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from milstudio.files import comparable, counted
from milstudio.project.labels.sources import Guess

MOST_PROBLEMS = 20  # how many problems are spelled out; the rest are only counted
_MOST_LISTED = 100  # classes in a summary


@dataclass(frozen=True)
class FoundLabels:
    """Labels that were read from a table, a file or subfolders, and an account of how they were read."""

    names: dict[str, tuple[str, ...]]  # class names for each photo's path
    reading: str  # which columns or folders were used
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()  # rows that were left out, each with its line; then a count of the rest
    accepted: Mapping[str, Guess] = field(default_factory=dict)  # by path: labels only accepted in bulk
    #: All are a detector's results, which add to a project's labels and never replace them.
    by_machine: bool = False

    def counts(self) -> list[tuple[str, int]]:
        """Each class with its number of photos, the largest first. Look-alike names are one class."""
        spellings = Counter(name for names in self.names.values() for name in names)
        shown: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for name in sorted(spellings, key=lambda name: (comparable(name), name)):
            counts[shown.setdefault(comparable(name), name)] += spellings[name]
        return counts.most_common()

    def total(self) -> str:
        """Return a phrase such as "120 photos in 3 classes"."""
        return f"{counted(len(self.names), 'photo')} in {counted(len(self.counts()), 'class')}"

    def summary(self) -> list[str]:
        """Return lines for a person to check: what was read, the photos of each class, and the notes."""
        counts = self.counts()
        listed = ", ".join(f"{name} ({count:,})" for name, count in counts[:_MOST_LISTED])
        return [self.reading, f"{self.total()}: {listed}" + ", …" * (len(counts) > _MOST_LISTED), *self.notes]
