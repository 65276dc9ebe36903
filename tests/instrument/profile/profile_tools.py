"""Makes profiles without a GPU, and reads what a build made of them."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).parent


def invent_profile(work, binary, times, is_set=lambda _line, _text: True, db="profile.db", blocks=9999):
    """Each kernel in `times` had one launch. It set the bits all of whose items pass `is_set`."""
    work.cucov("add", "--db", db, binary)
    with closing(sqlite3.connect(work.path / db)) as connection, connection:

        def add(table, **values):
            marks = ", ".join("?" * len(values))
            query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})"
            return connection.execute(query, [*values.values()]).lastrowid

        def named(table, name):
            known = connection.execute(f"SELECT id FROM {table} WHERE name = ?", [name]).fetchone()
            return known[0] if known else add(table, name=name)

        [(run,)] = connection.execute("SELECT max(id) FROM run")
        sites = connection.execute(
            """SELECT array, probe, line, text FROM site JOIN item ON item.id = item
               JOIN probe_array ON probe_array.id = array WHERE side = 0 AND probe >= 0 ORDER BY 1, 2, 3, 4"""
        ).fetchall()
        unset = {(array, probe) for array, probe, line, text in sites if not is_set(line, text)}
        words = {}
        for array, probe in {site[:2] for site in sites} - unset:
            words[array, probe // 32] = words.get((array, probe // 32), 0) | 1 << probe % 32
        [(count,)] = connection.execute("SELECT count(*) FROM vector")
        vector = add("vector", hash=count + 1, item_set=0)
        for (array, word), bits in words.items():
            add("vector_word", vector=vector, array=array, word=word, bits=bits)
        facts = {"uid": str(vector), "shard_bytes": 0, "fate": "ended", "host": "", "pid": 1, "command": ""}
        process = add(
            "process", run=run, directory="", started_ns=0, first_launch=0, last_launch=999, **facts
        )
        sizes = dict.fromkeys(["grid_y", "grid_z", "block_x", "block_y", "block_z", "device", "stream"], 1)
        for name, time in times.items():
            who = {"run": run, "test": named("test", "main"), "kernel": named("kernel", name), "gpu": 0}
            shape = add("shape", process=process, finished=1, grid_x=blocks, **who, **sizes)
            launch = add("launch", shape=shape, vector=vector, duration_ns=time)
            add("launch_group", vector=vector, launches=1, example=launch, **who)


def gated(path):
    """The kernels that have two bodies, in PTX or in a binary that is not compressed."""
    return {name.decode() for name in re.findall(rb"cucov_gate_(\w+)", path.read_bytes())}
