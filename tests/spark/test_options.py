import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from etl import Warehouse
from etl.errors import EtlError
from etl.paths import PACKAGE


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ((), {"engine": "flink"}, "Choose duckdb or spark"),
        ((), {"notes": "site.notes"}, "Add --engine spark"),
        ((), {"master": "local[1]"}, "Add --engine spark"),
        ((), {"engine": "spark", "master": "local[1]", "spark": object()}, "one or the other"),
        (("concepts",), {"engine": "spark", "notes": "site.notes"}, "Leave out the tables"),
    ],
)
def test_options_that_do_not_go_together_are_refused(tables, options, message):
    with pytest.raises(EtlError, match=message):
        Warehouse().build(*tables, **options)


def test_without_pyspark_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(EtlError, match=r"clinical-etl\[spark\].*Java 17"):
        Warehouse().build(engine="spark")


@pytest.mark.skipif(not find_spec("pyspark"), reason="PySpark is not installed")
def test_without_java_it_says_what_to_install(tmp_path):
    result = subprocess.run(
        [sys.executable, "-m", "etl", "build", "--engine", "spark", "--notes", "site.notes"],
        env=os.environ | {"JAVA_HOME": str(tmp_path / "no-java"), "PYTHONPATH": str(PACKAGE.parent)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "Java 17" in result.stderr and "Traceback" not in result.stderr
    assert not list((tmp_path / "warehouse").iterdir())
