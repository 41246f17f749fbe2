"""Filter and order photos by how many objects they hold, and by how much those cover."""

import enum
import math
from collections.abc import Mapping, Sequence

from milstudio.models.objects import Census
from milstudio.project import State


class Amount(enum.Enum):
    """The conditions on a photo's objects that the grid can filter by, with the texts that the user sees."""

    ANY = "Any count"
    NONE = "No objects"
    SOME = "1 or more"
    SEVERAL = "5 or more"
    MANY = "20 or more"
    SPOTTED = "Area of 1% or more"
    COVERED = "Area of 10% or more"
    CHECKED = "Checked"
    UNCHECKED = "Not checked"


_COUNTS = {
    Amount.NONE: (0, 0),
    Amount.SOME: (1, math.inf),
    Amount.SEVERAL: (5, math.inf),
    Amount.MANY: (20, math.inf),
}
_SHARES = {Amount.SPOTTED: 0.01, Amount.COVERED: 0.1}


def with_amount(
    state: State, censuses: Mapping[int, Census], photos: Sequence[int], amount: Amount, class_id: int | None
) -> list[int]:
    """Return the photos whose objects of one class, or with None of all classes, meet `amount`.

    A photo without a census, the list of its objects, has not been searched and has no count, not even 0.
    """
    if amount in (Amount.CHECKED, Amount.UNCHECKED):
        wanted = amount is Amount.CHECKED
        return [key for key in photos if state.is_checked(key) == wanted]
    host, searched = state.host(), [key for key in photos if key in censuses]
    if amount in _COUNTS:
        least, most = _COUNTS[amount]
        return [key for key in searched if least <= censuses[key].count(class_id, host) <= most]
    if amount in _SHARES:
        return [key for key in searched if (censuses[key].share(class_id, host) or 0) >= _SHARES[amount]]
    return list(photos)


def by_amount(
    state: State, censuses: Mapping[int, Census], photos: Sequence[int], class_id: int | None, *, area: bool
) -> list[int]:
    """Sort photos by the number of their objects, or by the `area` that those cover, the most first.

    `class_id` limits this to one class. Photos that have not been searched come last.
    """
    host, measure = state.host(), Census.share if area else Census.count
    return sorted(
        photos, key=lambda key: -(measure(censuses[key], class_id, host) or 0) if key in censuses else 1
    )
