"""What the tests of `cucov build`, caching and .cucov.ini share."""

import re
import shutil

import pytest

SIGN = """int sign(int x) {
  if (x < 0 && x != -9)
    return -1;
  return 1;
}
"""
MAIN = "int sign(int x);\nint main(void) { return sign(1) - 1; }\n"
KERNEL = "__global__ void k(int *p) {\n  if (*p)\n    *p = 1;\n}\n"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def script(work, name, text):
    path = work.write(name, f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)
    return path


def units(work, binary):
    """(source, side or target, level) for each unit with probes in the file."""
    said = work.cucov("doctor", binary, status=None).stdout
    return sorted(re.findall(r"unit +(.*), (\w+): \d+ probes? at level (\w+)", said))


def lines(work, binary):
    """{path: the lines that count}"""
    (work.path / "added.db").unlink(missing_ok=True)
    work.cucov("add", "--db", "added.db", binary)
    found = {}
    for path, line in work.sql("SELECT DISTINCT path, line FROM line_coverage ORDER BY line", db="added.db"):
        found.setdefault(path, []).append(line)
    return found


def summary(done):
    return done.stderr.splitlines()[-1].removeprefix("cucov: ")
