"""Works out which derived tables are out of date."""

import difflib
from collections.abc import Sequence

from etl.build import fingerprints
from etl.build.models import READ_TABLES, dependencies, render_models, upstream
from etl.database import Database
from etl.errors import EtlError


class Plan:
    """A table's fingerprint covers its rendered SQL and its inputs' fingerprints, so any change flows down."""

    def __init__(self, database: Database, engine_fingerprint: str = "") -> None:
        """`engine_fingerprint` stands for notes that are kept outside the warehouse."""
        settings = database.settings
        self.models = render_models(settings, has_nlp=bool(database.rows("FROM loaded_documents LIMIT 1")))
        self.graph = dependencies(self.models)
        self._published = dict(database.rows("SELECT table_name, fingerprint FROM built WHERE NOT is_staged"))

        product, text_settings = fingerprints.of_product(), fingerprints.of_text_settings(settings)
        sources = fingerprints.revisions(database)
        sources["notes"] = sources.get("notes", "") + engine_fingerprint
        sources["site_rollups"] = fingerprints.of_site_file(settings, "vocabulary.rollups_file")
        self.fingerprints: dict[str, str] = {}
        for name, inputs in self.graph.items():
            own: object = sources.get(name)
            if name in READ_TABLES:
                own = text_settings
            elif model := self.models.get(name):
                own = model.description, model.is_view, model.sql, model.needs_site and text_settings
            self.fingerprints[name] = fingerprints.fingerprint(
                product, own, [self.fingerprints[source] for source in inputs]
            )

    def stale(self, targets: Sequence[str] = ()) -> list[str]:
        """In build order. With targets, only those, what they need, and the views that would otherwise mislead."""
        for name in targets:
            if name not in self.models:
                public = sorted(name for name, model in self.models.items() if model.is_public)
                choices = difflib.get_close_matches(name, public) or public
                raise EtlError(f"There is no derived table {name}. Choose from: {', '.join(choices)}.")
        stale = [
            name
            for name in self.graph
            if (name in self.models or name in READ_TABLES) and self._published.get(name) != self.fingerprints[name]
        ]
        wanted = set(targets or stale)
        while True:
            needed = upstream(self.graph, wanted).intersection(stale)
            if needed.intersection(READ_TABLES):
                needed.update(READ_TABLES)
            # A stored view must never join a new table to an old one: their keys may differ.
            affected = {
                name
                for name in stale
                if name in self._published
                and name in self.models
                and self.models[name].is_view
                and needed.intersection(self.graph[name])
            }
            if affected <= wanted:
                return [name for name in stale if name in needed]
            wanted |= affected
