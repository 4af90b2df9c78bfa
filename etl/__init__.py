"""Turns clinical notes into tables of abbreviations, symptoms, drugs and diseases.

>>> from etl import Warehouse
>>> warehouse = Warehouse("notes.duckdb")
>>> print(warehouse.run("notes.csv"))  # doctest: +SKIP
"""

from etl.api import Warehouse
from etl.errors import EtlError

__all__ = ["EtlError", "Warehouse"]
