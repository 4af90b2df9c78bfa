"""Reads marked_sentences.txt, and compares its marks with mentions."""

import re
from pathlib import Path
from typing import NamedTuple

from etl.settings import FLAGS

_LETTERS = dict(zip(FLAGS, "NUYHF", strict=True))
_ESCAPES = {r"\n": "\n", r"\r": "\r", r"\t": "\t", r"\x13": "\x13"}


class Mark(NamedTuple):
    start: int
    end: int
    flags: str
    concepts: list[str]


def marked_lines():
    lines = Path(__file__).with_name("marked_sentences.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("# ")]


def parse(line):
    """The note, and its marks."""
    for escape, character in _ESCAPES.items():
        line = line.replace(escape, character)
    text, marks = "", []
    for number, part in enumerate(re.split(r"[{}]", line)):
        if number % 2:
            part, flags, concepts = (part + "||").split("|")[:3]
            marks.append(Mark(len(text), len(text) + len(part), flags, concepts.split(", ") if concepts else []))
        text += part
    return text, marks


def found_marks(mentions, expected):
    """Mentions as marks. Those inside one expected mark are merged, and name concepts only where it does."""
    groups = {}
    for mention in sorted(mentions, key=lambda mention: mention["start_char"]):
        start, end = mention["start_char"], mention["end_char"]
        owner = next((mark[:2] for mark in expected if mark.start <= start and end <= mark.end), (start, end))
        flags = "".join(letter for flag, letter in _LETTERS.items() if mention[f"is_{flag}"])
        groups.setdefault((owner, flags), []).append(mention)
    named = {mark[:2]: mark.concepts for mark in expected if mark.concepts}
    marks = []
    for (owner, flags), group in groups.items():
        names = sorted(mention["name"] for mention in group) if owner in named else []
        names = named[owner] if names and names == sorted(named[owner]) else names
        marks.append(Mark(group[0]["start_char"], max(mention["end_char"] for mention in group), flags, names))
    return marks
