"""The text part of an email that has only HTML."""

import re
from html.parser import HTMLParser

_PARAGRAPHS = {"blockquote", "hr", "ol", "p", "pre", "table", "ul", *(f"h{n}" for n in range(1, 7))}
_LINES = {"article", "dd", "div", "dt", "footer", "header", "li", "section", "tr"}
_UNSEEN = {"head", "script", "style", "template"}
_VOID = {
    "area",
    "base",
    "br",
    "col",
    "embed",
    "hr",
    "img",
    "input",
    "link",
    "meta",
    "source",
    "wbr",
}


def text_of(html: str) -> str:
    """`html` must be well formed, as the CSS inliner leaves it."""
    reader = _Reader()
    reader.feed(html)
    reader.close()
    lines = (line.rstrip() for line in "".join(reader.pieces).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces = ["\n"]
        self.hidden = 0  # elements open inside one that is not shown
        self.preformatted = 0
        self.links: list[tuple[str, int]] = []  # target, and where its label starts

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if self.hidden or tag in _UNSEEN or re.search(r"display: *none", given.get("style", "")):
            self.hidden += tag not in _VOID
            return
        self.separate(tag)
        self.preformatted += tag == "pre"
        if tag == "br":
            self.pieces.append("\n")
        elif tag == "li":
            self.pieces.append("- ")
        elif tag == "img":
            self.handle_data(given.get("alt", ""))
        elif tag == "a":
            self.links.append((given.get("href", "").strip(), len(self.pieces)))

    def handle_endtag(self, tag: str) -> None:
        if self.hidden:
            self.hidden -= 1
            return
        self.preformatted -= tag == "pre"
        if tag == "a" and self.links:
            target, start = self.links.pop()
            label = "".join(self.pieces[start:]).strip()
            if target[:1] not in ("", "#") and label != re.sub("^(mailto|tel):", "", target):
                self.handle_data(f" ({target})" if label else target)
        self.separate(tag)

    def handle_data(self, data: str) -> None:
        if not self.preformatted:
            data = re.sub(r"[ \t\r\n\f]+", " ", data)
            if self.pieces[-1][-1] in " \n":
                data = data.lstrip(" ")
        if data and not self.hidden:
            self.pieces.append(data)

    def separate(self, tag: str) -> None:
        if tag in _PARAGRAPHS and self.pieces[-1] != "- ":
            self.pieces.append("\n\n")
        elif tag in _LINES and not self.pieces[-1].endswith("\n"):
            self.pieces.append("\n")
        elif tag in ("td", "th"):
            self.handle_data(" ")
