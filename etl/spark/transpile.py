"""Turns the SQL that touches per-note data into Spark's dialect, or refuses to.

sqlglot translates some constructs into ones that run and mean something else. So a function must be listed
here before sql/notes or sql/counts can use it, and the syntax that is known to go wrong is refused.
"""

import sqlglot
from sqlglot import exp

from etl.build.models import Model
from etl.errors import EtlError
from etl.functions import FUNCTIONS

PER_NOTE_FOLDER = "notes"
_FOLDERS = (PER_NOTE_FOLDER, "counts")

# Before adding one, compare both engines on it, with NULL and non-ASCII arguments too.
_SAME_ON_BOTH = (
    *(exp.And, exp.Or, exp.Case, exp.If, exp.Cast, exp.Coalesce, exp.Nullif, exp.Exists, exp.Greatest, exp.Least),
    *(exp.Count, exp.CountIf, exp.Sum, exp.Avg, exp.Min, exp.Max, exp.LogicalOr, exp.LogicalAnd),
    *(exp.BitwiseOrAgg, exp.BitwiseAndAgg, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Lag, exp.Lead),
    *(exp.Abs, exp.Floor, exp.Ceil, exp.Round, exp.Sqrt, exp.Pow, exp.Ln, exp.Exp, exp.Year, exp.Month),
    *(exp.Lower, exp.Upper, exp.Trim, exp.Length, exp.Substring, exp.Replace, exp.Translate),
    *(exp.Contains, exp.StartsWith, exp.EndsWith, exp.Array, exp.ArrayAgg, exp.Struct, exp.Explode),
)


def runs_on_spark(model: Model) -> bool:
    """Every other model sees only counts and vocabulary."""
    return model.folder in _FOLDERS


def spark_sql(sql: str, name: str) -> str:
    query = sqlglot.parse_one(sql, dialect="duckdb")
    for step in query.find_all(exp.CTE):
        step.set("materialized", None)  # a hint to DuckDB alone
    try:
        for node in query.walk():
            if problem := _problem(node):
                raise sqlglot.UnsupportedError(f"{problem}: {node.sql(dialect='duckdb', comments=False)[:80]}")
        return query.sql(dialect="spark", comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE)
    except sqlglot.UnsupportedError as error:
        raise EtlError(f"{name} cannot run on Spark. {error}. Write it in plainer SQL or as a function.") from None


def spark_type(duckdb_type: str) -> str:
    return exp.DataType.build(duckdb_type, dialect="duckdb").sql(dialect="spark")


def _problem(node: exp.Expr) -> str | None:
    match node:
        case exp.Unnest():
            return "Spark numbers and joins an UNNEST in FROM differently"
        case exp.Anonymous() if node.name.lower() in FUNCTIONS:
            return None
        case exp.Func() if type(node) not in _SAME_ON_BOTH:
            return "This function is not listed in etl/spark/transpile.py as being the same on both engines"
        case exp.Bracket() | exp.SimilarTo() | exp.Glob() | exp.TableSample():
            return "Subscripts, patterns and samples differ on Spark"
        case exp.ArrayAgg() if node.find(exp.Order):
            return "Spark loses the order of an aggregate"
        case exp.Cast() if node.to.is_type(*exp.DataType.INTEGER_TYPES) and _has_fraction(node.this):
            return "Spark truncates where DuckDB rounds, so use floor or round first"
        case exp.DataType() if node.is_type("int128", "uint128", *exp.DataType.UNSIGNED_INTEGER_TYPES):
            return "Spark has no such integer"
        case exp.BitwiseLeftShift() if not node.this.unnest().is_type("bigint"):
            return "Spark shifts round in 32 bits, so cast to BIGINT first"
        case exp.Join() if node.method in ("ASOF", "POSITIONAL"):
            return "Spark has no such join"
        case exp.SetOperation() if node.args.get("by_name"):
            return "Spark's SQL unites by position only"
        case exp.Select() if isinstance(node.parent, exp.SetOperation) and _has_star_over_using(node):
            return "Spark moves the USING columns to the front of *, so name the columns"
    return None


def _has_fraction(value: exp.Expr) -> bool:
    nodes = value.walk(prune=lambda node: isinstance(node, exp.Floor | exp.Ceil | exp.Round))
    return any(
        isinstance(node, exp.Div | exp.Avg | exp.Sqrt | exp.Pow | exp.Ln | exp.Exp)
        or (node.is_number and not node.is_int)
        for node in nodes
    )


def _has_star_over_using(select: exp.Select) -> bool:
    has_star = any(isinstance(column, exp.Star) for column in select.expressions)
    return has_star and any(join.args.get("using") for join in select.args.get("joins") or [])
