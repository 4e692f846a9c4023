"""An email means the same after its CSS is inlined."""

import re

import pytest

from templates.rendering import RenderError
from tests.support.browser import open_page
from tests.templates.looks import (
    READERS,
    as_clients_wrap,
    as_outlook_reads,
    differences,
    without_sheets,
)
from tests.templates.test_rendering import email

DARK = "@media (prefers-color-scheme: dark)"
NARROW = "@media (max-width: 480px)"
BODY = """
<div class="body"><div class="card" id="main">
  <h1 style="color: green; margin-top: 3px">Hello</h1>
  <p>One</p><p class="aside">Two</p><p style="color: navy">Three</p>
  <a class="button" href="https://example.com/">Go</a> <a href="tel:1">Call</a>
  <table><tr><td class="wide">A</td><td>B</td></tr></table>
</div></div>"""
PLAIN_SHEETS = {
    "specificity": "#main p{color:red} .card .aside{color:blue} p{color:gray;margin:0}",
    "order": ".aside{margin-top:9px} .aside{margin:1px} p{margin-left:4px}",
    "important": "p{color:red!important} #main .aside{color:blue} h1{margin:0!important}",
    "fallbacks": (
        "p{color:red;color:unheard-of(1);background:red;background:linear-gradient(red,tan)}"
    ),
    "fallback in another rule": "p{width:90px} .aside{width:unheard-of(1)}",
    "strings": """p{font-family:"A; B",'C"D',"E'F";background:url("data:,a;b&amp;")}""",
    "links": "a:link,a:visited{color:red;top:0} .button{top:1px}",
    "ancestors": "p,a{color:red} :not(.card) p{color:blue} :first-child>body a{color:tan}",
    "variables": ":root{--Ink:red;--ink:blue} p{color:var(--Ink)}",
    "structure": "p:first-of-type,td:not(.wide){color:red} h1+p~p{margin:0} a[href^=tel]{top:0}",
}
CONDITIONAL_SHEETS = {
    "dark mode": f"p{{color:#111}} {DARK}{{body{{background:#000}} p{{color:#eee}}}}",
    "dark mode is weaker": f".aside{{color:red}} p{{color:#111}} {DARK}{{p{{color:#eee}}}}",
    "dark mode comes first": f"{DARK}{{p{{color:#eee}}}} p{{color:#111}}",
    "two conditions": f"p{{color:red}} {DARK}{{.aside{{color:tan}}}} {NARROW}{{p{{color:blue}}}}",
    "important on both sides": f"p{{color:red!important}} {NARROW}{{p{{color:blue!important}}}}",
    "a weak important": (
        f".aside{{top:1px}} {DARK}{{.aside{{top:2px}}}} {NARROW}{{p{{top:3px!important}}}}"
    ),
    "shorthands": (
        f"p{{font:9px/2 serif;border:solid}} {NARROW}{{p{{line-height:3;border-top-color:red}}}}"
    ),
    "longhands": (
        f"h1,p{{margin-left:5px;border-color:red}} {NARROW}{{h1,p{{margin:0;border-top:0}}}}"
    ),
    "logical properties": (
        f"p{{padding-left:5px;width:9px}} {DARK}{{p{{padding-inline:0;inline-size:3px}}}}"
    ),
    "hover": (
        "a{color:blue} .button{background:red} a:hover{color:red} .button:hover{background:tan}"
    ),
    "hover above": "p{color:blue} .card:hover>p{color:red} a:not(:hover){top:1px} a{top:2px}",
    "one of a list": "a,p:hover{color:red} p{color:blue} .card p:first-of-type{color:tan}",
    "supports": "td{display:block} @supports (display:grid){td{display:grid}}",
    "print": "p{color:red} @media print{p{color:black}}",
    "a hack's list": (
        "p{color:red} _::-moz-unheard-of,p{color:blue} _:-webkit-full-screen,p{top:0} p{left:0}"
    ),
    "layers": "@layer base{#main p{color:red;top:0!important}} p{color:blue;top:1px}",
    "nesting": f"a{{color:blue;&:hover{{color:red}}}} p{{top:0}} .card{{p{{{DARK}{{top:1px}}}}}}",
    "client hooks": "p{color:#111} [data-ogsc] p{color:#eee} a{top:0} u+.body a{top:1px}",
    "a test of class": f"td{{color:red}} {DARK}{{td[class=wide]{{color:blue}}}}",
    "a test of style": 'p{margin:16px 0} p[style*="margin: 16px 0"]{color:red}',
    "an unclosed string": 'p{font-family:"A\n;color:red} .aside{top:0}',
    "an unclosed block": f"p{{color:#111}}\r\n\r\n  {DARK}{{p{{color:#eee}}",
}
RED = "<style>p{color:red}</style>"
BLUE = "<style>p{color:blue}</style>"
CONDITIONS = {
    "hidden": f"<!--[if mso]>{BLUE}<![endif]-->",
    "by version": f"<!--[if (gte mso 9)|(IE)]>{BLUE}<![endif]-->",
    "revealed": f"<!--[if !mso]><!-->{BLUE}<!--<![endif]-->",
    "revealed, with a space": f"<!--[if !mso]><!-- -->{BLUE}<!--<![endif]-->",
    "revealed, in short": f"<!--[if !mso]>-->{BLUE}<!--<![endif]-->",
    "bare": f"<![if !mso]>{BLUE}<![endif]>",
}


@pytest.fixture(scope="module")
def page():
    with open_page() as page:
        yield page


def document(head, body=BODY):
    return f"<!doctype html><html><head>{head}</head><body>{body}</body></html>"


def sent(source):
    return email("{% raw %}" + source + "{% endraw %}")["html"]


@pytest.mark.parametrize("name", PLAIN_SHEETS | CONDITIONAL_SHEETS)
def test_every_reader_gets_the_same_styles(page, name):
    source = document(f"<style>{(PLAIN_SHEETS | CONDITIONAL_SHEETS)[name]}</style>")
    assert not differences(page, as_clients_wrap(source), as_clients_wrap(sent(source)))


@pytest.mark.parametrize(
    "sheet",
    [
        *PLAIN_SHEETS.values(),
        CONDITIONAL_SHEETS["hover"],
        "a{color:red} a:hover{color:blue} a[x-apple-data-detectors]{color:inherit!important}",
        f".card{{color:#111;background:#fff}} {DARK}{{.card{{color:#eee;background-color:#000}}}}",
    ],
)
def test_a_client_that_drops_sheets_shows_the_usual_look(page, sheet):
    source = document(f"<style>{sheet}</style>")
    assert not differences(page, source, without_sheets(sent(source)), READERS[:1])


@pytest.mark.parametrize(
    "head",
    [*CONDITIONS.values(), '<style media="print">p{color:blue}</style>'],
    ids=[*CONDITIONS, "media"],
)
def test_a_sheet_stays_inside_its_condition(page, head):
    source = document(RED + head)
    html = sent(source)
    assert not differences(page, source, html)
    assert not differences(page, as_outlook_reads(source), as_outlook_reads(html), READERS[:1])
    assert "blue" not in without_sheets(html)


def test_markup_that_only_outlook_has_changes_what_matches_there(page):
    ghost = "<!--[if mso]><table><tr><td><![endif]--><p>a</p><!--[if mso]></table><![endif]-->"
    source = document("<style>p{color:red} td p{color:blue} body>p{margin:0}</style>", ghost)
    assert not differences(page, source, sent(source))
    assert not differences(page, as_outlook_reads(source), as_outlook_reads(sent(source)))


@pytest.mark.parametrize(
    "written",
    [
        "<style>a[x-apple-data-detectors]{color:inherit} a:hover{color:red}</style>",
        '<style>.ghost{width:600px}</style><!--[if mso]><table class="ghost"><![endif]-->',
        "<style>@import url(a);@font-face{font-family:A;src:url(a.woff)} b::after{top:0}</style>",
        "<style>#outlook a{padding:0} .ExternalClass *{line-height:100%} v\\:*{top:0}</style>",
        '<v:rect fillColor="#fff"><v:fill type="tile" /><w:anchorlock/></v:rect><o:p></o:p>',
        "<!--[if mso]><table><tr><![endif]--><td>a</td><!--[if mso]></tr></table><![endif]-->",
        "<xml><o:OfficeDocumentSettings><o:AllowPNG/></o:OfficeDocumentSettings></xml>&zwnj;",
        *CONDITIONS.values(),
    ],
)
def test_what_is_not_inlined_arrives_as_written(written):
    html = sent(document("<style>i{top:0}</style>", f"{written}<i>a</i>"))
    assert f'{written}<i style="top: 0;">' in html


def test_media_queries_come_within_the_size_that_gmail_reads(page):
    unused = "".join(f".unused-{n}{{margin:0}}" for n in range(1000))
    source = document(f"<style>{unused} .card{{top:0}} {NARROW}{{.card{{top:1px}}}}</style>")
    html = sent(source)
    assert not differences(page, source, html)
    assert not differences(page, source, re.sub("<style>[^<]{16384,}</style>", "", html))


def test_a_doctype_keeps_the_mode_that_it_chooses():
    doctype = '<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Transitional//EN" "x.dtd">'
    assert sent(f"{doctype}{RED}<p>a</p>").startswith(f"{doctype}<html><head>{RED}</head><body>")


def test_a_fragment_has_its_leading_sheets_in_a_head():
    head, body = RED + CONDITIONS["revealed"], "<!--[if mso]><center><![endif]--><b>a</b>"
    assert sent(head + body) == f"<html><head>{head}</head><body>{body}</body></html>"


def test_fallbacks_are_inlined_in_order_and_overridden_values_are_not():
    sheet = "p{margin:1px;color:#000;color:rgba(0,0,0,.8)} .a{margin:2px}"
    html = sent(f"<style>{sheet}</style><p class=a style='width:9px;width:calc(1px)'>a</p>")
    assert 'style="color: #000;color: rgba(0,0,0,.8);margin: 2px;width:9px;width:calc(1px)"' in html


def test_marked_elements_and_sheets_are_left_alone():
    ignored = '<style data-css-inline="ignore">b{top:0}</style><b>a</b><p data-css-inline="ignore">'
    assert ignored in sent(RED + ignored).replace("</head><body>", "")


@pytest.mark.parametrize("start", ["<", "</", "<!--[if mso]><img alt="])
def test_a_value_cannot_become_markup(start):
    html = email(start + "{{ data.x }}><![endif]-->", x="img onerror=a")["html"]
    assert not re.search("(<|</|alt=)img onerror", html)


def test_a_selector_sees_each_recipients_link():
    source = '<style>a[href^="tel:"]{top:0}</style><a href="{{ data.x }}">a</a>'
    links = ("https://example.com/", "tel:1", "https://example.com/tel:")
    assert ['style="top' in email(source, x=link)["html"] for link in links] == [False, True, False]


def test_recipients_share_the_work_despite_client_fixes(monkeypatch):
    from templates import emailhtml

    parsed, parse = [], emailhtml.StyledDocument
    monkeypatch.setattr(emailhtml, "StyledDocument", lambda html: parsed.append(1) or parse(html))
    sheet = '<style>a[x-apple-data-detectors],a[href^="sms"]{color:inherit} a{top:0}</style>'
    source = sheet + '<a href="/{{ data.n }}" style="background:url(/{{ data.n }})">a</a>'
    for n in range(5):
        assert f'href="/{n}" style="top: 0;background:url(/{n})"' in email(source, n=n)["html"]
    assert len(parsed) == 1


def test_inlining_cannot_pass_the_limit_on_size():
    source = "<style>b{font-family:" + "a" * 9000 + "}</style>" + "<b>a</b>" * 9000
    with pytest.raises(RenderError, match="limit of 1,000,000"):
        sent(source)


def test_css_that_is_nested_without_end_is_refused():
    with pytest.raises(RenderError, match="nested too deeply"):
        sent("<style>" + "@media all{" * 5000 + "</style><p>a</p>")
