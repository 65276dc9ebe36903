"""Starts cucov in a Python under `cucov run`, and then gives way to the sitecustomize that this one hides.

A Python of any age may load it, so it has no syntax that Python 2 lacks.
"""

import os
import sys


def _start():  # type: ignore[no-untyped-def]
    here = os.path.dirname(os.path.abspath(__file__))
    if sys.version_info >= (3, 9) and "CUCOV_PYTHON" in os.environ:
        __import__("cucov.startup").startup.start()

    # The folder goes back on the path, from which PyTorch makes its workers' PYTHONPATH.
    ours = sys.modules.pop(__name__)
    places = [at for at, entry in enumerate(sys.path) if os.path.abspath(entry) == here]
    for at in reversed(places):
        del sys.path[at]
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
        if places:
            sys.path.insert(places[0], here)


_start()  # type: ignore[no-untyped-call]
