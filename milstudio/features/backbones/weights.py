"""Find, fetch and check a network's weights."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from milstudio.errors import NotDownloadedError, WeightsError
from milstudio.features.backbones import hub
from milstudio.work import stage

FOLDER_VARIABLE = "MILSTUDIO_WEIGHTS_DIR"


@dataclass(frozen=True)
class Weights:
    """A network's weights or tokenizer: one file on the Hugging Face hub, at a pinned revision."""

    repository: str
    revision: str
    file: str
    size: int  # bytes
    sha256: str
    purpose: str  # what needs it, for messages, as a plural such as "deep features"
    tokenizer: Weights | None = None  # a further file, which is fetched with this one

    @property
    def name(self) -> str:
        """The repository's name without its owner, such as "dinov2-small"."""
        return self.repository.partition("/")[2]

    @property
    def files(self) -> list[Weights]:
        """This file and, if it has one, its tokenizer."""
        return [self, self.tokenizer] if self.tokenizer else [self]

    @property
    def megabytes(self) -> int:
        """The size of the download, with the tokenizer."""
        return sum(file.size for file in self.files) // 10**6

    def find(self, folder: Path | None = None) -> Path | None:
        """Find the file on disk, without going online, and return its path or None.

        It looks in `folder` or `$MILSTUDIO_WEIGHTS_DIR`, and then in the Hugging Face cache. In a folder the
        file may be in a subfolder of its `name`. A folder that holds neither network raises `WeightsError`.
        """
        if named := folder or os.environ.get(FOLDER_VARIABLE):
            if found := self.inside(Path(named)):
                return found
            if not any(other.inside(Path(named)) for other in NETWORKS.values()):
                raise WeightsError(f"there is no {self.file} in {named}", self.repository)
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, self.file, revision=self.revision)
        return Path(cached) if isinstance(cached, str) else None

    def require(self, folder: Path | None = None) -> Path:
        """Return the path that `find` gives, or raise `NotDownloadedError` if there is none."""
        if (path := self.find(folder)) is None:
            raise NotDownloadedError(
                f"the {self.file} of {self.repository} is not downloaded", self.repository
            )
        return path

    def check(self, path: Path) -> None:
        """Raise `WeightsError` unless the file at `path` has the pinned checksum.

        The features of any other weights would be mixed up with cached and saved ones.
        """
        try:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise WeightsError(f"cannot read {path}: {hub.first_line(error)}", self.repository) from error
        if digest != self.sha256:
            fault = f"this file is damaged, or not the weights of {self.repository}"
            raise WeightsError(f"{fault}; delete or replace it: {path}", self.repository)

    def download(self, *, replace: bool = False) -> Path:
        """Fetch the weights into the Hugging Face cache, reporting progress through `checkpoint`.

        The file gets its name only when it is complete, so an interrupted download is safe to repeat.
        With `replace`, a copy that is there already is fetched again.
        """
        if self.tokenizer:
            with stage(0, 0):
                self.tokenizer.download(replace=replace)
        need = f"{self.purpose} need one download of {self.repository}"
        path = hub.fetch(self.repository, self.file, self.revision, self.size, need=need, replace=replace)
        try:
            self.check(path)
        except WeightsError:
            for file in (path.resolve(), path):  # the hub's cache links a name to the content
                file.unlink(missing_ok=True)
            raise WeightsError(f"the download of {self.repository} arrived damaged; try again") from None
        return path

    def inside(self, folder: Path) -> Path | None:
        """Return the path of this file in `folder` or in its subfolder `name`, or None.

        Both networks call their file the same, so a file with the other one's size is passed over.
        """
        others = {other.size for other in NETWORKS.values() if other.repository != self.repository}
        places = folder / self.name / self.file, folder / self.file
        return next((path for path in places if path.is_file() and path.stat().st_size not in others), None)


DINOV2 = Weights(
    "facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    file="model.safetensors",
    size=88_249_960,
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    purpose="deep features",
)
_TOKENIZER = Weights(
    "google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    file="tokenizer.json",
    size=2_399_357,
    sha256="c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
    purpose="words",
)
SIGLIP = replace(
    _TOKENIZER,
    file="model.safetensors",
    size=812_672_320,
    sha256="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    tokenizer=_TOKENIZER,
)
NETWORKS = {weights.repository: weights for weights in (DINOV2, SIGLIP)}
