"""Read and change the properties of an XMP document in place."""

import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from xml.dom import minidom

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_NOT_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"


def parse(data: bytes) -> minidom.Document:
    """Parse an XMP packet, ignoring zero bytes at its end. One that declares a document type is refused."""
    if b"<!DOCTYPE" in data.replace(b"\0", b""):  # entities could expand without end
        raise ValueError("it declares a document type, which XMP forbids")
    # Some programs end it with zero bytes. In UTF-16, one of them may belong to the text.
    bare = data.rstrip(b"\0")
    return minidom.parseString(bare + b"\0" * (len(bare) % 2 if b"\0" in bare else 0))


def serialise(document: minidom.Document) -> bytes:
    """Return a document as UTF-8, with the tabs and line breaks in its attributes escaped.

    Before Python 3.13, minidom writes them bare, and they read back as spaces.
    """
    token = secrets.token_hex(16)
    for element in document.getElementsByTagName("*"):
        for attribute in element.attributes.values():
            if attribute.value:
                attribute.value = re.sub(
                    "[\t\n\r]", lambda found: f"{token}{ord(found[0])};", attribute.value
                )
    return document.toxml("utf-8").replace(token.encode(), b"&#").replace(b"\r", b"&#13;")


def properties(root: minidom.Element) -> Iterator[tuple[minidom.Element, minidom.Element | minidom.Attr]]:
    """Yield each top-level property as a pair: its `rdf:Description`, and the property itself.

    A simple property may be an attribute or an element.
    """
    for description in _children(root, RDF, "Description"):
        attributes = [a for a in description.attributes.values() if a.prefix not in (None, "xmlns", "rdf")]
        elements = [node for node in description.childNodes if isinstance(node, minidom.Element)]
        yield from ((description, attribute) for attribute in attributes)
        yield from ((description, element) for element in elements)


def value_of(root: minidom.Element, namespace: str, name: str) -> str | None:
    """Return a top-level property's text, or None if there is no such property. A list's text is empty."""
    for _, found in properties(root):
        if (found.namespaceURI, found.localName) == (namespace, name):
            return found.value if isinstance(found, minidom.Attr) else _text(found)
    return None


def remove_properties(root: minidom.Element, unwanted: Callable[[str | None, str | None], bool]) -> None:
    """Remove the top-level properties for which `unwanted(namespace, name)` is true."""
    for description, found in properties(root):
        if unwanted(found.namespaceURI, found.localName):
            if isinstance(found, minidom.Attr):
                description.removeAttributeNode(found)
            else:
                description.removeChild(found)


def add_property(
    root: minidom.Element, namespace: str, prefix: str, name: str, values: Sequence[str], kind: str = ""
) -> minidom.Element:
    """Add a top-level property, and return its list element or, for a plain value, its own element.

    `kind` is Bag, Seq or Alt for a list, and empty for one plain value.
    """
    descriptions = _children(root, RDF, "Description")
    description = _append(root, RDF, "rdf:Description")
    description.setAttribute(
        "rdf:about", descriptions[0].getAttributeNS(RDF, "about") if descriptions else ""
    )
    description.setAttribute(f"xmlns:{prefix}", namespace)
    found = _append(description, namespace, f"{prefix}:{name}")
    if not kind:
        found.appendChild(_document(root).createTextNode("".join(values)))
        return found
    container = _append(found, RDF, f"rdf:{kind}")
    update_list(container, values, set())
    for item in _children(container, RDF, "li") if kind == "Alt" else ():
        item.setAttribute("xml:lang", "x-default")
    return container


def list_of(root: minidom.Element, namespace: str, prefix: str, name: str) -> minidom.Element:
    """Return the list element of a top-level property. The property and its list are made if need be."""
    for description in _children(root, RDF, "Description"):
        for found in _children(description, namespace, name):
            return container_of(found)
    value = value_of(root, namespace, name)  # a single one may have been written as an attribute
    remove_properties(root, lambda *found: found == (namespace, name))
    return add_property(root, namespace, prefix, name, [value] if value else [], "Bag")


def container_of(found: minidom.Element) -> minidom.Element:
    """Return a property's Bag, Seq or Alt element. A plain value is first turned into a Bag that holds it."""
    for kind in ("Bag", "Seq", "Alt"):
        for container in _children(found, RDF, kind):
            return container
    bare = _text(found)
    found.childNodes.clear()
    container = _append(found, RDF, "rdf:Bag")
    update_list(container, [bare] if bare else [], set())
    return container


def update_list(container: minidom.Element, added: Sequence[str], removed: set[str]) -> None:
    """Take the `removed` texts out of a list element, and append the `added` ones that it lacks."""
    for item in _children(container, RDF, "li"):
        if _text(item) in removed:
            container.removeChild(item)
    present = set(texts_of(container))
    for word in (re.sub(_NOT_IN_XML, " ", word).strip() for word in added):
        if word and word not in present:
            present.add(word)
            _append(container, RDF, "rdf:li").appendChild(_document(container).createTextNode(word))


def _append(parent: minidom.Element, namespace: str, name: str) -> minidom.Element:
    element = _document(parent).createElementNS(namespace, name)
    if namespace == RDF and not (parent.namespaceURI == RDF and parent.prefix == "rdf"):
        element.setAttribute("xmlns:rdf", RDF)
    parent.appendChild(element)
    return element


def _document(element: minidom.Element) -> minidom.Document:
    assert element.ownerDocument is not None
    return element.ownerDocument


def _children(parent: minidom.Element, namespace: str, name: str) -> list[minidom.Element]:
    elements = (node for node in parent.childNodes if isinstance(node, minidom.Element))
    return [node for node in elements if node.namespaceURI == namespace and node.localName == name]


def texts_of(container: minidom.Element) -> list[str]:
    """Return the texts of a list element's items."""
    return [_text(item) for item in _children(container, RDF, "li")]


def _text(element: minidom.Element) -> str:
    return "".join(node.data for node in element.childNodes if isinstance(node, minidom.Text)).strip()
