import contextlib
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from scipy.stats import binomtest

from etl import Warehouse
from etl.demo import MARKER, generate_notes
from etl.errors import EtlError

MARKUP = '</script><!--<img src=x onerror="document.body.remove()"> & {{ 1 }}'
CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync "
    "--disable-component-update --allow-file-access-from-files --enable-logging=stderr "
    "--virtual-time-budget=10000 --user-data-dir=profile --dump-dom"
)
LOOK = ("look", "body")


def write_lines(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    """The demo's notes, 120 diseases of five patients each, and one whose names are markup."""
    terms = [("morbusx", MARKUP, "disease"), ("signumx", f"sign {MARKUP[::-1]}", "symptom")]
    texts = ["Has morbusx and signumx. Lives at Quiet Zebra Junction (QZJ)."] * 30
    for n in range(120):
        terms += [(f"morbus{n}x", f"rare illness {n}", "disease"), (f"signum{n}x", f"rare sign {n}", "symptom")]
        texts += [f"Has morbus{n}x and signum{n}x."] * 5
    texts += ["Has pneumonia and hiccups. Had an ERCP."] * 3
    notes = generate_notes(1500, seed=1)
    notes += [dict.fromkeys(notes[0]) | {"note_id": f"n{n}", "text": f"Visit {n}. {t}"} for n, t in enumerate(texts)]
    rows = [{"term": term, "concept_id": name, "name": name, "category": kind} for term, name, kind in terms]
    folder = tmp_path_factory.mktemp("report")
    with contextlib.chdir(folder):
        built = Warehouse(folder / "test.duckdb")
        built.load("terms", write_lines("terms.jsonl", rows))
        built.run(write_lines("notes.jsonl", notes))
    return built


def chromium(url):
    """The page's DOM once its scripts have run. Fails on a script error or a breach of the CSP."""
    program = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    flags = CHROMIUM_FLAGS.split()
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    result = subprocess.run([program, *flags, url], capture_output=True, encoding="utf-8", check=True, timeout=120)
    assert [line for line in result.stderr.splitlines() if ":CONSOLE" in line] == []
    return result.stdout


def drive(*steps):
    """What report.html shows after each step."""
    driver = Path(shutil.copy(Path(__file__).with_name("driver.html"), ".")).resolve()
    dom = chromium(f"{driver.as_uri()}#{quote(json.dumps(steps))}")
    return json.loads(html.unescape(re.search(r'<pre id="seen">(.*?)</pre>', dom, re.S)[1]))


def test_report_is_self_contained_and_holds_no_patient_data(warehouse):
    page = warehouse.report().read_text(encoding="utf-8")
    assert "default-src 'none'" in page
    assert re.findall(r"https?://[^\"]*", page) == ["http://www.w3.org/2000/svg"]
    assert page.count("</script>") == 2
    assert warehouse.sql("FROM abbreviations WHERE abbreviation = 'QZJ' AND NOT is_backed").rows
    for private in ("DEMO-", MARKER, "presents with", "QZJ", "Zebra Junction", str(warehouse.path.parent)):
        assert private.lower() not in page.lower()


def test_min_cell_leaves_no_trace_of_rare_rows(warehouse):
    whole = warehouse.report().read_text(encoding="utf-8")
    shared = warehouse.report(min_cell=6).read_text(encoding="utf-8")
    for rare in ("rare illness", "rare sign", "hiccup", "ERCP"):
        assert rare in whole
        assert rare not in shared
    assert "pneumonia" in shared
    assert "rare illness" in warehouse.report(min_cell=5).read_text(encoding="utf-8")


def test_min_cell_hides_a_rare_explaining_disease(warehouse):
    changed = Warehouse(shutil.copy(warehouse.path, "changed.duckdb"))
    with changed.open(write=True) as database:
        database.execute("UPDATE ranked_pairs SET explained_by = 'rare illness 7' WHERE link = 'indirect'")
    assert "rare illness" not in changed.report(min_cell=6).read_text(encoding="utf-8")


def test_examples_are_marked_as_patient_data(warehouse):
    page = warehouse.report(examples=True).read_text(encoding="utf-8")
    assert "<strong>Patient data.</strong>" in page
    assert re.search(r"DEMO-[\d-]+: [^\"]*\[wheezing\]", page)
    with pytest.raises(EtlError, match="Leave one out"):
        warehouse.report("shared.html", examples=True, min_cell=11)
    assert not Path("shared.html").exists()


def test_report_never_replaces_the_warehouse_or_a_folder(warehouse):
    for out in (warehouse.path, "."):
        with pytest.raises(EtlError, match="file name"):
            warehouse.report(out)


def test_search_and_selection_in_a_browser(warehouse):
    warehouse.report()
    start, more, by_form, by_symptom, _, second, clicked, nothing, _, forms, corpus = seen = drive(
        LOOK,
        ("click", "#disease-more"),
        ("type", "#disease-search", "CHF"),
        ("type", "#disease-search", "chest pain"),
        ("key", "#disease-search", "ArrowDown"),
        ("key", "#disease-list a", "ArrowDown"),
        ("click", "#disease-list a"),
        ("type", "#disease-search", "no such thing"),
        ("click", "[data-view=abbreviations]"),
        ("type", "#abbreviation-search", "shortness of"),
        ("click", "[data-view=corpus]"),
    )
    assert (len(start["listed"]), len(more["listed"])) == (100, 137)
    assert by_form["heading"] == ["heart failure"]
    assert by_symptom["listed"] == ["diabetes mellitus", "coronary artery disease"]
    assert second["heading"] == ["coronary artery disease"]
    assert any(row.startswith("chest pain indirect, through coronary artery disease") for row in clicked["pairs"])
    assert clicked["heading"] == ["diabetes mellitus"]
    assert "No disease matches" in nothing["text"]
    assert "SOB" in forms["abbreviations"] and "BP" not in forms["abbreviations"]
    assert "Negated" in corpus["text"] and "2,133" in corpus["text"]
    assert all(step["is_styled"] and not step["overflows"] for step in seen)

    pairs = "FROM associations WHERE relation = 'disease_symptom' AND subject = 'diabetes mellitus' AND rank > 0"
    plotted = warehouse.sql(f"SELECT object {pairs} ORDER BY epsilon, object_id")
    assert [point.partition(":")[0] for point in clicked["points"]] == [row["object"] for row in plotted]


def test_markup_in_names_stays_text_in_a_browser(warehouse):
    warehouse.report(examples=True)
    _, seen = drive(("type", "#disease-search", "</script>"), ("click", "#disease-list a"))
    assert seen["listed"] == seen["heading"] == [MARKUP]
    assert seen["pairs"][0].startswith(f"sign {MARKUP[::-1]} direct")
    assert "Examples (patient data)" in seen["text"]
    assert seen["n_images"] == 0
    low, high = binomtest(30, 30).proportion_ci(method="wilson")
    assert seen["bars"] == [f"95% interval {low:.0%} to {high:.0%}; 0% of other cases"]


def test_a_link_opens_its_disease_in_a_browser(warehouse):
    dom = chromium(f"{warehouse.report().resolve().as_uri()}#q=rare&disease=rare+illness+99")
    assert "<h2>rare illness 99</h2>" in dom


@pytest.mark.parametrize("texts", [[""], ["Pneumonia with cough."]])
def test_empty_and_tiny_warehouses_in_a_browser(texts):
    tiny = Warehouse("tiny.duckdb")
    tiny.run(write_lines("notes.jsonl", [{"text": text} for text in texts]))
    tiny.report(min_cell=11)
    tiny.report(examples=True)
    diseases, forms = drive(LOOK, ("click", "[data-view=abbreviations]"))
    assert "No disease has a pair to show" in diseases["text"]
    assert "0 abbreviations" in forms["text"]
