"""Where the SQL, models and DDL are: inside the package once installed, beside it in a checkout."""

from importlib.util import find_spec
from pathlib import Path

PACKAGE = Path(__file__).parent
_ROOT = PACKAGE if (PACKAGE / "sql").is_dir() else PACKAGE.parent

SQL = _ROOT / "sql"
MODELS = _ROOT / "models"
SCHEMA = _ROOT / "warehouse" / "schema.sql"


def dependency_file(package: str, name: str) -> Path:
    """A data file of an installed package, found without the cost of importing it."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(package)
    return Path(spec.origin).parent / name
