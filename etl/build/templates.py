"""The Jinja environment of sql/."""

from typing import Any

import jinja2

from etl import functions
from etl.database import literal
from etl.paths import SQL
from etl.settings import CATEGORIES, FILTERS, FLAGS, Settings, relations


def environment_for(settings: Settings, *, has_nlp: bool) -> jinja2.Environment:
    """`has_nlp` lets the per-note views skip joins that no row would need."""
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(SQL), undefined=jinja2.StrictUndefined)
    environment.filters["literal"] = literal
    environment.globals.update(
        settings=settings,
        relations=relations(settings),
        default_filter={name: settings[f"filter.{name}"] for name in FILTERS},
        has_nlp=has_nlp,
        categories=CATEGORIES,
        filters=FILTERS,
        flags=FLAGS,
        pattern_words=functions.PATTERN_WORDS,
        pattern_bits=functions.PATTERN_BITS,
    )
    environment.globals["macros"] = environment.get_template("macros.jinja").module
    return environment


def macros(settings: Settings) -> Any:
    return environment_for(settings, has_nlp=False).globals["macros"]
