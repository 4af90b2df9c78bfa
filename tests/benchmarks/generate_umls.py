"""Writes a made-up UMLS release in the real layout: python -m tests.benchmarks.generate_umls FOLDER [N_ROWS]

No row is UMLS content, and the CUIs mean nothing.
"""

# ruff: noqa: SIM905

import random
import sys
from contextlib import ExitStack
from pathlib import Path

FULL_SIZE = 17_000_000

ROOTS = (
    "aden angi arteri arthr blephar bronch cardi cephal cerebr cervic cheil cholangi chondr col cost crani cyst "
    "dacry dermat duoden encephal enter esophag fibr gastr gingiv gloss hemat hepat hyster ile irid kerat laryng "
    "leuk lip lymph mast mening my myel nephr neur odont oophor ophthalm orchi oste ot pancreat pharyng phleb "
    "pleur pneumon proct pyel radicul retin rhin salping scler splen spondyl stomat thorac thromb thyr trache ureter"
).split()
ENDINGS = {
    "T047": "itis osis opathy iasis omalacia ostenosis oplasia".split(),
    "T191": "oma osarcoma oblastoma ocarcinoma".split(),
    "T184": "algia odynia orrhea ospasm oplegia".split(),
    "T033": "omegaly openia ectasia optosis".split(),
    "T121": "olol opril astatin omycin azole umab inib afloxacin".split(),
    "T061": "ectomy otomy oplasty oscopy ography opexy".split(),
    "T116": "ase in ogen okinase oglobulin".split(),
    "T007": "obacter ococcus omonas ella".split(),
}
# About a ninth of the concepts are diseases, symptoms or drugs, which gives a million such English terms.
TYPE_WEIGHTS = [4, 1, 1, 2, 3, 25, 34, 30]
MODIFIERS = (
    "acute chronic congenital familial juvenile recurrent primary secondary diffuse focal bilateral left right "
    "benign malignant idiopathic atypical progressive severe mild anterior posterior distal proximal"
).split()
SITES = "chest abdomen hand foot kidney liver lung skin spine pelvis scalp knee shoulder colon eyelid neck".split()
EPONYMS = ["Sjögren", "Ménière", "Behçet", "Álvarez", "Waldenström", "Guillain-Barré"]
LANGUAGES = ["ENG"] * 12 + ["SPA", "SPA", "FRE", "GER", "POR", "DUT", "JPN", "RUS"]
FOREIGN_WORDS = {"JPN": "症候群", "RUS": "синдром", "FRE": "aiguë", "SPA": "crónica"}
SOURCES = ["MSH", "SNOMEDCT_US", "NCI", "MEDCIN", "LNC", "RXNORM", "MDR", "NCBI"]


def generate(folder, n_rows=FULL_SIZE, seed=0):
    """MRCONSO has `n_rows`. MRREL is kept far smaller than a real one."""
    rng = random.Random(seed)
    folder.mkdir(parents=True, exist_ok=True)
    counts = dict.fromkeys(("MRCONSO", "MRSTY", "MRREL"), 0)
    with ExitStack() as stack:
        files = {
            name: stack.enter_context((folder / f"{name}.RRF").open("w", encoding="utf-8", newline=""))
            for name in counts
        }
        number = 0
        while counts["MRCONSO"] < n_rows:
            number += 1
            [tui] = rng.choices(list(ENDINGS), TYPE_WEIGHTS)
            atoms = range(counts["MRCONSO"], min(n_rows, counts["MRCONSO"] + rng.randint(1, 9)))
            rows = {
                "MRCONSO": list(string_rows(rng, number, tui, atoms)),
                "MRSTY": [f"{cui(number)}|{tui}|B2.2.1.2.1|Made-up Type|AT{number:08}|256|\n"],
                "MRREL": list(relation_rows(rng, number)),
            }
            for name, lines in rows.items():
                files[name].writelines(lines)
                counts[name] += len(lines)
    listing = (
        f"{name}.RRF|Made up||{n_columns}|{counts[name]}|{(folder / f'{name}.RRF').stat().st_size}|\n"
        for name, n_columns in zip(counts, (18, 6, 16), strict=True)
    )
    (folder / "MRFILES.RRF").write_text("".join(listing), encoding="utf-8")


def cui(number):
    return f"C{number + 6_000_000:07}"


def string_rows(rng, number, tui, atoms):
    word = f"{rng.choice(ROOTS)}o{rng.choice(ROOTS)}{rng.choice(ENDINGS[tui])}"
    modifier, site, source = rng.choice(MODIFIERS), rng.choice(SITES), rng.choice(SOURCES)
    if rng.random() < 0.02:
        modifier = rng.choice(EPONYMS)
    wordings = [
        f"{modifier.capitalize()} {word} of {site}",
        f"{modifier} {site} {word}",
        f"{site} {word} {modifier} type",
        f"{word} of the {site}, {modifier}",
        f"{modifier} {word} in {site}",
        f"{modifier[0]}{word[:2]}{site[0]}".upper() if number % 20 == 0 else f"{site} {modifier} {word}",
        f"{modifier} {word} of {site} (disorder)",
        f"{modifier} {word} involving {site}",
        f'"{modifier} {word}' if number % 50 == 0 else f'{word} over 5" of {site}',
    ]
    for place, (atom, string) in enumerate(zip(atoms, wordings, strict=False)):
        language = rng.choice(LANGUAGES) if place and rng.random() < 0.98 else "ENG"
        if language in FOREIGN_WORDS:
            string += f" {FOREIGN_WORDS[language]}"
        status, kind = ("S", "SY") if place else ("P", "PT")
        suppress = rng.choice("OEY") if place and rng.random() < 0.1 else "N"
        yield (
            f"{cui(number)}|{language}|{status}|L{atom:08}|PF|S{atom:08}|Y|A{atom:08}||{number}||{source}|{kind}|"
            f"{number}|{string}|0|{suppress}|256|\n"
        )


def relation_rows(rng, number):
    if number > 1 and rng.random() < 0.5:
        other = rng.randint(max(1, number // 20), max(1, number // 10))
        forward, back = rng.choice([("PAR", "CHD"), ("RO", "RO")])
        for first, relation, second in (number, forward, other), (other, back, number):
            ends = f"{cui(first)}|A{first:08}|AUI|{relation}|{cui(second)}|A{second:08}|AUI"
            yield f"{ends}||R{number:08}||MSH|MSH|||N||\n"


if __name__ == "__main__":
    generate(Path(sys.argv[1]), *map(int, sys.argv[2:]))
