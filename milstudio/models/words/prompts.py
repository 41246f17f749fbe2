"""Which classes are known by a name, and the text that stands for each."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from milstudio.arrays import Floats
from milstudio.project import PhotoClass, State

_ARTICLE = re.compile(r"(a|an|the)\s", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Words:
    """What a dataset with words needs besides its photos' embeddings."""

    embed: Callable[[str], Floats]  # embeds a text; it may load the text network
    sample: Floats | None = None  # of a saved model: stands in for `Dataset.sample_embeddings`


def spaced(text: str) -> str:
    """Replace hyphens, underscores and slashes by spaces.

    The tokenizer drops punctuation, which would join the parts of "red-deer".
    """
    return " ".join(re.sub("[-_/]", " ", text).split())


def name_prompt(name: str, description: str = "") -> str:
    """Return the text that stands for a name, such as "a photo of a fox", or for its description if any."""
    return f"a photo of {spaced(description or (name if _ARTICLE.match(name) else f'a {name}'))}."


def class_prompt(photo_class: PhotoClass) -> str:
    return name_prompt(photo_class.name, photo_class.description)


def class_prompts(state: State) -> dict[int, str]:
    """Return the text that stands for each class that is switched on, or none if the method takes no names.

    "None of these" names nothing, unless it has a description.
    """
    if not state.settings.uses_names:
        return {}
    named = (c for _, c in sorted(state.classes.items()) if not c.off and (not c.none or c.description))
    return {photo_class.id: class_prompt(photo_class) for photo_class in named}


def known_classes(state: State, without: Collection[int] = ()) -> set[int]:
    """Return the classes that can be predicted: by name, or by a label on a photo not in `without`."""
    return state.taught_classes(without) | class_prompts(state).keys()
