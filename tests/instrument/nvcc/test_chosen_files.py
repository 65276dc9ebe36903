"""Which files are covered, and under what path."""

import pytest
from wrapper_tools import paths

HEADERS = ["include/own.h", "tests/check.h", "tests_old/check.h", "out/_deps/dep.h", "system/installed.h"]
DEFAULT = {"a.cu", "include/own.h", "tests/check.h", "tests_old/check.h"}


@pytest.mark.parametrize(
    ("settings", "env", "expected"),
    [
        ([], {}, DEFAULT),
        (["--exclude=*check.h", "--exclude", "a.cu"], {}, {"include/own.h"}),
        (["--exclude=tests:./include/"], {}, {"a.cu", "tests_old/check.h"}),
        ([], {"CUCOV_INCLUDE": "*/_deps/*:system/*.h"}, DEFAULT | {"out/_deps/dep.h", "system/installed.h"}),
        (["--include=*/outside.h:out/*", "--exclude=out/*"], {}, DEFAULT | {"{top}/outside.h"}),
        (["--root=include/"], {}, {"own.h"}),
        (["--root", ".."], {}, {f"project/{path}" for path in DEFAULT} | {"outside.h"}),
    ],
    ids=["default", "globs", "folders", "included", "exclude-wins", "inner-root", "outer-root"],
)
def test_the_covered_files(work, settings, env, expected):
    headers = [*HEADERS, "../outside.h"]
    for number, header in enumerate(headers):
        work.write(f"project/{header}", f"__global__ void k{number}(int *x) {{ *x = 0; }}\n")
    includes = "".join(f'#include "{header.removeprefix("system/")}"\n' for header in headers)
    work.write("project/a.cu", includes + "__global__ void own(int *x) { *x = 0; }\n")
    work.write("project/.git/HEAD", "")
    work.write("project/tests/.git", "gitdir: a submodule\n")
    work.cucov(*settings, "nvcc", "-cubin", "-isystem", "system", "a.cu", env=env, cwd=work.path / "project")
    work.cucov("add", "project/a.cubin")
    assert paths(work) == {path.format(top=work.path) for path in expected}


@pytest.mark.parametrize("name", ["a b.cu", "é中.cu", "a(1):2.cu", "it's 100%.cu", "caf\udce9.cu"], ids=ascii)
def test_a_path_is_stored_as_it_is_and_with_no_root_absolute(work, name):
    work.write(f"headers/{name}", "__global__ void k(int *x) { *x = 0; }\n")
    work.write("a.cu", f'#include "headers/{name}"\n'.encode(errors="surrogateescape"))
    assert ascii(work.cucov("nvcc", "-w", "-cubin", "a.cu").stderr) == "''"
    work.cucov("add", "a.cubin")
    assert ascii(paths(work)) == ascii({f"{work.path}/headers/{name}"})


@pytest.mark.parametrize(
    ("inner", "marker", "is_built_within", "expected"),
    [
        ("checkout", ".git/HEAD", True, "a.cu"),
        ("trees/topic", ".git", True, "a.cu"),
        ("module", ".git", True, "module/a.cu"),
        ("vendored", ".git/HEAD", False, "vendored/a.cu"),
    ],
)
def test_a_checkout_is_its_own_root_unless_it_is_part_of_the_one_around_it(
    work, inner, marker, is_built_within, expected
):
    work.write(".git/HEAD", "")
    work.write(f"{inner}/{marker}", f"gitdir: ../.git/{'modules' if inner == 'module' else 'worktrees'}/x\n")
    source = work.write(f"{inner}/a.cu", "__global__ void k(int *x) { *x = 0; }\n")
    work.cucov(
        "nvcc",
        "-cubin",
        source,
        "-o",
        work.path / "a.cubin",
        cwd=source.parent if is_built_within else work.path,
    )
    work.cucov("add", "a.cubin")
    assert paths(work) == {expected}
