"""The text that a reader sees in a post's HTML, or in what an export left escaped."""

import codecs
import re
from contextlib import suppress
from html import unescape
from html.entities import html5
from html.parser import HTMLParser

from monitor.formats.parsing import Malformed

_BREAKS = {"p": "\n\n", "blockquote": "\n\n", "pre": "\n\n", "br": "\n", "li": "\n", "div": "\n"}
_ESCAPED = re.compile(
    r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|(\w{2,31}));"
    r"""|<(/?(?:a|b|br|del|div|em|i|p|span|strong))(?:\s+[\w-]+=["'][^<>]{0,2000})?\s?/?>"""
)
_PYTHON_BYTES = re.compile(r"b(['\"]).*\1")
_OWN_BACKSLASH = re.compile(r"\n|\b[A-Za-z]:\\|\\\\")  # real line breaks, or a path


def as_typed(text: str, in_table: bool) -> str:
    """Undoes entities and common tags, once. A table may also spell out a line break."""
    if in_table and "\\" in text:
        if text.isascii() and _PYTHON_BYTES.fullmatch(text):
            with suppress(ValueError):
                text = codecs.decode(text[2:-1], "unicode_escape").encode("latin-1").decode()
        elif "\\n" in text[:-1] and not _OWN_BACKSLASH.search(text):
            text = text.replace("\\r\\n", "\n").replace("\\n", "\n")
    plain = _ESCAPED.sub(_undo, text)
    return plain.strip() if "<" in text and plain != text else plain


def _undo(found: re.Match[str]) -> str:
    name, tag = found.groups()
    if tag:
        return _BREAKS.get(tag, "")
    return html5.get(f"{name};", found[0]) if name else unescape(found[0])


def visible_text(html: str) -> str:
    try:
        if html.startswith("<p>") and html.endswith("</p>") and html.count("<") == 2:
            return unescape(html[3:-4]).strip()  # a bare paragraph needs no parser
        reader = _Reader()
        # A last tag flushes the text. `close` would too, in quadratic time if tags are left open.
        reader.feed(html + "<br>")
    except (AssertionError, ValueError):
        raise Malformed("broken HTML") from None
    return "".join(reader.pieces).strip()


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.hidden: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self.hidden[-1:] == [tag] or (
            not self.hidden and "quote-inline" in (dict(attrs).get("class") or "")
        ):
            self.hidden.append(tag)
        elif tag == "br":
            self.handle_data("\n")

    def handle_endtag(self, tag: str) -> None:
        if self.hidden[-1:] == [tag]:
            self.hidden.pop()
        elif tag != "br":
            self.handle_data(_BREAKS.get(tag, ""))

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            self.pieces.append(data)
