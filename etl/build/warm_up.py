"""Does a build's fixed work, such as imports and parsing, on a spare core while notes load."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from etl.settings import Settings, thread_count

# The loader asks for the GIL often and briefly. At the default of 5 ms it would spend most of its time waiting.
_SWITCH_SECONDS = 0.0002


@contextmanager
def warming_up(settings: Settings) -> Iterator[None]:
    if thread_count(settings) == 1:
        yield
        return
    thread = threading.Thread(target=_warm_up, args=[settings])
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    thread.start()
    try:
        yield
    finally:
        thread.join()
        sys.setswitchinterval(usual)


def _warm_up(settings: Settings) -> None:
    # It only fills caches. Whatever fails here fails again in the build, which reports it.
    with suppress(Exception):
        import pyarrow as pa

        from etl.build import models, runner, seeds  # noqa: F401
        from etl.text.tokens import Text, tokenize

        models.render_models(settings, has_nlp=False)
        for seed in seeds.SHIPPED_SEEDS.values():
            seed()
        tokenize(Text.of(pa.array([""])))  # numba sets itself up on the first call of a kernel
