"""Between byte offsets in a batch, which the kernels use, and character offsets in a note, which tables use."""

import numpy as np

from etl.text.tokens import Text


class Offsets:
    def __init__(self, text: Text) -> None:
        self._note_bytes = text.offsets
        # A UTF-8 continuation byte is the only kind that starts no character.
        self._continuations = np.flatnonzero(text.data.view(np.int8) < -64)
        self._note_characters = self._characters(text.offsets)

    def in_notes(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For byte ranges: the note that each lies in, and its first and end character there."""
        notes = np.searchsorted(self._note_bytes, starts, side="right") - 1
        origins = self._note_characters[notes]
        return notes, self._characters(starts) - origins, self._characters(ends) - origins

    def in_batch(self, notes: np.ndarray, characters: np.ndarray) -> np.ndarray:
        """Byte offsets for character offsets, which are first brought inside their note."""
        positions = np.clip(
            self._note_characters[notes] + characters,
            self._note_characters[notes],
            self._note_characters[notes + 1],
        )
        characters_before = self._continuations - np.arange(len(self._continuations))
        return positions + np.searchsorted(characters_before, positions, side="right")

    def _characters(self, positions: np.ndarray) -> np.ndarray:
        return (positions - np.searchsorted(self._continuations, positions)).astype(np.int32)
