"""Needs neither Java nor PySpark."""

import pytest
import sqlglot
from sqlglot import exp

from etl.build.models import READ_TABLES, render_models
from etl.errors import EtlError
from etl.functions import FUNCTIONS
from etl.settings import read_settings
from etl.spark.transpile import PER_NOTE_FOLDER, runs_on_spark, spark_sql, spark_type

AWKWARD_TYPE = 'o\'brien \\n "note" \\'


@pytest.mark.parametrize(
    ("has_nlp", "settings"),
    [
        (False, {}),
        (True, {"cases.unit": "note", "associations.split_by": "year", "nlp.replace": "note"}),
        (True, {"cases.unit": "patient", "associations.split_by": "month", "nlp.replace": "nothing"}),
        (True, {"associations.split_by": "note_type", "relations.drug_symptom.enabled": True}),
        (False, {"associations.split_by": "note_date", "notes.from": "2020-01-01", "notes.to": "2021-01-01"}),
    ],
)
def test_all_that_reads_per_note_data_runs_on_spark_and_translates(has_nlp, settings):
    models = render_models(read_settings(settings), has_nlp=has_nlp)
    per_note = {"notes", *READ_TABLES, *(name for name, model in models.items() if model.folder == PER_NOTE_FOLDER)}
    for name, model in models.items():
        if runs_on_spark(model):
            query = sqlglot.parse_one(spark_sql(model.sql, name), dialect="spark")
            assert model.inputs <= {table.name for table in query.find_all(exp.Table)}
        else:
            assert not model.inputs & per_note, f"{name} reads per-note data, so it belongs in sql/counts"


def test_quotes_and_backslashes_in_a_setting_stay_text():
    models = render_models(read_settings({"notes.types": [AWKWARD_TYPE]}), has_nlp=False)
    translated = " ".join(spark_sql(model.sql, name) for name, model in models.items() if runs_on_spark(model))
    assert r"""'o\'brien \\n "note" \\'""" in translated


def test_the_types_of_every_function_translate():
    assert spark_type("STRUCT(a INTEGER, b VARCHAR)[]") == "ARRAY<STRUCT<a: INT, b: STRING>>"
    assert all(spark_type(kind) for function in FUNCTIONS.values() for kind in (*function.takes, function.gives))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t, unnest(t.words) WITH ORDINALITY AS u(word, place)",
        "SELECT regexp_replace(text, 'a', 'b') FROM t",
        r"SELECT regexp_matches(text, '\w') FROM t",
        "SELECT lgamma(n) FROM t",
        "SELECT hash(text) FROM t",
        "SELECT words[-1] FROM t",
        "SELECT array_agg(word ORDER BY place) FROM t",
        "SELECT CAST(a / b AS INTEGER) FROM t",
        "SELECT CAST(a AS UBIGINT) FROM t",
        "SELECT CAST(a AS HUGEINT) FROM t",
        "SELECT 1 << n FROM t",
        "SELECT * FROM t ASOF JOIN u ON t.day >= u.day",
        "SELECT a, b FROM t UNION ALL BY NAME SELECT b, a FROM u",
        "SELECT * FROM t JOIN u USING (b) UNION ALL SELECT a, b FROM v",
    ],
)
def test_constructs_that_translate_wrongly_are_refused(query):
    with pytest.raises(EtlError, match="example cannot run on Spark"):
        spark_sql(query, "example")


def test_their_safe_forms_pass():
    query = "WITH u AS MATERIALIZED (FROM t) SELECT CAST(floor(a / b) AS INTEGER), CAST(1 AS BIGINT) << n FROM u"
    assert spark_sql(query, "example").startswith("WITH u AS (SELECT * FROM t) SELECT CAST(FLOOR(a / b) AS INT)")
