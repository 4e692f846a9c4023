"""Date patterns as Ruby reads them, with the names of days and months in the reader's language."""

import re
from collections.abc import Callable
from datetime import datetime

from babel import Locale, dates

_DIRECTIVE = re.compile(r"%([-_0^#]*)([1-9][0-9]?)?(?:(:{1,3})z|[EO]?([A-Za-z%]))")
_NAMES = {"A": "EEEE", "a": "EEE", "B": "MMMM", "b": "MMM", "h": "MMM"}
_SHORTHANDS = {
    "c": "%a %b %e %H:%M:%S %Y",
    "D": "%m/%d/%y",
    "F": "%Y-%m-%d",
    "n": "\n",
    "R": "%H:%M",
    "r": "%I:%M:%S %p",
    "T": "%H:%M:%S",
    "t": "\t",
    "v": "%e-%^b-%Y",
    "X": "%H:%M:%S",
    "x": "%m/%d/%y",
}
# The number, and the flag and width that it has unless the pattern gives others.
_NUMBERS: dict[str, tuple[Callable[[datetime], int], str, int]] = {
    "C": (lambda at: at.year // 100, "0", 2),
    "d": (lambda at: at.day, "0", 2),
    "e": (lambda at: at.day, "_", 2),
    "G": (lambda at: at.isocalendar().year, "0", 4),
    "g": (lambda at: at.isocalendar().year % 100, "0", 2),
    "H": (lambda at: at.hour, "0", 2),
    "I": (lambda at: at.hour % 12 or 12, "0", 2),
    "j": (lambda at: at.timetuple().tm_yday, "0", 3),
    "k": (lambda at: at.hour, "_", 2),
    "l": (lambda at: at.hour % 12 or 12, "_", 2),
    "M": (lambda at: at.minute, "0", 2),
    "m": (lambda at: at.month, "0", 2),
    "S": (lambda at: at.second, "0", 2),
    "s": (lambda at: int(at.timestamp() // 1), "0", 1),
    "U": (lambda at: int(at.strftime("%U")), "0", 2),
    "u": (lambda at: at.isoweekday(), "0", 1),
    "V": (lambda at: at.isocalendar().week, "0", 2),
    "W": (lambda at: int(at.strftime("%W")), "0", 2),
    "w": (lambda at: at.isoweekday() % 7, "0", 1),
    "Y": (lambda at: at.year, "0", 4),
    "y": (lambda at: at.year % 100, "0", 2),
}


def strftime(moment: datetime, pattern: str, locale: Locale) -> str:
    def directive(match: re.Match[str]) -> str:
        flags, width, colons, letter = match[1], int(match[2] or 0), match[3], match[4]
        if letter in _NUMBERS:
            number, usual_flag, usual_width = _NUMBERS[letter]
            return _padded(str(number(moment)), usual_flag + flags, width or usual_width)
        if colons or letter == "z":
            return _offset(moment, len(colons or ""))
        if letter in "LN":
            digits = width or (3 if letter == "L" else 9)
            return f"{moment.microsecond:06}"[:digits].ljust(digits, "0")
        if (words := _words(moment, letter, locale)) is None:
            return match[0]
        if "#" in flags and letter not in _SHORTHANDS:
            words = words.lower() if letter in "pZ" else words.upper()
        elif "^" in flags:
            words = words.upper()
        return _padded(words, "_" + flags, width)

    return _DIRECTIVE.sub(directive, pattern)


def _words(moment: datetime, letter: str, locale: Locale) -> str | None:
    if letter in _NAMES:
        return dates.format_date(moment, _NAMES[letter], locale=locale)
    if letter in _SHORTHANDS:
        return strftime(moment, _SHORTHANDS[letter], locale)
    half = "AM" if moment.hour < 12 else "PM"
    return {"p": half, "P": half.lower(), "Z": moment.tzname(), "%": "%"}.get(letter)


def _offset(moment: datetime, colons: int) -> str:
    offset = moment.strftime("%z")
    hours, minutes, seconds = offset[:3], offset[3:5], offset[5:7] or "00"
    shortest = hours if minutes == "00" else f"{hours}:{minutes}"
    return (hours + minutes, f"{hours}:{minutes}", f"{hours}:{minutes}:{seconds}", shortest)[colons]


def _padded(text: str, flags: str, width: int) -> str:
    if "-" in flags:
        return text
    return text.rjust(width, "0" if flags.rfind("0") > flags.rfind("_") else " ")
