"""Finds the note that a document of NLP output belongs to."""

import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

_OUTPUT_SUFFIXES = re.compile(r"(\.(xml|xmi|mmi|jsonl?|ndjson|out|medlee|ctakes|metamap|medcat|gz))+$", re.IGNORECASE)


@dataclass(frozen=True)
class Names:
    """What a document's note may be called."""

    own: str  # the id that it gets while no note matches
    candidates: tuple[str, ...] = ()  # with more or fewer folders, best first
    folder: str | None = None  # where the name is that of a file


def names_of_document(given_id: str | None, file: Path, root: Path, place: int | None) -> Names:
    """`root` is what the user named. `place` numbers the documents of a file that has several without an id."""
    stem = _OUTPUT_SUFFIXES.sub("", file.name)
    if place:
        return Names(f"{(file.relative_to(root) if root.is_dir() else Path(file.name)).as_posix()}#{place}")
    given = PurePosixPath((given_id or stem).replace("\\", "/"))
    is_path = given.suffix == ".txt" or given.is_absolute() or "\\" in (given_id or "")
    given_folder = str(given.parent) if len(given.parts) > 1 else None
    if given_id and _bare(given.name) != _bare(stem):
        if not is_path:
            return Names(given_id)
        is_absolute = given.is_absolute() or ":" in given.parts[0]
        return Names(given.name if is_absolute else str(given), _endings(given), given_folder)

    # The file is named after its note, so its place in the folder tells notes of the same name apart.
    is_text_file = ".txt" in (given.suffix, Path(stem).suffix) or file.with_name(f"{stem}.txt").exists()
    name = _bare(stem) + (".txt" if is_text_file else "")
    own = (file.parent.relative_to(root) / name).as_posix() if root.is_dir() else name
    if given_id and not is_path:
        return Names(own if is_text_file else given_id, (own, given_id), str(file.parent))
    endings = {*_endings(given), *_endings(PurePosixPath(file.absolute().with_name(name).as_posix()))}
    longest_first = sorted(endings, key=lambda ending: (-ending.count("/"), ending))
    return Names(own, tuple(longest_first), given_folder or str(file.parent))


class NoteMatcher:
    def __init__(self, note_ids: Container[str], id_prefix: str) -> None:
        self._note_ids = note_ids
        self._id_prefix = id_prefix
        self._folder_of: dict[tuple[str, str], str] = {}

    def match(self, source: str, names: Names) -> tuple[str, list[str]]:
        """The id to load the document under, and the ids that were tried on the way to it."""
        tried = []
        for name in names.candidates or [names.own]:
            for spelling in name, _bare(name) if name.endswith(".txt") else f"{name}.txt":
                note_id = self._id_prefix + spelling
                if note_id not in self._note_ids:
                    tried.append(note_id)
                elif self._claim(source, note_id, names.folder):
                    return note_id, tried
        ids = [self._id_prefix + name for name in (names.own, *reversed(names.candidates))]
        return next((note_id for note_id in ids if self._claim(source, note_id, names.folder)), ids[0]), tried

    def _claim(self, source: str, note_id: str, folder: str | None) -> bool:
        """icu/1.txt.xml and ward/1.txt.xml cannot both be the output of 1.txt."""
        return folder is None or self._folder_of.setdefault((source, note_id), folder) == folder


def _bare(name: str) -> str:
    return name.removesuffix(".txt")


def _endings(path: PurePosixPath) -> tuple[str, ...]:
    """a/b/c.txt, b/c.txt and c.txt."""
    parts = str(path).split("/")
    return tuple("/".join(parts[first:]) for first in range(len(parts)))
