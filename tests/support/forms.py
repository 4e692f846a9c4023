"""Submitting a page's form as a browser would, without one."""

from collections import defaultdict
from html.parser import HTMLParser


class _Boxes(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.select, self.textarea, self.posting = defaultdict(list), None, None, False

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name, kind = attrs.get("name"), attrs.get("type")
        if tag == "form":
            self.posting = attrs.get("method") == "post"
        elif not self.posting or "disabled" in attrs:
            return
        elif tag == "input" and name and kind not in ("submit", "file"):
            if kind not in ("checkbox", "radio") or "checked" in attrs:
                self.values[name].append(attrs.get("value") or ("on" if kind == "checkbox" else ""))
        elif tag == "textarea":
            self.textarea = name
            self.values[name].append("")
        elif tag == "select":
            self.select = name
            self.values[name].append(None)
        elif self.select and ("selected" in attrs or self.values[self.select][-1] is None):
            self.values[self.select][-1] = attrs["value"] or ""

    def handle_data(self, data):
        if self.textarea:
            self.values[self.textarea][-1] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.select = self.textarea = None


def filled(page):
    """What the page's boxes hold, as a list for each name."""
    boxes = _Boxes()
    boxes.feed(page.text)
    return dict(boxes.values)


def submit(client, page, changes=None, **options):
    """`page` is a response, or the address of one."""
    page = client.get(page) if isinstance(page, str) else page
    assert page.status_code == 200
    address = f"{page.request['PATH_INFO']}?{page.request.get('QUERY_STRING', '')}"
    return client.post(address, filled(page) | (changes or {}), **options)
