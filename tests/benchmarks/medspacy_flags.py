"""Runs under medspaCy's own interpreter. Reads [text, spans] pairs as JSON, and writes each span's flags."""

import json
import sys

import medspacy
from loguru import logger
from spacy.util import filter_spans

ATTRIBUTES = ("negated", "uncertain", "hypothetical", "historical", "family")


def main():
    logger.remove()  # its sentence splitter logs every token
    nlp = medspacy.load(medspacy_enable=["medspacy_tokenizer", "medspacy_pyrush"])
    # Its default rules. Sections set flags too, as ours do.
    steps = [nlp.add_pipe("medspacy_context"), nlp.add_pipe("medspacy_sectionizer")]
    answers = []
    for text, spans in json.load(sys.stdin):
        flags = {}
        for layer in without_overlaps(spans):
            with nlp.select_pipes(disable=["medspacy_context", "medspacy_sectionizer"]):
                doc = nlp(text)
            entities = {span: doc.char_span(*span, "PROBLEM", alignment_mode="expand") for span in layer}
            doc.ents = filter_spans([entity for entity in entities.values() if entity])
            for step in steps:
                step(doc)
            for span, entity in entities.items():
                same = [other for other in doc.ents if entity and other.start <= entity.start < other.end]
                flags[span] = {name: any(getattr(other._, f"is_{name}") for other in same) for name in ATTRIBUTES}
        answers.append([flags[tuple(span)] for span in spans])
    json.dump(answers, sys.stdout)


def without_overlaps(spans):
    """spaCy's entities cannot overlap, so overlapping spans are judged in separate passes."""
    layers = []
    for span in sorted(set(map(tuple, spans))):
        layer = next((layer for layer in layers if layer[-1][1] <= span[0]), None)
        if layer is None:
            layers.append([span])
        else:
            layer.append(span)
    return layers


if __name__ == "__main__":
    main()
