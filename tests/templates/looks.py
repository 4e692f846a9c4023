"""How Chromium styles an email for each kind of reader."""

import re

# Width, colour scheme, medium, and the state that every element is put in.
READERS = [
    (1000, "light", "screen", []),
    (1000, "dark", "screen", []),
    (360, "light", "screen", []),
    (360, "dark", "screen", ["hover"]),
    (1000, "light", "screen", ["hover", "focus"]),
    (1000, "light", "print", []),
]
COMPUTED = """() => [...document.querySelectorAll("html, body, body *")].map(e => {
    e.getAnimations().forEach(transition => transition.finish());
    const style = getComputedStyle(e);
    window.names ??= [...style];
    return [e.tagName, window.names.map(name => style.getPropertyValue(name)).join("\\n")];
})"""


def as_outlook_reads(html):
    """The markup that Outlook's conditions select, for Chromium to style."""
    html = re.sub(r"(?s)<!(--)?\[if !mso\]>.*?<!\[endif\](--)?>", "", html)
    return re.sub(r"<!--\[if [^\]]*\]>|<!\[endif\]-->", "", html)


def as_clients_wrap(html):
    """With the hooks that Outlook.com and Gmail add."""
    return re.sub(r"(<body[^>]*)>", r"\1 data-ogsc><u></u>", html, count=1)


def without_sheets(html):
    return re.sub(r"(?s)<style\b.*?</style>", "", html)


def looks(page, html, readers=READERS):
    """For each reader, every element's name and computed styles."""
    page.set_content(html)
    devtools = page.context.new_cdp_session(page)
    devtools.send("DOM.enable")
    devtools.send("CSS.enable")
    root = devtools.send("DOM.getDocument")["root"]["nodeId"]
    nodes = devtools.send("DOM.querySelectorAll", {"nodeId": root, "selector": "body *"})["nodeIds"]
    seen, forced = [], []
    for width, scheme, medium, states in readers:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme, media=medium)
        for node in nodes if states != forced else ():
            devtools.send("CSS.forcePseudoState", {"nodeId": node, "forcedPseudoClasses": states})
        forced = states
        seen.append(page.evaluate(COMPUTED))
    devtools.detach()
    return seen


def differences(page, before, after, readers=READERS):
    found = []
    both = zip(readers, looks(page, before, readers), looks(page, after, readers), strict=True)
    names = page.evaluate("window.names")
    for reader, old, new in both:
        for (tag, was), (_, now) in zip(old, new, strict=True):
            values = zip(names, was.split("\n"), now.split("\n"), strict=True)
            found += [(reader, tag, *each) for each in values if each[1] != each[2]]
    return found
