"""medspaCy's notes per second in its fastest set-up. Runs in medspaCy's own environment; `speed.py` calls it.

The time leaves out start-up and writing: only extraction is counted, with one process per core.
"""

import csv
import itertools
import json
import multiprocessing
import sys
import time


def extract(terms, texts, ready, seconds):
    import medspacy
    from loguru import logger
    from medspacy.ner import TargetRule

    logger.remove()
    nlp = medspacy.load(medspacy_enable=["medspacy_target_matcher", "medspacy_context", "medspacy_sectionizer"])
    nlp.add_pipe("sentencizer", first=True)
    nlp.get_pipe("medspacy_target_matcher").add([TargetRule(term, category) for term, category in terms])
    list(nlp.pipe(texts[:20]))
    ready.wait()
    started = time.perf_counter()
    n_mentions = sum(len(doc.ents) for doc in nlp.pipe(texts))
    seconds.put((time.perf_counter() - started, n_mentions))


def main(notes_path, terms_path, n_notes, n_processes):
    csv.field_size_limit(1 << 30)
    with open(notes_path, encoding="utf-8", newline="") as file:  # noqa: PTH123
        texts = [row["text"] for row in itertools.islice(csv.DictReader(file), n_notes)]
    with open(terms_path, encoding="utf-8") as file:  # noqa: PTH123
        terms = json.load(file)
    ready, seconds = multiprocessing.Barrier(n_processes), multiprocessing.Queue()
    for part in range(n_processes):
        multiprocessing.Process(target=extract, args=(terms, texts[part::n_processes], ready, seconds)).start()
    results = [seconds.get() for _ in range(n_processes)]
    assert all(n_mentions for _, n_mentions in results)
    print(len(texts) / max(elapsed for elapsed, _ in results))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
