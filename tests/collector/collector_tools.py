"""What the collector's tests share."""

import fcntl
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from conftest import Workspace

HERE = Path(__file__).parent


def build_once(tmp_path_factory, name, build):
    """Calls build(workspace) once for all of pytest's workers, and gives its folder."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / f"built-{name}"
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            build(Workspace(folder))
            (folder / "done").touch()
    return folder


def vectors(work, array="cucov", where="1"):
    """The probes of each launch, in launch order."""
    launches = {
        launch: [] for (launch,) in work.sql(f"select launch_id from launches where {where} order by 1")
    }
    for launch, probe in work.sql(
        "select launch_id, probe from launch_probes where array = ? order by 2", array
    ):
        launches.get(launch, []).append(probe)
    return list(launches.values())


def column(work, name):
    return [value for (value,) in work.sql(f"select {name} from launches order by launch_id")]


def covered(work, array="cucov", side="device"):
    query = "select probe from probe_coverage where array = ? and side = ? and state = 'covered' order by 1"
    return [probe for (probe,) in work.sql(query, array, side)]


def credited(work, test, array="cucov", side="device"):
    """The probes that count for a test. No public view has them."""
    rows = work.sql(
        """select word, bits from test_word join test on test.id = test_word.test
           join probe_array on probe_array.id = test_word.array
           where test.name = ? and probe_array.name = ? and side = ? order by word""",
        test,
        array,
        side == "host",
    )
    return [32 * word + bit for word, bits in rows for bit in range(32) if bits >> bit & 1]


def problems(work):
    return {kind for (kind,) in work.sql("select kind from problems")}


def inexact(work):
    return {test for (test,) in work.sql("select test from tests where inexact")}


@contextmanager
def started(work, *command, env=None, **options):
    """Runs a command under the collector, and kills it on the way out."""
    variables = work.env | {"CUDA_INJECTION64_PATH": work.collector} | (env or {})
    with subprocess.Popen(
        [str(word) for word in command],
        cwd=work.path,
        env={name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        text=True,
        **options,
    ) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGKILL)


def kill_when_ready(work, *command, env=None):
    """Kills a command a second after it says "ready", and has cucov take in what it left."""
    with started(work, *command, env=env) as process:
        assert process.stdout.readline() == "ready\n"
        time.sleep(1)
    work.cucov("runs")
