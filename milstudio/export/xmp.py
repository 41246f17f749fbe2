"""Write labels as keywords in XMP sidecars, keeping all that a sidecar already holds."""

import re
import secrets
from collections.abc import Sequence
from pathlib import Path
from xml.dom import minidom
from xml.parsers.expat import ExpatError

from milstudio.errors import StorageError
from milstudio.files import write_atomically

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_DC = "http://purl.org/dc/elements/1.1/"
_LIGHTROOM = "http://ns.adobe.com/lightroom/1.0/"
_DIGIKAM = "http://www.digikam.org/ns/1.0/"
_OURS = "urn:milstudio:xmp:1.0/"
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'.encode()
_MOST_BYTES = 32 << 20
_NOT_IN_XML = "[\x00-\x1f\ud800-\udfff\ufffe\uffff]"


def sidecars_of(photo: Path, *, short: bool, shares_stem: bool) -> list[Path]:
    """The sidecars to write: all that exist, and `a.jpg.xmp` or, with `short`, `a.xmp`.

    `a.xmp` is left alone if it could as well belong to another photo, such as `a.png`.
    """
    long_names = [photo.with_name(photo.name + suffix) for suffix in (".xmp", ".XMP")]
    short_names = [] if shares_stem else [photo.with_suffix(suffix) for suffix in (".xmp", ".XMP")]
    long_found, short_found = (
        [path for path in names if path.exists()][:1] for names in (long_names, short_names)
    )
    if short and short_names:
        return long_found + (short_found or short_names[:1])
    return long_found + short_found or long_names[:1]


def write_keywords(sidecar: Path, keywords: Sequence[str]) -> None:
    """Add the keywords, and take back those that an earlier export added and that no longer hold."""
    document = _read(sidecar)
    try:
        roots = document.getElementsByTagNameNS(_RDF, "RDF")
        if not roots:
            raise StorageError(f"{sidecar} is not an XMP sidecar; it was left as it is")
        if keywords or roots[0].getElementsByTagNameNS(_OURS, "Added"):
            _merge(roots[0], [re.sub(_NOT_IN_XML, " ", word).strip() for word in keywords])
            write_atomically(sidecar, _serialise(document))
    except RecursionError:
        raise StorageError(f"{sidecar} is nested too deeply; it was left as it is") from None


def _merge(root: minidom.Element, keywords: Sequence[str]) -> None:
    ours = _items(root, _OURS, "milstudio", "Added")
    subject = _items(root, _DC, "dc", "subject")
    earlier = set(_texts(ours))
    theirs = set(_texts(subject)) - earlier
    stale = earlier - set(keywords)
    _update(ours, [word for word in keywords if word not in theirs], stale)
    _update(subject, keywords, stale)
    # Where these lists exist, darktable and digiKam read them instead of dc:subject.
    for namespace, name, divider in ((_LIGHTROOM, "hierarchicalSubject", "|"), (_DIGIKAM, "TagsList", "/")):
        for found in root.getElementsByTagNameNS(namespace, name):
            new = [word.replace(divider, "-") for word in keywords if word not in theirs]
            _update(_container(found), new, {word.replace(divider, "-") for word in stale})


def _serialise(document: minidom.Document) -> bytes:
    """Before Python 3.13, minidom writes line breaks in attributes bare, and they read back as spaces."""
    token = secrets.token_hex(16)
    for element in document.getElementsByTagName("*"):
        for attribute in element.attributes.values():
            if attribute.value:
                attribute.value = re.sub(
                    "[\t\n\r]", lambda found: f"{token}{ord(found[0])};", attribute.value
                )
    return document.toxml("utf-8").replace(token.encode(), b"&#").replace(b"\r", b"&#13;")


def _read(sidecar: Path) -> minidom.Document:
    try:
        if sidecar.is_symlink() or (sidecar.exists() and not sidecar.is_file()):
            raise ValueError("it is not a plain file")
        if sidecar.exists() and sidecar.stat().st_size > _MOST_BYTES:
            raise ValueError(f"it is larger than the limit of {_MOST_BYTES >> 20} MB")
        data = sidecar.read_bytes() if sidecar.exists() else b""
        if b"<!DOCTYPE" in data.replace(b"\0", b""):  # entities could expand without end
            raise ValueError("it declares a document type, which XMP forbids")
        return minidom.parseString(_without_padding(data) if data.strip() else _EMPTY)
    except (OSError, ValueError, LookupError, ExpatError, RecursionError) as error:
        raise StorageError(f"{sidecar} cannot be read ({error}); it was left as it is") from error


def _without_padding(data: bytes) -> bytes:
    """Some programs end a sidecar with zero bytes. In UTF-16, one of them may belong to the text."""
    bare = data.rstrip(b"\0")
    return bare + b"\0" * (len(bare) % 2 if b"\0" in bare else 0)


def _items(root: minidom.Element, namespace: str, prefix: str, name: str) -> minidom.Element:
    """The list element of a top-level property, made if need be."""
    descriptions = _children(root, _RDF, "Description")
    for description in descriptions:
        for found in _children(description, namespace, name):
            return _container(found)
    description = _append(root, _RDF, "rdf:Description")
    description.setAttribute(
        "rdf:about", descriptions[0].getAttributeNS(_RDF, "about") if descriptions else ""
    )
    description.setAttribute(f"xmlns:{prefix}", namespace)
    found = _append(description, namespace, f"{prefix}:{name}")
    for other in descriptions:  # a single value may have been written as an attribute
        if value := other.getAttributeNS(namespace, name):
            other.removeAttributeNS(namespace, name)
            _update(_container(found), [value], set())
    return _container(found)


def _container(found: minidom.Element) -> minidom.Element:
    for kind in ("Bag", "Seq", "Alt"):
        for container in _children(found, _RDF, kind):
            return container
    bare = _text(found)
    found.childNodes.clear()
    container = _append(found, _RDF, "rdf:Bag")
    _update(container, [bare] if bare else [], set())
    return container


def _update(container: minidom.Element, added: Sequence[str], removed: set[str]) -> None:
    for item in _children(container, _RDF, "li"):
        if _text(item) in removed:
            container.removeChild(item)
    for word in added:
        if word not in _texts(container):
            _append(container, _RDF, "rdf:li").appendChild(_document(container).createTextNode(word))


def _append(parent: minidom.Element, namespace: str, name: str) -> minidom.Element:
    element = _document(parent).createElementNS(namespace, name)
    if namespace == _RDF and not (parent.namespaceURI == _RDF and parent.prefix == "rdf"):
        element.setAttribute("xmlns:rdf", _RDF)
    parent.appendChild(element)
    return element


def _document(element: minidom.Element) -> minidom.Document:
    assert element.ownerDocument is not None
    return element.ownerDocument


def _children(parent: minidom.Element, namespace: str, name: str) -> list[minidom.Element]:
    elements = (node for node in parent.childNodes if isinstance(node, minidom.Element))
    return [node for node in elements if node.namespaceURI == namespace and node.localName == name]


def _texts(container: minidom.Element) -> list[str]:
    return [_text(item) for item in _children(container, _RDF, "li")]


def _text(element: minidom.Element) -> str:
    return "".join(node.data for node in element.childNodes if isinstance(node, minidom.Text)).strip()
