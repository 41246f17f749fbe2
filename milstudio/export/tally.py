"""What an export has written, and what it could not."""

from dataclasses import dataclass, field

from milstudio.files import counted


@dataclass
class Tally:
    """The outcome of an export: how many things it wrote, and a message for each that it could not."""

    noun: str  # what `written` counts, in the singular, such as "photo"
    written: int = 0
    problems: list[str] = field(default_factory=list)
    remark: str = ""

    def __str__(self) -> str:
        return counted(self.written, self.noun) + (f" ({self.remark})" if self.remark else "")
