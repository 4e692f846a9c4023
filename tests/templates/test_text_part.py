"""The text part reads as the HTML looks."""

import pytest

from tests.templates.test_rendering import email

HIDING = [
    "display : NONE !important",
    "max-height:0;overflow:hidden",
    "height:0px;overflow-y:hidden",
    "max-width:0;overflow:hidden",
    "opacity:0",
    "visibility:hidden",
    "font-size:0",
    "font:1px/1px serif;color:#fff",
    "color:transparent",
    "color:rgba(0, 0, 0, 0)",
    "position:absolute;left:-9999px",
    "position:absolute;clip:rect(0 0 0 0)",
]


def text(html, **data):
    return email(html, **data)["text"]


@pytest.mark.parametrize("style", HIDING)
def test_a_hidden_preheader_is_left_out(style):
    preheader = "Preview <b>of</b> it&zwnj;&nbsp;</div><p>Hello</p>"
    assert text(f'<div style="{style}">{preheader}') == "Hello"
    assert text(f'<style>.pre{{{style}}}</style><div class="pre">{preheader}') == "Hello"


@pytest.mark.parametrize(
    "html",
    [
        "<p hidden>No</p>Yes",
        "<style>@media screen{.a{display:none}}</style><p class=a>No</p>Yes",
        "<!--[if !mso]><!--><style>.a{display:none}</style><!--<![endif]--><p class=a>No</p>Yes",
        "<style>.a{display:none!important}</style><p class=a style='display:block'>No</p>Yes",
        "<style>.a{display:none} @media (max-width:480px){.a{display:block} .b{display:none}}"
        "</style><p class=a>No</p><p class=b>Yes</p>",
        "<style>p{display:none} .a{display:block}</style><p class=a>Yes</p>",
        "<!--[if mso]><style>p{display:none}</style>No<![endif]--><![if !mso]><p>Yes</p><![endif]>",
        "<div style='font-size:0'>No<div style='font-size:14px'>Yes</div></div>",
        "<div style='visibility:hidden'>No<b style='visibility:visible'>Yes</b></div>",
        "<div style='max-height:0;mso-hide:all;opacity:0.5;color:rgb(0,0,0)'>Yes</div>",
        "<table><tr><td style='max-width:0;overflow:hidden'>Yes</table>",
        "<div style='font-size:0'><img alt=Yes></div><div>&zwj;</div><p>&nbsp;&zwnj;</p>",
        "<a href='/a' style='color:transparent'>No</a><svg><title>No</title></svg>Yes",
        "<div>" * 3000 + "Yes",
    ],
    ids=lambda html: html[:60],
)
def test_only_what_is_shown_is_read(html):
    assert text(html) == "Yes"


def test_a_value_may_decide_what_is_shown():
    html = "<p style='color:red;display:{{ data.x }}'>One</p>Two"
    assert [text(html, x=x) for x in ("none", "block")] == ["Two", "One\n\nTwo"]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<ol><li>a<li>b</ol>", "1. a\n2. b"),
        ("<ol start=9><li>a<li hidden>x<li>b<li value=20>c</ol>", "9. a\n10. b\n20. c"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b"),
        ("<ol type=A start=26><li>a<li>b</ol>", "Z. a\nAA. b"),
        ("<ol start=4 style='list-style:lower-roman inside'><li>a</ol>", "iv. a"),
        ("<ul style='list-style:none'><li>a<li>b</ul>", "a\nb"),
        ("<ul><li style='display:inline'>a</li> <li style='display:inline'>b</ul>", "a b"),
        ("<ul><li><p>a</p></li><li><p>b<br>c</p></li></ul>", "- a\n- b\n  c"),
        (
            "<ol><li>a<ul><li>b<ol><li>c</ol><li>d</ul><li>e</ol>",
            "1. a\n   - b\n     1. c\n   - d\n2. e",
        ),
        ("<ul><li>a</li><ul><li>b<li>c</ul></ul>", "- a\n  - b\n  - c"),
    ],
)
def test_lists_keep_their_numbers_and_levels(html, expected):
    assert text(html) == expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><td><p>Hat</p><td><p>$9</p><tr><td><p>Cap</p><td><h2>$5</h2>", "Hat $9\nCap $5"),
        ("<tr><th>Item<th>Price<tr><td><div>Hat</div><td>&nbsp;<td>$9", "Item Price\nHat $9"),
        ("<tr><td><p>Hat</p><p>Red</p><td>$9<tr><td>Cap<td>$5", "Hat $9\nRed\nCap $5"),
        ("<tr><td><table><tr><td>Hat</table><td><table><tr><td>$9</table>", "Hat $9"),
        ("<tr><td><p>One</p><p>Two</p><tr><td>Three", "One\n\nTwo\n\nThree"),
        ("<tr><td>From<br>Ana<td>To<br>Bo", "From\nAna\n\nTo\nBo"),
    ],
)
def test_a_row_is_a_line_and_columns_of_text_are_read_in_turn(rows, expected):
    assert text(f"<table>{rows}</table>") == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<div>a<br></div><div>b</div><br><div>c</div>", "a\nb\n\nc"),
        ("<span style='display:block'>a</span><span>b</span>", "a\nb"),
        ("<div style='display:flex'><p>Hat</p><p>$9</p></div>", "Hat $9"),
        ("a<blockquote><p>b</p><p>c</p></blockquote>", "a\n\n> b\n>\n> c"),
        ("<pre>a\n    b  c</pre>", "a\n    b  c"),
        ("<a href='/a'><p>Go</p></a><a href='/b'><img></a>", "Go (/a)\n\n/b"),
    ],
)
def test_lines_break_where_they_do_on_the_page(html, expected):
    assert text(html) == expected


def test_a_values_line_breaks_show_only_where_the_html_shows_them():
    html = "<p>{{ data.x }}</p><p style='white-space:pre-wrap'>{{ data.x }}</p>"
    assert text(html, x="a\n  b") == "a b\n\na\n  b"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<s>$20</s> $9", "~$20~ $9"),
        ("<style>i{text-decoration:line-through}</style><i>${{ data.n }} </i>$9", "~$99~ $9"),
        ("$9<sup>99</sup>, $8<sup>{{ data.n }}</sup>", "$9^99, $8^99"),
        ("1<sup>st</sup> Acme<sup>®</sup><del> </del>", "1st Acme®"),
        ("<img alt=Visa><img alt=Amex><img alt=''>.", "Visa Amex."),
    ],
)
def test_what_looks_apart_is_not_run_together(html, expected):
    assert text(html, n=99) == expected
