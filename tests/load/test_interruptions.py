"""A load or a removal that is killed, or that fills the disk, loses nothing that was there."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

import etl
from etl.database import open_database
from etl.load.notes import load_notes
from etl.settings import read_settings

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

SCRIPT = """
import os, resource, signal, sys
from pathlib import Path
sys.path.insert(0, {root!r})
from etl.database import open_database
from etl.errors import EtlError
from etl.load import ledger, notes, remove
from etl.settings import read_settings

{mishap}
try:
    {action}
except EtlError as error:
    sys.exit(str(error))
"""
ACTIONS = {
    "load": "with open_database(Path('w.duckdb'), read_settings(), write=True) as db, db.transaction():"
    " notes.load_notes(db, Path('second.csv'))",
    "remove": "remove.remove_patients(Path('w.duckdb'), read_settings(), ['p0'])",
}
# Both mark the tables as changed last, when every row has been written.
KILL = "ledger.mark_changed = remove.mark_changed = lambda *_: os.kill(os.getpid(), signal.SIGKILL)"
FULL_DISK = "resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))"


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("mishap", [KILL, FULL_DISK], ids=["kill", "full disk"])
def test_nothing_is_lost(tmp_path, action, mishap):
    noise = random.Random(0)
    for name in ("first", "second"):
        rows = "".join(f"{name}{n},p{n},{noise.randbytes(100).hex()}\n" for n in range(40_000))
        Path(f"{name}.csv").write_text("id,patient_id,text\n" + rows)
    state = "SELECT count(*), bit_xor(hash(note_id, text)), (SELECT count(*) FROM loads) FROM notes"
    with open_database(Path("w.duckdb"), read_settings(), write=True) as database:
        load_notes(database, Path("first.csv"))
        before = database.rows(state)

    script = SCRIPT.format(root=str(Path(etl.__file__).parents[1]), mishap=mishap, action=ACTIONS[action])
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert ended.returncode == -9 if mishap == KILL else "is full" in ended.stderr, ended.stderr
    with open_database(Path("w.duckdb"), read_settings(), write=True) as database:
        assert database.rows(state) == before
        assert load_notes(database, Path("second.csv")).n_rows == 40_000
    assert [file.name for file in tmp_path.glob("w.duckdb*")] == ["w.duckdb"]
