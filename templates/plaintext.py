"""The text part of an email that has only HTML: what a reader would see, in the same order."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from templates.css.visibility import Style, faults_of_text, is_hidden
from templates.listmarkers import Markers
from templates.scope import MAX_CHARACTERS, too_long
from templates.slots import OPEN

# Breaks that merge with their neighbours, and a space that does not.
_LINE, _PARAGRAPH, _SPACE = "\x01", "\x02", "\x03"
_BREAKS = f"{_LINE}{_PARAGRAPH}"
_EDGES = f"{_BREAKS} \xa0\n"
_GAP = re.compile(f"[{_EDGES}]{{2,}}|[{_BREAKS}]")
_RESERVED = re.compile(f"[{_BREAKS}{_SPACE}]")
_WHITESPACE = re.compile(r"[ \t\r\n\f]+")
# Spacer cells and the padding after a preheader.
_ZERO_WIDTH = "\xad\u034f\u200b\u200c\u200d\u2060\ufeff"
_FILLER = f" \xa0\u2007{_ZERO_WIDTH}"
_MOST_WORDS_IN_A_CELL = 12  # one with more is a column of text
# past this depth, rows and lists are plain lines, since each level lays out all its content
_DEEPEST = 100

_HEADINGS = {f"h{level}" for level in range(1, 7)}
_PARAGRAPHS = {"blockquote", "dl", "figure", "hr", "ol", "p", "pre", "table", "ul", *_HEADINGS}
_LINES = {
    *("address", "article", "aside", "caption", "center", "dd", "details", "div", "dt"),
    *("fieldset", "figcaption", "footer", "form", "header", "legend", "li", "main", "nav"),
    *("section", "summary", "tr"),
}
_UNSEEN = {"desc", "head", "iframe", "script", "style", "template", "title", "xml"}
_KEEPS_LINES = ("pre", "pre-wrap", "pre-line", "break-spaces")


@dataclass(slots=True)
class _Box:
    """An element, and the text of the children that have been read."""

    node: LexborNode
    tag: str
    style: Style
    faults: frozenset[str]
    preformatted: bool
    depth: int
    unread: Iterator[LexborNode]
    pieces: list[str] = field(default_factory=list)
    markers: Markers | None = None


def text_of(root: LexborNode, style_of: Callable[[LexborNode], Style]) -> str:
    # A stack of our own, since unclosed tags in a loop nest deeper than Python recurses.
    top = _Box(root, "", {}, frozenset(), False, 0, iter([root]))
    stack = [top]
    while stack:
        box = stack[-1]
        for node in box.unread:
            if node.is_text_node:
                box.pieces.append(_words(node.text_content or "", box))
            elif node.is_element_node and (child := _open(node, style_of(node), box)):
                stack.append(child)
                break
        else:
            stack.pop()
            if stack:
                stack[-1].pieces.append(text := _close(box, stack[-1]))
                if len(text) > MAX_CHARACTERS:  # indentation can make it this long
                    raise too_long()
    lines = _laid_out("".join(top.pieces)).replace(_SPACE, " ").split("\n")
    return "\n".join(line.rstrip() for line in lines)


def _open(node: LexborNode, style: Style, parent: _Box) -> _Box | None:
    tag = node.tag or ""
    if tag in _UNSEEN or ("hidden" in node.attrs and "display" not in style):
        return None
    if style and is_hidden(tag, style):
        return None
    faults = faults_of_text(tag, style, parent.faults) if style or parent.faults else parent.faults
    preformatted = parent.preformatted or tag == "pre"
    if "white-space" in style:
        preformatted = style["white-space"] in _KEEPS_LINES
    depth = parent.depth + 1
    box = _Box(node, tag, style, faults, preformatted, depth, node.iter(include_text=True))
    if tag in ("ol", "ul"):
        box.markers = Markers(node, style)
    return box


def _words(text: str, box: _Box) -> str:
    if box.faults or (text.isspace() and not box.preformatted):
        return " "
    text = _RESERVED.sub("", text)
    if box.preformatted:
        return text.replace(" ", _SPACE)
    text = _WHITESPACE.sub(" ", text)
    if text.strip(_FILLER):
        return text
    return " " if text.strip(_ZERO_WIDTH) else ""


def _close(box: _Box, parent: _Box) -> str:
    tag, display = box.tag, box.style.get("display", "")
    in_columns = display == "flex" and "column" not in box.style.get("flex-direction", "")
    is_row = tag == "tr" or display == "table-row" or in_columns
    text = _row(box.pieces) if is_row and box.depth < _DEEPEST else "".join(box.pieces)
    if tag == "br":
        return "\n"
    if _is_struck(box) and (words := text.strip(_EDGES)):
        text = text.replace(words, f"~{words}~", 1)
    if tag == "img":
        # A wrapper's font size of 0 closes the gaps around a picture, and does not hide it.
        alt = "" if "visibility" in box.faults else box.node.attrs.get("alt") or ""
        text = alt and _WHITESPACE.sub(" ", f" {_RESERVED.sub('', alt)}")
    elif tag == "sup" and (text[:1].isdigit() or text.startswith(OPEN)):
        text = f"^{text}"  # or $9 and its raised 99 would read as $999
    elif tag == "a" and (text.strip(_EDGES) or not box.faults or box.node.css_first("img")):
        text = _link(text, (box.node.attrs.get("href") or "").strip())
    elif box.depth >= _DEEPEST:
        text = f" {text} " if tag in ("td", "th") else text
    elif tag == "li" and not display.startswith("inline"):
        marker = parent.markers.of(box.node) if parent.markers else "- "
        is_bare = "none" in box.style.get("list-style-type", box.style.get("list-style", ""))
        text = _item(text, "" if is_bare else marker)
    elif tag == "blockquote" and (quoted := _laid_out(text)):
        text = f">{_SPACE}" + quoted.replace("\n", f"\n>{_SPACE}")
    return _set_apart(text, box, parent)


def _is_struck(box: _Box) -> bool:
    """Whether the text is struck through, as a former price is."""
    usual = "line-through" if box.tag in ("del", "s", "strike") else ""
    lines = box.style.get("text-decoration-line") or box.style.get("text-decoration", usual)
    return "line-through" in lines and box.depth < _DEEPEST


def _set_apart(text: str, box: _Box, parent: _Box) -> str:
    display = box.style.get("display", "")
    if display == "inline":
        return text
    if box.tag in ("ol", "ul") and parent.tag in ("li", "ol", "ul"):
        is_indented = parent.tag == "li" or box.depth >= _DEEPEST
        return f"{_LINE}{text if is_indented else _item(text, _SPACE * 2)}{_LINE}"
    if box.tag in _PARAGRAPHS:
        return f"{_PARAGRAPH}{text}{_PARAGRAPH}"
    if display.startswith("inline-") or display == "table-cell":
        return f" {text} " if box.tag != "div" else f"{_LINE}{text}{_LINE}"
    if box.tag in _LINES or display in ("block", "flex", "grid", "table", "table-row"):
        return f"{_LINE}{text}{_LINE}"
    return text


def _link(label: str, target: str) -> str:
    words = _WHITESPACE.sub(" ", label.strip(_EDGES))
    target = _WHITESPACE.sub(" ", _RESERVED.sub("", target))
    if target[:1] in ("", "#") or words == re.sub("^(mailto|tel):", "", target):
        return label
    end = len(label.rstrip(_EDGES))
    return f"{label[:end]} ({target}){label[end:]}" if words else f" {target} "


def _item(text: str, marker: str) -> str:
    if not (text := _laid_out(text)):
        return ""
    indent = _SPACE * len(marker)
    return marker.replace(" ", _SPACE) + text.replace("\n", f"\n{indent}")


def _row(pieces: list[str]) -> str:
    """Cells share a line, unless several are columns of text: those are read one by one."""
    cells = [piece for piece in pieces if piece.strip(_EDGES)]
    if len(cells) < 2:
        return "".join(cells)
    cells = [_laid_out(cell) for cell in cells]
    if sum("\n" in cell or cell.count(" ") >= _MOST_WORDS_IN_A_CELL for cell in cells) > 1:
        return _PARAGRAPH.join(["", *cells, ""])
    firsts, rests = zip(*(cell.partition("\n")[::2] for cell in cells), strict=True)
    return _LINE.join([" ".join(firsts), "".join(rests).lstrip("\n")])


def _laid_out(text: str) -> str:
    return _GAP.sub(_gap, text.strip(_EDGES))


def _gap(match: re.Match[str]) -> str:
    gap = match[0]
    # A <br> that ends a block adds no line.
    lines = gap.count("\n") + (_LINE in gap.partition("\n")[0])
    return "\n\n" if _PARAGRAPH in gap or lines > 1 else "\n" if lines else " "
