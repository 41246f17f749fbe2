"""What an export has written, and what it could not."""

from dataclasses import dataclass, field

from milstudio.files import counted


@dataclass
class Tally:
    noun: str
    written: int = 0
    problems: list[str] = field(default_factory=list)
    remark: str = ""

    def __str__(self) -> str:
        return counted(self.written, self.noun) + (f" ({self.remark})" if self.remark else "")
