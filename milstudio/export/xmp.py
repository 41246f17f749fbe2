"""Write labels as keywords in XMP sidecars, hiding nothing that a sidecar or its photo already holds."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path
from xml.dom import minidom
from xml.parsers.expat import ExpatError

from milstudio.errors import StorageError
from milstudio.export import rdf
from milstudio.files import detect_encoding, write_atomically
from milstudio.media import RAW_SUFFIXES, Embedded, read_embedded

_DC = "http://purl.org/dc/elements/1.1/"
_XMP = "http://ns.adobe.com/xap/1.0/"
_PHOTOSHOP = "http://ns.adobe.com/photoshop/1.0/"
_LIGHTROOM = "http://ns.adobe.com/lightroom/1.0/"
_CAMERA_RAW = "http://ns.adobe.com/camera-raw-settings/1.0/"
_DIGIKAM = "http://www.digikam.org/ns/1.0/"
_DARKTABLE = "http://darktable.sf.net/"
_OURS = "urn:milstudio:xmp:1.0/"
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{rdf.RDF}"/></x:xmpmeta>'.encode()
_MOST_BYTES = 32 << 20
_NOT_IN_KEYWORDS = "[\x00-\x1f\ud800-\udfff\ufffe\uffff]"
_FAULTS = (ValueError, LookupError, ExpatError, RecursionError)
# Where these lists exist, darktable and digiKam read them instead of dc:subject.
_TREES = ((_LIGHTROOM, "lr", "hierarchicalSubject", "|"), (_DIGIKAM, "digiKam", "TagsList", "/"))
_IPTC_KEYWORDS = 25
_FROM_IPTC = {
    5: ("title", "Alt"),
    80: ("creator", "Seq"),
    116: ("rights", "Alt"),
    120: ("description", "Alt"),
}


def write_keywords(sidecar: Path, keywords: Sequence[str], photo: Path | None = None) -> bool:
    """Add keywords to a sidecar, and take back those that an earlier export added and that no longer hold.

    Programs read a sidecar in place of the `photo`'s own metadata, so a new one starts from a copy of that.
    Returns whether there was anything to write.
    """
    document = _read(sidecar)
    try:
        root = _root(document)
        if root is None:
            raise StorageError(f"{sidecar} is not an XMP sidecar; it was left as it is")
        if not (keywords or _words(root, _OURS, "Added")):
            return False
        if photo and _holds_only_ours(root):
            document, root = _start_from(photo, named=sidecar.stem == photo.stem)
        _merge(root, [re.sub(_NOT_IN_KEYWORDS, " ", word).strip() for word in keywords])
        write_atomically(sidecar, rdf.serialise(document))
    except RecursionError:
        raise StorageError(f"{sidecar} is nested too deeply; it was left as it is") from None
    return True


def named_owner(sidecar: Path) -> str | None:
    """Return the suffix, such as ".jpg", of the file that a sidecar says it belongs to, if it says so."""
    with contextlib.suppress(StorageError, RecursionError):
        root = _root(_read(sidecar))
        if root and (extension := rdf.value_of(root, _PHOTOSHOP, "SidecarForExtension")):
            return f".{extension.strip('. ').lower()}"
    return None


def _merge(root: minidom.Element, keywords: Sequence[str]) -> None:
    """Update the keyword lists, and note which keywords are ours, so that only those are ever taken back."""
    ours = rdf.list_of(root, _OURS, "milstudio", "Added")
    subject = rdf.list_of(root, _DC, "dc", "subject")
    earlier = set(rdf.texts_of(ours))
    theirs = set(rdf.texts_of(subject)) - earlier
    stale = earlier - set(keywords)
    rdf.update_list(ours, [word for word in keywords if word not in theirs], stale)
    rdf.update_list(subject, keywords, stale)
    for namespace, _, name, divider in _TREES:
        for found in root.getElementsByTagNameNS(namespace, name):
            new = [word.replace(divider, "-") for word in keywords if word not in theirs]
            rdf.update_list(rdf.container_of(found), new, {word.replace(divider, "-") for word in stale})


def _holds_only_ours(root: minidom.Element) -> bool:
    """Return whether a sidecar is empty, or holds nothing but the keywords that this app added.

    The second is true of one that an earlier version made and that nobody has changed since.
    """
    names = {(found.namespaceURI, found.localName) for _, found in rdf.properties(root)}
    if names != {(_OURS, "Added"), (_DC, "subject")}:
        return not names
    return _words(root, _DC, "subject") == _words(root, _OURS, "Added")


def _start_from(photo: Path, *, named: bool) -> tuple[minidom.Document, minidom.Element]:
    """Build a sidecar from the photo's own metadata, and return its document and its RDF root.

    With `named`, it states the suffix of its photo, which a short name such as `a.xmp` leaves open.
    """
    embedded, document = read_embedded(photo), rdf.parse(_EMPTY)
    with contextlib.suppress(*_FAULTS):  # what cannot be parsed, no program shows
        if _root(own := rdf.parse(embedded.xmp.strip())):
            document = own
    root, developed = _root(document), photo.suffix.lower() not in RAW_SUFFIXES
    assert root is not None
    # A developed photo's edits are in its pixels. In a sidecar they would be applied again.
    rdf.remove_properties(
        root,
        lambda space, name: (
            (developed and space in (_CAMERA_RAW, _DARKTABLE) and name != "colorlabels")
            or name in ("SidecarForExtension", "HasExtendedXMP")
        ),
    )
    _add_older_metadata(root, embedded)
    _complete_trees(root)
    if named:
        rdf.add_property(root, _PHOTOSHOP, "photoshop", "SidecarForExtension", [photo.suffix[1:]])
    return document, root


def _add_older_metadata(root: minidom.Element, embedded: Embedded) -> None:
    """Copy the keywords, captions, credits and rating from IPTC and EXIF, where the XMP lacks them."""
    iptc = {key: values for key, values in embedded.iptc.items() if key in (*_FROM_IPTC, _IPTC_KEYWORDS)}
    encoding, _ = detect_encoding(b"\n".join(value for values in iptc.values() for value in values))
    texts = {key: [value.decode(encoding, "replace") for value in values] for key, values in iptc.items()}
    rdf.update_list(rdf.list_of(root, _DC, "dc", "subject"), texts.get(_IPTC_KEYWORDS, []), set())
    for dataset, (name, kind) in _FROM_IPTC.items():
        if dataset in texts and rdf.value_of(root, _DC, name) is None:
            rdf.add_property(root, _DC, "dc", name, texts[dataset][: 1 if kind == "Alt" else None], kind)
    if isinstance(embedded.rating, int) and rdf.value_of(root, _XMP, "Rating") is None:
        rdf.add_property(root, _XMP, "xmp", "Rating", [str(embedded.rating)])


def _complete_trees(root: minidom.Element) -> None:
    """Give both lists of nested keywords every keyword that the photo has in any list."""
    trees = [
        [tuple(w.split(divider)) for w in _words(root, space, name)] for space, _, name, divider in _TREES
    ]
    nested = list(dict.fromkeys(path for tree in trees for path in tree))
    names = {name for path in nested for name in path}
    paths = [*nested, *((word,) for word in _words(root, _DC, "subject") if word not in names)]
    for (space, prefix, name, divider), kind in zip(_TREES, ("Bag", "Seq"), strict=True):
        if rdf.value_of(root, space, name) is None:
            rdf.add_property(root, space, prefix, name, [], kind)
        words = [divider.join(part.replace(divider, "-") for part in path) for path in paths]
        rdf.update_list(rdf.list_of(root, space, prefix, name), words, set())
    rdf.update_list(rdf.list_of(root, _DC, "dc", "subject"), [path[-1] for path in nested], set())


def _words(root: minidom.Element, namespace: str, name: str) -> list[str]:
    """Return a property's texts, whether it is one value or a list."""
    if value := rdf.value_of(root, namespace, name):
        return [value]
    return [
        w
        for found in root.getElementsByTagNameNS(namespace, name)
        for w in rdf.texts_of(rdf.container_of(found))
    ]


def _root(document: minidom.Document) -> minidom.Element | None:
    return next(iter(document.getElementsByTagNameNS(rdf.RDF, "RDF")), None)


def _read(sidecar: Path) -> minidom.Document:
    """Parse a sidecar. A missing or blank file gives an empty document, and a bad one a `StorageError`."""
    try:
        if sidecar.is_symlink() or (sidecar.exists() and not sidecar.is_file()):
            raise ValueError("it is not a plain file")
        if sidecar.exists() and sidecar.stat().st_size > _MOST_BYTES:
            raise ValueError(f"it is larger than the limit of {_MOST_BYTES >> 20} MB")
        data = sidecar.read_bytes() if sidecar.exists() else b""
        return rdf.parse(data if data.strip() else _EMPTY)
    except (OSError, *_FAULTS) as error:
        raise StorageError(f"{sidecar} cannot be read ({error}); it was left as it is") from error
