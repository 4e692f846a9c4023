"""Keeps media queries working in Gmail, which drops the sheets that pass 16 KB in all.

A framework's sheet is larger than that. Its other rules have been inlined, so only its media
queries would be missed.
"""

from functools import lru_cache

import tinycss2

MOST_BYTES = 16_384


@lru_cache(maxsize=32)
def sheet_of_media_queries(sheets: tuple[str, ...]) -> str:
    """A sheet of these sheets' media queries, to put first. The originals follow, and still win."""
    rules = (rule for sheet in sheets for rule in tinycss2.parse_stylesheet(sheet))
    media = (rule for rule in rules if rule.type == "at-rule" and rule.lower_at_keyword == "media")
    # The order of layers is that of their first mention, so those are not copied.
    texts = (text for rule in media if "@layer" not in (text := rule.serialize()).lower())
    css = "".join(texts).replace("</", "<\\/")
    return f"<style>{css}</style>" if 0 < len(css.encode(errors="replace")) <= MOST_BYTES else ""
