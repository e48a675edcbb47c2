"""Builds XML and HTML as trees, so that no text from a cluster is ever taken for markup."""

from xml.etree.ElementTree import Element, SubElement

from undrift.report.terminal import printable


def add(parent: Element, tag: str, *lines: str, **attributes: str) -> Element:
    """A new last child of `parent`. `class_` stands for `class`."""
    named = {name.rstrip("_"): legal(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, named)
    element.text = "\n".join(map(legal, lines)) or None
    return element


def legal(text: str) -> str:
    """Escapes what XML 1.0 cannot hold: controls, lone surrogates, U+FFFE and U+FFFF."""
    return printable(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
