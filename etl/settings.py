"""Settings: defaults.toml, then etl.toml in the current folder, then overrides. Keys are dotted."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

from etl.errors import EtlError
from etl.paths import PACKAGE

Settings = dict[str, Any]

CATEGORIES = ("disease", "symptom", "drug")
FLAGS = ("negated", "uncertain", "hypothetical", "historical", "family")
FILTERS = (*FLAGS, "hospital_course")
DETECTORS = ("context", "baseline", "rules", "dt1", "dt2")

_CHOICES = {
    "cases.unit": ("encounter", "note", "patient"),
    "associations.selection": ("adjusted", "volume", "fdr"),
    "associations.split_by": ("", "note_type", "year", "month", "note_date", "load_id"),
    "nlp.replace": ("categories", "note", "nothing"),
    "abbreviations.detector": DETECTORS,
    "subject": CATEGORIES,
    "object": CATEGORIES,
}
_RANGES = {
    "memory_gb": (1, 1e6),
    "associations.max_q_value": (0, 1),
    "associations.min_excess_share": (0, 1),
    "abbreviations.min_confidence": (0, 1),
}
_RELATION_DEFAULTS = {"subject": "", "object": "", "enabled": True} | dict.fromkeys(FILTERS, True)
_RELATION_KEY = re.compile(r"relations\.([a-z][a-z0-9_]*)\.(\w+)")


def read_settings(overrides: Mapping[str, Any] | None = None) -> Settings:
    """Override values may be text, as `--set` gives them."""
    defaults = default_settings()
    site_file = Path("etl.toml")
    changes = (_read_toml(site_file) if site_file.exists() else {}) | dict(_flatten(overrides or {}))
    settings = defaults | {key: _checked(key, value, defaults) for key, value in changes.items()}
    relations(settings)
    return settings


def default_settings() -> Settings:
    return _read_toml(PACKAGE / "defaults.toml")


def relations(settings: Settings) -> dict[str, dict[str, Any]]:
    """The enabled relations by name, each with its categories and its own value of every filter."""
    inherited = {"enabled": True} | {name: settings[f"filter.{name}"] for name in FILTERS}
    declared: dict[str, dict[str, Any]] = {}
    for key, value in settings.items():
        if match := _RELATION_KEY.fullmatch(key):
            declared.setdefault(match[1], dict(inherited))[match[2]] = value
    for name, relation in declared.items():
        if not relation.keys() >= {"subject", "object"}:
            raise EtlError(f"Set both relations.{name}.subject and relations.{name}.object to a category.")
    enabled = {name: relation for name, relation in declared.items() if relation["enabled"]}
    if not enabled:
        raise EtlError("Every relation is disabled. Set relations.disease_symptom.enabled=true, or another.")
    return enabled


def thread_count(settings: Settings) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return settings["threads"] or cores or 1


def _read_toml(path: Path) -> Settings:
    try:
        return dict(_flatten(tomllib.loads(path.read_text(encoding="utf-8-sig"))))
    except ValueError as error:
        raise EtlError(f"{path} is not valid UTF-8 TOML: {error}. Correct it and try again.") from None


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _checked(key: str, value: Any, defaults: Settings) -> Any:
    relation = _RELATION_KEY.fullmatch(key)
    name, known = (relation[2], _RELATION_DEFAULTS) if relation else (key, defaults)
    if name not in known:
        near = difflib.get_close_matches(key, defaults, n=3, cutoff=0.5)
        hint = f"Did you mean {' or '.join(near)}?" if near else "`etl status --settings` lists them."
        raise EtlError(f"There is no setting {key}. {hint}")
    kind = type(known[name])
    try:
        value = _converted(value, kind)
    except (ValueError, KeyError, TypeError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number", list: "a list"}
        raise EtlError(f"The setting {key} must be {wanted[kind]}, not {value!r}.") from None
    if name in _CHOICES and value not in _CHOICES[name]:
        raise EtlError(f"The setting {key} must be one of: {', '.join(filter(None, _CHOICES[name]))}.")
    low, high = _RANGES.get(name, (0, 1e9))
    if kind in (int, float) and not low <= value <= high:
        raise EtlError(f"The setting {key} must be from {low:g} to {high:g}.")
    if key in ("notes.from", "notes.to") and value:
        try:
            return date.fromisoformat(value).isoformat()
        except ValueError:
            raise EtlError(f"The setting {key} must be a date such as 2004-12-31.") from None
    if key.endswith("_file") and value and not Path(value).is_file():
        raise EtlError(f"The setting {key} names {value}, which is not a file. Check the path.")
    return value


def _converted(value: Any, kind: type) -> Any:
    if kind is bool:
        return {"true": True, "false": False}[str(value).lower()]
    if kind is list:
        if isinstance(value, str):
            value = tomllib.loads(f"v = {value}")["v"] if value.startswith("[") else value.split(",")
        return [str(item).strip() for item in value if str(item).strip()]
    return kind(str(value))
