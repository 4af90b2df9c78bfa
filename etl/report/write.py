"""Puts the templates and the content together in one file."""

import base64
import hashlib
from pathlib import Path

import jinja2

from etl.database import Database
from etl.demo import demo_loads
from etl.errors import EtlError
from etl.output.export import replacing, warn_of_unbuilt_loads
from etl.output.summary import corpus_figures, filter_funnel
from etl.progress import log
from etl.report.content import DISEASES_WITH_EXAMPLES, PAIRS_WITH_EXAMPLES, report_content

_TEMPLATES = Path(__file__).parent / "templates"
_SCRIPTS = ("elements.js", "charts.js", "report.js")


def write_report(database: Database, out: Path, *, min_cell: int, examples: bool) -> Path:
    if examples and min_cell:
        raise EtlError("--examples quotes single patients' notes, which --min-cell cannot protect. Leave one out.")
    if out.is_dir() or out.resolve() == database.path.resolve():
        raise EtlError(f"{out} is a folder or the warehouse itself. Give --out a file name, such as report.html.")
    warn_of_unbuilt_loads(database)
    html = _rendered(database, min_cell, examples)
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as file:
        file.write(html.encode())
    if examples:
        log.warning("%s quotes notes, so it is patient data. Keep it where the notes may be kept.", out)
    return out


def _rendered(database: Database, min_cell: int, examples: bool) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"thousands": "{:,}".format, "csp_hash": _csp_hash}
    return environment.get_template("report.html").render(
        style=(_TEMPLATES / "report.css").read_text(encoding="utf-8"),
        script="\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in _SCRIPTS),
        content=report_content(database, min_cell=min_cell, examples=examples),
        corpus=corpus_figures(database),
        funnel=filter_funnel(database),
        built_at=database.value("SELECT built_at FROM last_build"),
        is_synthetic=bool(demo_loads(database)),
        min_cell=min_cell,
        examples=examples,
        diseases_with_examples=DISEASES_WITH_EXAMPLES,
        pairs_with_examples=PAIRS_WITH_EXAMPLES,
    )


def _csp_hash(source: str) -> str:
    """The page's policy lets only this style and this script run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
