"""`etl demo`: synthetic notes with planted associations, and how many of them the main job recovers."""

import json
import random
import tempfile
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import count, islice
from pathlib import Path

from etl.api import DEFAULT_PATH, Warehouse
from etl.database import Database
from etl.errors import EtlError
from etl.load.ledger import content_hash
from etl.model_files import Row, items, model_rows
from etl.output.lookup import find_concept
from etl.output.page import Page, Table
from etl.paths import MODELS

MARKER = "SYNTHETIC NOTE. Generated for a demonstration; it describes no real person."

_FILE_NAME = "synthetic_demo_notes.jsonl"
_N_NOTES = 3000
_ADMITTED_SHARE = 0.25
_SAME_DISEASE_SHARE = 0.5  # of a patient's later visits
_ODD_ONE_SHARE = 0.7  # of visits, which get a symptom or drug of any disease at all
_NUMBERS = {"days": (2, 6), "systolic": (105, 150), "diastolic": (60, 90), "pulse": (60, 99), "breaths": (12, 20)}


def generate_notes(n: int = _N_NOTES, seed: int = 0) -> list[Row]:
    """`n` notes with the columns of `notes`. The same seed gives the same notes."""
    writer = _Writer(seed)
    return list(islice((note for number in count(1) for note in writer.patient(f"DEMO-{number:05}")), n))


def run_demo(warehouse: Warehouse) -> Page:
    if warehouse.path.resolve() == DEFAULT_PATH.resolve():
        raise EtlError(f"{DEFAULT_PATH} is for real notes. Leave out --db, or give the demo a new path.")
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder, _FILE_NAME)
        notes.write_text("".join(json.dumps(note) + "\n" for note in generate_notes()), encoding="utf-8")
        _make_room(warehouse, content_hash(notes))
        *results, next_steps = warehouse.run(notes).parts
    with warehouse.open() as database:
        recovered = _recovered(database)
    heading = "SYNTHETIC DEMO. These notes are generated and their associations planted. None of it is evidence."
    return Page([heading, *results, recovered, next_steps, "For your own notes: etl run NOTES"])


def demo_loads(database: Database) -> list[int]:
    rows = database.rows("SELECT load_id, path FROM loads WHERE kind = 'notes'")
    return [load_id for load_id, path in rows if Path(path).name == _FILE_NAME]


def _make_room(warehouse: Warehouse, file_hash: str) -> None:
    """Refuses a warehouse with other data, and clears away the demo of a release that wrote other notes."""
    if not warehouse.path.exists():
        return
    with warehouse.open() as database:
        hashes = [loaded for (loaded,) in database.rows("SELECT file_hash FROM loads")]
        if len(hashes) > len(demo_loads(database)):
            raise EtlError(f"{warehouse.path} holds other data than the demo's. Give the demo a new path with --db.")
    if hashes and hashes != [file_hash]:
        warehouse.path.resolve().unlink()


def _recovered(database: Database) -> Table:
    planted = model_rows("demo/planted.tsv")
    names = {row[column] for row in planted for column in ("disease", "name")}
    ids = {name: (find_concept(database, name) or {}).get("counted_id") or name for name in names}
    direct = {(ids[row["disease"]], ids[row["name"]]) for row in planted}
    together = [(ids[row["disease"]], ids.get(row["companion"])) for row in model_rows("demo/diseases.tsv")]
    indirect = {
        (disease, other)
        for companions in together
        for disease, companion in (companions, companions[::-1])
        for cause, other in direct
        if disease and cause == companion
    } - direct
    selected = database.rows(
        "SELECT subject_id, object_id, link FROM associations "
        "WHERE is_selected AND relation IN ('disease_symptom', 'disease_drug')"
    )
    links = {(subject, other): link for subject, other, link in selected}
    rows = [
        (kind, len(pairs), len(pairs & links.keys()), sum(links.get(pair) == kind for pair in pairs))
        for kind, pairs in (("direct", direct), ("indirect", indirect))
    ]
    stray = ("not planted", None, len(links.keys() - direct - indirect), None)
    columns = ["", "planted", "selected", "with the right link"]
    return Table(columns, [*rows, stray], "Planted symptom and drug pairs recovered from the synthetic notes")


class _Writer:
    """Draws patients, their visits, and the words of each note."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.diseases = model_rows("demo/diseases.tsv")
        self.planted = model_rows("demo/planted.tsv")
        self.unrelated = {row["slot"]: items(row["names"]) for row in model_rows("demo/unrelated.tsv")}
        self.wordings = {row["name"]: items(row["wordings"]) for row in model_rows("demo/wordings.tsv")}
        self.layouts = {path.stem: path.read_text(encoding="utf-8") for path in MODELS.glob("demo/layouts/*.txt")}
        self.sentences: dict[str, list[str]] = {}
        for row in model_rows("demo/sentences.tsv"):
            self.sentences.setdefault(row["slot"], []).append(row["sentence"])

    def patient(self, patient_id: str) -> Iterator[Row]:
        person = {
            "age": str(self.random.randint(25, 88)),
            "sex": self.random.choice(["man", "woman"]),
            "past_disease": self._listed(self.random.sample(self.unrelated["past_disease"], 2)),
        }
        day = date(2020, 1, 1) + timedelta(self.random.randrange(1000))
        usual = self._disease()
        for visit in range(1, self.random.choice([1, 1, 1, 2, 2, 4]) + 1):
            facts = person | self._visit(usual if self._happens(_SAME_DISEASE_SHARE) else self._disease())
            stay = ["admission_note", "progress_note", "discharge_summary"]
            for number, layout in enumerate(stay if self._happens(_ADMITTED_SHARE) else ["clinic_note"], 1):
                yield {
                    "note_id": f"{patient_id}-{visit}-{number}",
                    "patient_id": patient_id,
                    "encounter_id": f"{patient_id}-{visit}",
                    "note_type": layout.replace("_", " ").capitalize(),
                    "note_date": day.isoformat(),
                    "text": self._text(layout, facts),
                }
                day += timedelta(self.random.randint(1, 3))
            day += timedelta(self.random.randint(20, 200))

    def _disease(self) -> Row:
        return self.random.choices(self.diseases, [float(row["weight"]) for row in self.diseases])[0]

    def _visit(self, disease: Row) -> Row:
        """What every note of one encounter agrees on."""
        diseases = [disease["disease"]]
        if disease["companion"] and self._happens(float(disease["companion_chance"])):
            diseases.append(disease["companion"])
        symptoms = self._brought(diseases, "symptom")
        absent_symptoms = self._others(self._planted_names("symptom"), symptoms)
        absent_diseases = self._others([row["disease"] for row in self.diseases], diseases)
        return {
            "diseases": self._listed(diseases),
            "symptoms": self._listed(symptoms),
            "drugs": self._listed(self._brought(diseases, "drug")),
            "ward_symptom": self.random.choice(self.unrelated["ward_symptom"]),
            "absent_symptom": absent_symptoms[0],
            "other_absent_symptom": absent_symptoms[1],
            "absent_disease": absent_diseases[0],
            "other_absent_disease": absent_diseases[1],
        }

    def _brought(self, diseases: Sequence[str], category: str) -> list[str]:
        """The planted symptoms or drugs that came up, and a few that have nothing to do with the disease."""
        names = [
            row["name"]
            for row in self.planted
            if row["disease"] in diseases and row["category"] == category and self._happens(float(row["chance"]))
        ]
        strays = self.random.sample(self.unrelated[f"stray_{category}"], self.random.randint(1, 2))
        if self._happens(_ODD_ONE_SHARE):
            strays.append(self.random.choice(self._planted_names(category)))
        return list(dict.fromkeys(names + strays))

    def _planted_names(self, category: str) -> list[str]:
        return [row["name"] for row in self.planted if row["category"] == category]

    def _others(self, names: Sequence[str], present: Sequence[str]) -> list[str]:
        return [self._worded(name) for name in self.random.sample(sorted(set(names) - set(present)), 2)]

    def _text(self, layout: str, facts: Row) -> str:
        facts = facts | {slot: str(self.random.randint(*limits)) for slot, limits in _NUMBERS.items()}
        for slot, choices in self.sentences.items():
            sentence = self.random.choice(choices).format_map(facts)
            facts[slot] = sentence[0].upper() + sentence[1:]
        return f"{MARKER}\n\n{self.layouts[layout].format_map(facts)}"

    def _listed(self, names: Sequence[str]) -> str:
        *others, last = map(self._worded, names)
        return f"{', '.join(others)} and {last}" if others else last

    def _worded(self, name: str) -> str:
        return self.random.choice(self.wordings.get(name, [name]))

    def _happens(self, chance: float) -> bool:
        return self.random.random() < chance
