"""Triton kernels compile with probes, or else plain and with a cause. None of this needs a GPU, or PyTorch."""

import importlib.util
import textwrap

import pytest
from kernel_tools import NO_GPU, expected_launches, needs, run, states, users_caches_hold_probes

pytestmark = needs("triton")

HEAD = "import triton, triton.language as tl\nfrom offline import compile_for\n"
KERNEL = """\
@triton.jit
def kernel(x, FLAG: tl.constexpr):
    if FLAG:
        tl.store(x, 1)
"""


def program(work, *parts, name="main.py"):
    """Its own first line is 3."""
    work.write(name, HEAD + "".join(map(textwrap.dedent, parts)))


def lines_that_count(work, path):
    """With no GPU, lines that have probes are unmeasured. This calls them missed, as they are with one."""
    return {line: "missed" if state == NO_GPU else state for line, state in states(work, path).items()}


def lines_with_probes(work, path):
    query = "SELECT line FROM site JOIN item ON item.id = item JOIN file ON file.id = file"
    return {line for (line,) in work.sql(f"{query} WHERE probe >= 0 AND path = ?", path)}


@pytest.mark.parametrize(
    ("fixture", "arch", "level"),
    [("triton_flow.py", 100, "branch"), ("triton_conditions.py", 80, "condition")],
)
def test_the_fixtures_get_probes_on_each_line_that_can_run(work, fixture, arch, level):
    done = run(work, fixture, "compile", flags=["--level", level], env={"ARCH": arch})
    assert set(done.stdout.split()[1::2]) == {"probed"}
    assert set(lines_that_count(work, fixture).values()) == {"missed"}
    expected = expected_launches(fixture)
    expected.pop("early", None)  # it is not compiled here
    assert lines_with_probes(work, fixture) >= {line for lines in expected.values() for line in lines}


def test_kernels_that_are_never_compiled_or_even_defined_are_missed(work):
    work.write(
        "factory.py",
        "from triton import jit as compiled\ndef make():\n    @compiled\n    def inner(x):\n        pass\n"
        "    def later(x):\n        pass\n    return compiled(later)\n",
    )
    work.write("other.py", "def jit(f):\n    return f\n@jit\ndef host():\n    pass\n")
    program(work, KERNEL, "import factory, other\nwrap = triton.jit\nwrap(other.host)\n")
    run(work, "main.py")
    assert states(work, "main.py") == dict.fromkeys([4, 5, 6], "missed")
    assert states(work, "other.py") == dict.fromkeys([4, 5], "missed")
    assert work.sql(
        "SELECT function, line, last_line, state FROM function_coverage WHERE path = 'factory.py'"
    ) == [
        ("make.inner", 4, 5, "missed"),
        ("make.later", 6, 7, "missed"),
    ]


def test_comments_exclude_code(work):
    program(
        work,
        """\
        @triton.jit  # pragma: no cover
        def gone(x):
            pass
        @triton.jit
        def kernel(x, n):
            if n > 1:
                n = 1
            else:  # pragma: no cover
                n = 2
            if n > 2:  # pragma: no branch
                tl.store(x,
                         n)  # pragma: no cover
                tl.device_print("# pragma: no cover")
            n += 1  # LCOV_EXCL_LINE
            while n > 9:
                n -= 1
        """,
    )
    run(work, "main.py")
    assert list(states(work, "main.py")) == [7, 8, 9, 12, 15, 17, 18]
    assert work.sql("SELECT DISTINCT line FROM branch_coverage") == [(17,)]


def test_caches_hide_nothing_and_the_users_hold_no_probes(work):
    program(work, KERNEL, "print(compile_for(kernel, '*i32', FLAG=True).hash)\n")
    assert "kernel plain" in run(work, "main.py", is_plain=True).stdout
    cold = run(work, "main.py").stdout
    (cubin,) = (work.path / "ours").rglob("kernel.cubin")
    written = cubin.stat().st_mtime_ns
    assert cold.startswith("kernel probed")
    assert run(work, "main.py").stdout == cold and cubin.stat().st_mtime_ns == written
    assert not users_caches_hold_probes(work)
    work.write("main.py", (work.path / "main.py").read_text() + "# Triton's own key stays the same\n")
    assert run(work, "main.py").stdout != cold
    assert not work.sql("SELECT * FROM problems WHERE kind = 'file-versions'")


def test_a_librarys_kernels_stay_plain_unless_included_or_they_call_the_projects(work):
    caller = "@triton.jit\ndef caller(x, F: tl.constexpr):\n    F(x, True)\n"
    program(work, KERNEL, caller, name="site-packages/library.py")
    calls = "compile_for(library.kernel, '*i32', FLAG=True)\ncompile_for(library.caller, '*i32', F=kernel)\n"
    program(work, KERNEL, "import sys\nsys.path.append('site-packages')\nimport library\n", calls)
    assert run(work, "main.py").stdout == "kernel plain\ncaller probed\n"
    assert work.sql("SELECT DISTINCT path FROM line_coverage") == [("main.py",)]
    work.write(".cucov.ini", "[build]\ninclude = site-packages/library.py\n")
    assert run(work, "main.py").stdout == "kernel probed\ncaller probed\n"


@pytest.mark.parametrize(
    ("sabotage", "cause"),
    [
        ("triton.__version__ = '99.0'", "cucov knows Triton 3.4 to 3.9, and this is 99.0"),
        ("import cucov.lowering; cucov.lowering.lower = None", "it does not compile with them"),
        ("kernel._unsafe_update_src(kernel.src.replace('1', '2'))", "its source was changed"),
    ],
)
def test_code_that_ran_plain_is_unmeasured_even_where_another_build_has_probes(work, sabotage, cause):
    program(
        work,
        KERNEL,
        f"compile_for(kernel, '*i32', FLAG=True)\n{sabotage}\ncompile_for(kernel, '*i8', FLAG=True)\n",
    )
    run(work, "main.py")
    (state,) = set(states(work, "main.py").values())
    assert state.startswith("may have run without probes: ") and cause in state


def test_an_unknown_release_is_not_touched(work):
    work.write("lib/site-packages/triton/__init__.py", "__version__ = '4.0.0'\ndef jit(f):\n    return f\n")
    work.write("main.py", "import triton\n@triton.jit\ndef kernel():\n    pass\n")
    run(work, "main.py", env={"PYTHONPATH": "lib/site-packages"})
    cause = "may have run without probes: cucov knows Triton 3.4 to 3.9, and this is 4.0.0"
    assert states(work, "main.py") == {3: cause, 4: cause}
    if importlib.util.find_spec("pytest_cov"):
        work.write("test_it.py", "def test_it():\n    import main\n")
        done = run(work, "-m", "pytest", "test_it.py", "--cov", env={"PYTHONPATH": "lib/site-packages"})
        assert "not measured (1) show as excluded" in done.stdout


@needs("numpy")
def test_the_interpreters_kernels_are_not_missed(work):
    program(work, KERNEL)
    run(work, "main.py", env={"TRITON_INTERPRET": 1})
    assert set(states(work, "main.py").values()) == {
        "may have run without probes: Triton's interpreter is on"
    }


def test_the_users_own_error_is_the_plain_one_and_leaves_nothing_unmeasured(work):
    failing = "@triton.jit\ndef wrong(x):\n    tl.static_assert(False, 'mine')\n"
    program(
        work,
        failing,
        "try:\n    compile_for(wrong, '*i32')\nexcept Exception as e:\n    print(type(e), e, e.__context__)\n",
    )
    assert run(work, "main.py").stdout == run(work, "main.py", is_plain=True).stdout
    assert set(states(work, "main.py").values()) == {"missed"}


def test_only_a_combiner_and_the_arms_in_a_specialised_loop_are_unmeasured(work):
    program(
        work,
        """\
        @triton.jit
        def larger(a, b):
            return a if a > b else b
        @triton.jit
        def kernel(x, n):
            tiles = tl.make_tensor_descriptor(x, [n, n], [n, 1], [64, 64])
            total = tl.zeros((64, 64), tl.float32)
            for k in tl.range(0, n, 64, warp_specialize=True):
                start = k if k > 128 else 0
                total = tl.dot(tiles.load([0, start]), tiles.load([k, 0]).T, total)
            tl.store(x + tl.arange(0, 64), tl.reduce(total, 0, larger) + larger(n, n + 1))
        compile_for(kernel, "*fp16", "i32")
        """,
    )
    assert run(work, "main.py", env={"ARCH": 100}).stdout == "kernel probed\n"
    assert [line for line, state in lines_that_count(work, "main.py").items() if state != "missed"] == [4, 5]
    doubted = "SELECT DISTINCT line FROM branch_coverage WHERE cause LIKE '%warp_specialize%'"
    assert work.sql(doubted) == [(11,)]
    done = run(work, "main.py", env={"ARCH": 90})
    assert (done.stdout, "error" in done.stderr) == ("kernel probed\n", False)
    assert [line for line, state in lines_that_count(work, "main.py").items() if state != "missed"] == [
        4,
        5,
        11,
        12,
    ]


def test_blocks_that_wait_for_each_other_keep_their_occupancy(work):
    compile_twice = """\
        for options in {}, {"launch_cooperative_grid": True}:
            print(".maxnreg 32" in compile_for(kernel, "*i32", FLAG=True, options=options).asm["ptx"])
        """
    program(work, KERNEL, compile_twice)
    assert run(work, "main.py").stdout.split()[2::3] == ["False", "True"]


def test_a_copy_of_a_kernel_has_probes_and_ir_that_compiles_anywhere(work):
    again = """\
        import copy, pathlib
        compiled = compile_for(copy.copy(kernel), "*i32", FLAG=True)
        pathlib.Path("own.ttir").write_text(compiled.asm["ttir"])
        print(b"cucov_unit" in triton.compile("own.ttir", compiled.metadata.target).kernel)
        """
    program(work, KERNEL, again)
    assert run(work, "main.py").stdout == "kernel probed\nFalse\n"


def test_mcdc_is_neither_shown_nor_passed(work):
    program(work, KERNEL.replace("if FLAG", "if FLAG and x"))
    run(work, "main.py", flags=["--level=mcdc"])
    assert work.sql("SELECT count(*) FROM condition_coverage") == [(4,)]
    assert not work.sql("SELECT * FROM mcdc_coverage")
    assert "level" in work.cucov("report", "--fail-under-mcdc=1", status=1).stderr


@pytest.mark.parametrize(
    ("carrier", "callee"),
    [("Derived", "OPS.f"), ("Derived()", "OPS.f"), ("Outer(Outer(kernel))", "OPS.f.f")],
)
def test_a_function_that_a_constexpr_carries_into_a_librarys_kernel_gets_probes(work, carrier, callee):
    caller = f"@triton.jit\ndef caller(x, OPS: tl.constexpr):\n    {callee}(x, True)\n"
    program(work, caller, name="site-packages/library.py")
    rest = f"""\
        import dataclasses, sys
        sys.path.append("site-packages")
        import library
        class Base:
            f = staticmethod(kernel)
        class Derived(Base):
            pass
        Outer = dataclasses.make_dataclass("Outer", ["f"], frozen=True)
        compile_for(library.caller, "*i32", OPS={carrier})
        """
    program(work, KERNEL, rest)
    assert run(work, "main.py").stdout == "caller probed\n"
    assert lines_with_probes(work, "main.py") == {4, 5, 6}


def test_a_kernel_whose_ir_the_program_takes_is_not_missed(work):
    rest = """\
        import inspect
        from triton._C.libtriton import ir
        from triton.backends.compiler import GPUTarget
        target, context = GPUTarget("cuda", 90, 32), ir.context()
        backend = triton.compiler.make_backend(target)
        options = backend.parse_options({})
        ir.load_dialects(context)
        backend.load_dialects(context)
        source = triton.compiler.ASTSource(kernel, {"x": "*i32", "FLAG": "constexpr"}, {"FLAG": True})
        words = target, options, backend.get_codegen_implementation(options), {}, context
        source.make_ir(*words[-len(inspect.signature(source.make_ir).parameters) :])
        """
    program(work, KERNEL, rest)
    run(work, "main.py")
    assert set(states(work, "main.py").values()) == {
        "may have run without probes: the program compiled it for its own use"
    }


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r"), ("latin-1", "\r\n")])
def test_a_file_is_read_however_it_was_saved(work, encoding, end):
    text = "import triton\n\f@triton.jit\ndef k(x):  # é\n\tif x:  # pragma: no cover\n\t\tx = 1\n\tx = 2\n"
    text = f"# coding: {encoding.removesuffix('-sig')}\n{text}"
    (work.path / "saved.py").write_bytes(text.replace("\n", end).encode(encoding))
    run(work, "-c", "import saved")
    assert states(work, "saved.py") == {4: "missed", 7: "missed"}


def test_coverage_py_alone_judges_what_it_traced_in_the_interpreter(work):
    pytest.importorskip("pytest_cov")
    program(work, KERNEL, "def test_it():\n    pass\n")
    done = run(
        work, "-m", "pytest", "main.py", "--cov=.", "--cov-report=term-missing", env={"TRITON_INTERPRET": 1}
    )
    assert " 5-6\n" in done.stdout and "cucov:" not in done.stdout


def test_a_projects_own_module_may_be_called_triton(work):
    work.write("triton.py", "")
    assert not run(work, "-c", "import triton").stderr
