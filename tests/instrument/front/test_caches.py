"""With ccache a second build is a hit, and the object is always the one that cucov would have made."""

import os
import shutil

import pytest
from front_tools import KERNEL, SIGN, lines, needs, script, summary, units

pytestmark = needs("ccache")

WAYS = [
    "cucov ccache gcc",
    "ccache cucov gcc",
    f"ccache cucov {shutil.which('gcc')}",
    "cucov masked/gcc",
    "cucov ccache ./wrap",
    "cucov build -- ccache gcc",
    "cucov build -- masked/gcc",
    "cucov build -- ccache cucov gcc",
    "cucov build -- env CCACHE_PREFIX=cucov ccache gcc",
]


class Project:
    def __init__(self, work):
        self.work = work
        work.env["CCACHE_DIR"] = str(work.path / "cache")
        work.env.pop("CCACHE_DISABLE", None)
        work.write(".cucov.ini", "")
        self.write("a.c", '#include "sign.h"\n')
        self.write("sign.h", SIGN)
        script(work, "wrap", 'gcc "$@"')
        script(work, "with_cucov", 'cucov gcc "$@" || exit')
        (work.path / "masked").mkdir()
        for name in "gcc", "nvcc":
            (work.path / "masked" / name).symlink_to(shutil.which("ccache"))

    def write(self, name, text):
        """ccache does not trust a file that is as new as its own start."""
        os.utime(self.work.write(name, text), (1e9, 1e9))

    def compile(self, way, *flags, source="a.c", env=None):
        """Returns whether it came from the cache."""
        self.work.run("ccache", "--zero-stats")
        self.done = self.work.run(*way.split(), *flags, "-c", source, "-o", "a.o", env=env)
        counts = dict(line.split() for line in self.work.run("ccache", "--print-stats").stdout.splitlines())
        hits = int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"])
        return hits == 1 and counts["cache_miss"] == counts["recache"] == "0"

    @property
    def object(self):
        return (self.work.path / "a.o").read_bytes()


@pytest.fixture
def project(work):
    return Project(work)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("mode", [{}, {"CCACHE_DEPEND": 1}], ids=["usual", "depend"])
def test_a_second_build_is_a_hit_and_plain_builds_stay_apart(project, way, mode):
    def compile_by(way, **settings):
        return project.compile(way, "-MD", env=mode | settings)

    compile_by("ccache gcc")
    plain = project.object
    assert not compile_by(way)
    probed = project.object
    assert compile_by("ccache gcc")
    assert project.object == plain
    assert compile_by(way)
    assert project.object == probed
    assert project.done.stderr == "cucov: 1 of 1 unit got probes (from ccache: 1)\n" * ("build" in way)
    assert (project.work.path / "a.d").read_text().count(".cucov.ini") == 2
    assert units(project.work, "a.o") == [("a.c", "host", "branch")]
    assert not compile_by(way, CUCOV_LEVEL="line")
    assert units(project.work, "a.o") == [("a.c", "host", "line")]


@pytest.mark.parametrize("mode", [{}, {"CCACHE_DEPEND": 1}], ids=["usual", "depend"])
def test_ccache_in_front_of_a_script_that_runs_cucov_stores_nothing_wrong(project, mode):
    for level in "line", "branch":
        project.compile("ccache ./with_cucov", "-MD", env=mode | {"CUCOV_LEVEL": level})
        assert units(project.work, "a.o") == [("a.c", "host", level)]


@pytest.mark.parametrize("way", ["cucov ccache nvcc", "ccache cucov nvcc", "cucov build -- masked/nvcc"])
def test_nvcc_is_cached_too(project, way):
    project.write("k.cu", KERNEL)
    assert [project.compile(way, source="k.cu") for _ in range(2)] == [False, True]
    assert lines(project.work, "a.o") == {"k.cu": [1, 2, 3]}


@pytest.mark.parametrize("mode", ["CCACHE_DIRECT", "CCACHE_NODIRECT", "CCACHE_NOCPP2"])
def test_an_edit_that_the_preprocessor_hides_is_not_a_hit(project, mode):
    excluded = SIGN.replace("return -1;", "return -1; // LCOV_EXCL_LINE")
    versions = [(SIGN, [1, 2, 3, 4]), (excluded, [1, 2, 4]), ("// a\n" + SIGN, [2, 3, 4, 5])]
    for text, expected in [*versions, (SIGN + "// b\n", [1, 2, 3, 4]), versions[0]]:
        project.write("sign.h", text)
        project.compile("cucov gcc")
        fresh = project.object
        project.compile("cucov ccache gcc", env={mode: 1})
        assert project.object == fresh
        assert lines(project.work, "a.o") == {"sign.h": expected}
        assert project.compile("cucov ccache gcc", env={mode: 1})


def test_a_link_that_leads_elsewhere_is_not_a_hit(project):
    for name in "one.h", "other.h":
        project.write(name, SIGN)
        (project.work.path / "sign.h").unlink()
        (project.work.path / "sign.h").symlink_to(name)
        project.compile("cucov ccache gcc")
        assert list(lines(project.work, "a.o")) == [name]


@pytest.mark.parametrize("way", WAYS[:2])
def test_the_file_of_settings_is_part_of_the_key(project, way):
    for level, is_hit in ("line", False), ("condition", False), ("line", True):
        project.work.write(".cucov.ini", f"[build]\nlevel = {level}\n")
        assert project.compile(way) == is_hit
        assert units(project.work, "a.o") == [("a.c", "host", level)]


def test_another_checkout_gets_its_own_root(project):
    for name in "first", "second":
        project.write(f"{name}/a.c", SIGN)
        project.write(f"{name}/.cucov.ini", "")
        folder = project.work.path / name
        project.work.cucov("ccache", "gcc", "-c", "a.c", cwd=folder, env={"CCACHE_BASEDIR": folder})
        assert os.fsencode(folder) in (folder / "a.o").read_bytes()


def test_another_cucov_has_its_own_objects(project):
    other = project.work.path / "other version/bin/cucov"
    other.parent.mkdir(parents=True)
    other.write_bytes((project.work.prefix / "bin/cucov").read_bytes() + b"\0")
    other.chmod(0o755)
    project.compile("cucov ccache gcc")
    path = {"PATH": f"{other.parent}:{project.work.env['PATH']}"}
    assert [project.compile("cucov ccache gcc", env=path) for _ in range(2)] == [False, True]


def test_an_object_that_lost_its_probes_by_bad_luck_is_not_kept(project):
    project.compile("cucov ccache gcc", env={"TMPDIR": project.work.write("no_folder", "")})
    assert "without probes" in project.done.stderr
    project.compile("cucov ccache gcc")
    assert units(project.work, "a.o") == [("a.c", "host", "branch")]


def test_warnings_and_errors_are_the_compilers(project):
    project.write("a.c", "int f(void) { int unused; return 0; }\n")
    plain = project.work.run("gcc", "-Wall", "-c", "a.c").stderr
    for _ in range(2):
        project.compile("cucov ccache gcc", "-Wall")
        assert project.done.stderr == plain
    project.write("a.c", '#include "missing.h"\n')
    plain = project.work.run("gcc", "-c", "a.c", status=1).stderr
    assert project.work.cucov("ccache", "gcc", "-c", "a.c", status=1).stderr == plain


@pytest.mark.parametrize("way", ["cucov ccache gcc", "ccache cucov gcc", "cucov build -- masked/gcc"])
def test_what_ccache_cannot_cache_has_probes(project, way):
    project.work.run(*way.split(), "-shared", "-fPIC", "a.c", "-o", "a.so")
    assert units(project.work, "a.so") == [("a.c", "host", "branch")]


def test_a_link_to_ccache_may_stand_for_a_wrapper(project):
    work = project.work
    (work.path / "masked/wrap").symlink_to(shutil.which("ccache"))
    path = {"PATH": f"{work.path}/masked:{work.path}:{work.env['PATH']}"}
    work.cucov("build", "--", "wrap", "-shared", "-fPIC", "a.c", "-o", "a.so", env=path, timeout=60)
    assert units(work, "a.so") == [("a.c", "host", "branch")]


def test_settings_on_the_command_line_of_ccache_reach_it(project):
    if project.work.run("ccache", "debug=false", "gcc", "--version", status=None).returncode:
        pytest.skip("needs ccache 4.8")
    ways = [f"cucov build -- ccache namespace={name} gcc" for name in "aba"]
    assert [project.compile(way) for way in ways] == [False, False, True]


def test_ccache_can_be_turned_off_and_asked(project):
    for way in 2 * ["cucov build -- ccache gcc", f"{project.work.prefix}/bin/cucov ccache gcc"]:
        assert not project.compile(way, env={"CCACHE_DISABLE": 1})
    assert units(project.work, "a.o") == [("a.c", "host", "branch")]
    assert project.work.cucov("build", "--", "ccache", "--version").stdout.startswith("ccache version")


def test_ccache_that_the_user_turned_off_is_not_started(project):
    project.compile(f"env CCACHE_DISABLE=1 {project.work.prefix}/bin/cucov gcc")
    assert "cache_miss\t0" in project.work.run("ccache", "--print-stats").stdout


@pytest.mark.parametrize(
    "way", ["cucov build -- ccache gcc", "cucov build -- masked/gcc", "ccache cucov gcc"]
)
def test_the_source_may_be_in_a_response_file(project, way):
    project.write("arguments", "-MD -c a.c")
    project.work.run("ccache", "gcc", "@arguments")
    for hits in "", " (from ccache: 1)":
        said = project.work.run(*way.split(), "@arguments").stderr
        assert said == f"cucov: 1 of 1 unit got probes{hits}\n" * ("build" in way)
        assert units(project.work, "a.o") == [("a.c", "host", "branch")]
        assert ".cucov.ini" in (project.work.path / "a.d").read_text()


def test_as_the_prefix_of_ccache_it_says_why_that_cannot_work(project):
    done = project.work.run("ccache", "gcc", "-c", "a.c", env={"CCACHE_PREFIX": "cucov"}, status=2)
    assert "CCACHE_PREFIX" in done.stderr
    assert not (project.work.path / "a.o").exists()


@pytest.mark.parametrize("way", ["cucov ./sccache gcc", "cucov build -- ./sccache gcc", "cucov build -- gcc"])
def test_sccache_is_left_out(project, way):
    work = project.work
    shutil.copy(shutil.which("false"), work.path / "sccache")
    (work.path / "links").mkdir()
    (work.path / "links/gcc").symlink_to("../sccache")
    path = {"PATH": f"{work.path}/links:{work.env['PATH']}"} if "sccache" not in way else {}
    done = work.run(*way.split(), "-c", "a.c", env=path)
    assert done.stderr.count("sccache") == 1
    assert "build" not in way or summary(done) == "1 of 1 unit got probes"
    assert units(work, "a.o") == [("a.c", "host", "branch")]


def test_cucov_instrument_keeps_ccache(project):
    work = project.work
    project.write("k.cu", KERNEL)
    head = "cmake_minimum_required(VERSION 3.20)\nproject(p CUDA)\nfind_package(cucov REQUIRED)\n"
    work.write("CMakeLists.txt", head + "add_library(k k.cu)\ncucov_instrument(k LEVEL line)\n")
    work.run(
        "cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={work.prefix}", "-DCMAKE_CUDA_COMPILER_LAUNCHER=ccache"
    )
    assert "cucov --level=line ccache " in (work.path / "out/CMakeFiles/k.dir/build.make").read_text()


@pytest.mark.parametrize("way", ["cucov ccache gcc", "cucov masked/gcc"])
@pytest.mark.parametrize("pattern", ["--cucov-key=*", "--c*", "--*"])
def test_the_key_cannot_be_ignored(project, way, pattern):
    project.work.write("cache/ccache.conf", f"ignore_options = -fmessage-length=* {pattern}\n")
    project.compile(way)
    assert not project.compile("ccache gcc")
    assert units(project.work, "a.o") == []
    assert not project.compile(way, env={"CUCOV_LEVEL": "line"})
    assert project.compile(way, "-fmessage-length=70")
    assert units(project.work, "a.o") == [("a.c", "host", "branch")]
