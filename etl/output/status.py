"""`etl status`: what is loaded, what is stale, and what built the tables."""

import json

from etl.build.fingerprints import is_up_to_date
from etl.database import FORMAT_VERSION, Database
from etl.output.page import Page, Table
from etl.settings import default_settings
from etl.spark.external import external_notes


def status(database: Database, *, all_settings: bool) -> Page:
    n_notes = database.value("SELECT count(*) FROM notes")
    megabytes = database.path.stat().st_size / 1e6
    page = Page([f"{database.path}: {n_notes:,} notes, {megabytes:,.0f} MB, format {FORMAT_VERSION}"])
    loads = "SELECT load_id, kind, n_rows, n_bad_rows, date_trunc('second', loaded_at) AS loaded_at, path FROM loads"
    page.add(Table(*database.query(f"{loads} ORDER BY load_id"), "Loads"))

    builds = database.rows("SELECT built_at, settings, versions FROM last_build")
    settings = json.loads(builds[0][1]) if builds else database.settings
    if builds:
        versions = ", ".join(f"{package} {version}" for package, version in json.loads(builds[0][2]).items())
        page.add(f"Built {builds[0][0]:%Y-%m-%d %H:%M} UTC with {versions}.\n{_staleness(database, settings)}")
    else:
        page.add("Not built yet: every derived table is stale. Run `etl build`.")

    if elsewhere := external_notes(database):
        page.add(str(elsewhere))

    defaults = default_settings()
    rows = [
        (key, json.dumps(value), "" if value == defaults.get(key) else "changed")
        for key, value in settings.items()
        if all_settings or value != defaults.get(key)
    ]
    page.add(Table(["setting", "value", ""], rows, "Settings") if rows else "Default settings; --settings lists them.")
    return page


def _staleness(database: Database, built_with: dict[str, object]) -> str:
    if is_up_to_date(database):
        return "Every table is up to date."
    from etl.build.plan import Plan

    elsewhere = external_notes(database)
    plan = Plan(database, elsewhere.fingerprint if elsewhere else "")
    stale = [name for name in plan.stale() if name in plan.models and plan.models[name].is_public]
    stale = [name for name in stale if not elsewhere or name not in elsewhere.public_tables]
    if not stale:
        return "Every table is up to date."
    changed = [key for key, value in database.settings.items() if built_with.get(key) != value]
    reason = f" Settings now differ from the build's: {', '.join(changed)}." if changed else ""
    return f"Stale: {', '.join(sorted(stale))}.{reason} Run {elsewhere.command if elsewhere else '`etl build`'}."
