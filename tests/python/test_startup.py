"""How cucov's package gets into a Python under `cucov run`, and what it leaves alone."""

import json
import os
import shutil
import sys

import pytest

# These stand in for the compilers and for cucov's modules for them, to show when each is called.
SPY = """\
import sys, types
for name in "for_triton", "for_numba":
    module = sys.modules["cucov." + name] = types.ModuleType(name)
    module.install = lambda name=name: print(name)
"""
IS_STARTED = "import sys; print('cucov.startup' in sys.modules)"


def python(work, code, *flags, **options):
    return work.cucov("run", *flags, "--", sys.executable, "-c", code, **options).stdout


def variables(work, *command, **options):
    lines = work.cucov(*command, "--", "env", **options).stdout.splitlines()
    return dict(line.split("=", 1) for line in lines if line.startswith(("CUCOV_", "PYTHONPATH")))


@pytest.fixture
def compilers(work):
    work.write("triton/__init__.py", "print('triton')")
    work.write("numba/__init__.py", "")
    work.write("numba/cuda.py", "print('cuda')")


@pytest.mark.usefixtures("compilers")
def test_a_compiler_is_hooked_once_just_after_its_import(work):
    code = """
import importlib, importlib.util
importlib.util.find_spec("triton"), importlib.util.find_spec("numba.cuda")
print("looked")
import triton
from numba import cuda
importlib.reload(triton)
print(type(cuda.__loader__).__name__, type(cuda.__spec__.loader).__name__)
"""
    expected = "looked triton for_triton cuda for_numba triton SourceFileLoader SourceFileLoader"
    assert python(work, SPY + code).split() == expected.split()


@pytest.mark.usefixtures("compilers")
@pytest.mark.parametrize("way", ["flag", "variable", "file"])
def test_no_jit_leaves_compilers_alone(work, way):
    work.write(".cucov.ini", "[run]\nno-jit = yes\n" * (way == "file"))
    env = {"CUCOV_JIT_CACHE": work.path} | ({"CUCOV_JIT": 0} if way == "variable" else {})
    assert python(work, SPY + "import triton", *["--no-jit"] * (way == "flag"), env=env) == "triton\n"


def test_a_program_that_compiles_nothing_imports_nothing_more(work):
    code = "import sys; print(*sys.modules)"
    added = set(python(work, code).split()) - set(work.run(sys.executable, "-c", code).stdout.split())
    assert added - {"sitecustomize"} == {"cucov", "cucov.startup"}


def test_the_users_sitecustomize_runs_once_and_keeps_its_name(work):
    work.write("own/sitecustomize.py", "print('mine'); value = 7")
    code = f"import sitecustomize; print(sitecustomize.value); {IS_STARTED}"
    assert python(work, code, env={"PYTHONPATH": work.path / "own"}).split() == ["mine", "7", "True"]


def test_a_fault_in_the_users_sitecustomize_is_told_as_ever(work):
    work.write("own/sitecustomize.py", "import absent")
    done = work.cucov("run", "--", sys.executable, "-c", IS_STARTED, env={"PYTHONPATH": work.path / "own"})
    assert (done.stdout, "No module named 'absent'" in done.stderr) == ("True\n", True)


@pytest.mark.parametrize(("given", "kept"), [("", ""), ("a::b", ":a::b")])
def test_pythonpath_keeps_its_entries_also_in_a_run_within_a_run(work, given, kept):
    found = variables(work, "run", "--", "cucov", "run", env={"PYTHONPATH": given})
    assert found["PYTHONPATH"] == f"{work.prefix}/lib/cucov/python{kept}"


@pytest.mark.parametrize("start", ["PYTHONPATH=src", "PYTHONPATH=", "unset PYTHONPATH;"])
def test_a_script_may_replace_pythonpath(work, start):
    work.write("src/mine.py" if "src" in start else "mine.py", IS_STARTED)
    work.write("tool", f"#!{sys.executable}\nimport mine").chmod(0o755)
    assert work.cucov("run", "--", "sh", "-c", f"{start} ./tool").stdout == "True\n"


def test_a_worker_that_gets_its_parents_path_is_reached(work):
    """PyTorch starts its compile workers so."""
    code = f"""
import os, subprocess, sys
env = dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path), LD_AUDIT="")
subprocess.run([sys.executable, "-c", {IS_STARTED!r}], env=env)
"""
    assert python(work, code) == "True\n"


def test_an_older_python_is_left_alone(work):
    work.write("own/sitecustomize.py", "print('mine')")
    start = f"{work.prefix}/lib/cucov/python"
    code = f"import sys; sys.version_info = (3, 8); sys.path[:0] = {start!r}, 'own'; import sitecustomize"
    done = work.cucov("run", "--", sys.executable, "-S", "-c", f"{code}; {IS_STARTED}")
    assert done.stdout.split() == ["mine", "False"]


def test_build_settings_reach_the_program_from_flags_variables_and_the_file(work):
    work.write(".cucov.ini", "[build]\nlevel = line\nexclude = tests\ninclude = lib\n")
    flags = ["--eager", "run", "--run", "--root", "--level", "condition", "--label=a=b"]
    found = variables(work, *flags, env={"CUCOV_INCLUDE": "other"})
    names = ["LEVEL", "EAGER", "EXCLUDE", "INCLUDE", "ROOT", "RUN"]
    expected = ["condition", "1", "tests", "other", str(work.path), "--root"]
    assert [found[f"CUCOV_{name}"] for name in names] == expected


def test_a_wrong_flag_stops_the_run_and_a_stale_variable_does_not(work):
    assert 'no level "all"' in work.cucov("run", "--level=all", "--", "true", status=2).stderr
    assert "CUCOV_JIT is 0 or 1" in work.cucov("run", "--", "true", env={"CUCOV_JIT": "no"}, status=2).stderr
    assert "/absent" in work.cucov("run", "--", "true", env={"CUCOV_ROOT": "/absent"}).stderr


def test_the_cache_is_private_and_outlasts_the_run(work):
    env = {"HOME": work.path, "XDG_CACHE_HOME": "", "TMPDIR": work.path}
    cache = work.path / ".cache/cucov/jit"
    assert variables(work, "run", env=env)["CUCOV_JIT_CACHE"] == str(cache)
    assert cache.stat().st_mode & 0o777 == 0o700
    cache.chmod(0o777)
    assert variables(work, "run", env=env)["CUCOV_JIT_CACHE"] == f"{work.path}/cucov-jit-{os.geteuid()}"
    assert variables(work, "run", env=env | {"CUCOV_JIT_CACHE": cache})["CUCOV_JIT_CACHE"] != str(cache)


def test_a_tree_that_was_moved_finds_its_own_command(work):
    for part in "bin", "lib/cucov":
        shutil.copytree(work.prefix / part, work.path / "a tree" / part, symlinks=True)
    for library in work.prefix.glob("lib/libcucov*.so"):
        shutil.copy(library, work.path / "a tree/lib")
    code = "import cucov.startup, json; print(json.dumps(cucov.startup.COMMAND))"
    command = work.path / "a tree/bin/cucov"
    assert json.loads(work.run(command, "run", "--", sys.executable, "-c", code).stdout) == str(command)
