"""The text that a reader sees in a post's HTML."""

from html import unescape
from html.parser import HTMLParser

from monitor.formats.parsing import Malformed

_BREAKS = {"p": "\n\n", "blockquote": "\n\n", "pre": "\n\n", "br": "\n", "li": "\n", "div": "\n"}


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
