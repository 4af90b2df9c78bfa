"""Seeded random notes. Set NUMBA_BOUNDSCHECK=1, with an empty NUMBA_CACHE_DIR, to check the kernels' indexes too."""

import random

import pyarrow as pa

FINDINGS = ["fever", "chest pain", "Ménière's disease", "HEADACHE"]
NOISE = ["\r\n", "\n", "\r", "\t", "\x00", "\x13", "\x7f", "\x85", "µ", "°", "é", "e\u0301", "—", "漢", "😀", "\ufeff"]
PIECES = [
    *NOISE,
    *FINDINGS,
    *".,:;?!()[]/-*#+'’",
    *"no denies if or and of in the is not also mother pain chest tender SOB n/v NAD 1 2. 2009 PMH PLAN A".split(),  # noqa: SIM905
    *("history of", "PAST MEDICAL HISTORY", "ALLERGIES:", "was ruled out", "b.i.d.", "return if:", "(FP)"),
]


def awkward_notes():
    choices = random.Random(5)
    notes = [
        "".join(choices.choice(PIECES) + choices.choice(["", " ", " "]) for _ in range(choices.randrange(14)))
        for _ in range(4000)
    ]
    return ["", *PIECES, *notes]


def test_findings_keep_their_offsets_among_any_characters(read_notes):
    choices = random.Random(1)
    texts, planted = [], []
    for note in range(300):
        text = ""
        for finding in choices.choices(FINDINGS, k=4):
            text += "".join(choices.choices(NOISE, k=choices.randrange(5))) + " "
            planted.append((note, len(text), len(text) + len(finding)))
            text += finding + ". "
        texts.append(text)
    found = read_notes(texts).mentions.to_pylist()
    assert [
        (row["note_key"], row["start_char"], row["end_char"]) for row in found if row["concept_key"] is not None
    ] == planted


def test_every_span_of_an_awkward_note_is_its_own_text(read_notes):
    texts = awkward_notes()
    reading = read_notes(texts)
    rows = reading.mentions.to_pylist() + reading.abbreviations.to_pylist()
    assert len(rows) > 1000
    for row in rows:
        assert texts[row["note_key"]][row["start_char"] : row["end_char"]] == row["text"]
    for row in reading.sections.to_pylist():
        assert 0 <= row["start_char"] < row["end_char"] <= len(texts[row["note_key"]])


def test_a_note_reads_the_same_alone_as_in_a_batch(read_notes):
    texts = awkward_notes()[:400]
    together = read_notes(texts)
    alone = [read_notes([text]) for text in texts]
    for table, parts in zip(together, zip(*alone, strict=True), strict=True):
        assert (
            table.drop_columns("note_key").to_pylist() == pa.concat_tables(parts).drop_columns("note_key").to_pylist()
        )


def test_any_given_span_can_be_judged(default_site):
    site, _ = default_site
    choices, texts = random.Random(2), awkward_notes()
    spans = [[sorted(choices.choices(range(len(text) + 1), k=2)) for _ in range(3)] for text in texts]
    given = pa.array([[{"start_char": start, "end_char": end} for start, end in note] for note in spans])
    judged = site.judge_spans(pa.array(texts), given).to_pylist()
    assert [[row["text"] or "" for row in note] for note in judged] == [
        [text[start:end] for start, end in note] for text, note in zip(texts, spans, strict=True)
    ]
