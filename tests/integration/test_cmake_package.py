"""cucov covers a separate CMake project, however it got there."""

import shutil
from pathlib import Path

import pytest
from conftest import Workspace

PROJECT = Path(__file__).parent / "project"
LOW, HIGH, KERNEL = 5, 7, 10  # lines of project/sign.cu


def configure(work, *options, build="build"):
    if not (work.path / "source").exists():
        shutil.copytree(PROJECT, work.path / "source")
    work.run("cmake", "-S", "source", "-B", build, "-GNinja", *options)


def build_and_test(work, *options):
    configure(work, *options)
    work.run("cmake", "--build", "build", "--parallel", "2")
    work.run("ctest", "--test-dir", "build")


def who_ran(work, line, db="build/cucov.db"):
    query = "select test from test_lines where path = 'sign.cu' and line = ?"
    return {test for (test,) in work.sql(query, line, db=db)}


def check_covered(work):
    assert who_ran(work, LOW) == {"negative"}
    assert who_ran(work, HIGH) == {"positive; [odd] $name"}


def forget_cucov(work):
    work.env["PATH"] = work.env["PATH"].removeprefix(f"{work.prefix / 'bin'}:")


@pytest.fixture(scope="module")
def packages(module_work):
    if not (module_work.prefix / "CPackConfig.cmake").exists():
        pytest.skip("needs a build folder to make packages from")
    module_work.run("cpack", "-B", module_work.path, cwd=module_work.prefix)
    return module_work.path


def test_from_the_deb(work, packages):
    [deb] = packages.glob("cucov_*.deb")
    assert work.run("dpkg-deb", "--field", deb, "Depends").stdout.split()[::3] == ["libc6"]
    work.run("dpkg-deb", "--extract", deb, "root")
    forget_cucov(work)
    build_and_test(work, f"-DCMAKE_PREFIX_PATH={work.path / 'root/usr'}")
    check_covered(work)
    assert "sign.cu" in work.run("root/usr/bin/cucov", "report", "--db", "build/cucov.db").stdout


def test_from_the_tarball_moved_to_a_path_with_a_space(work, packages):
    [tarball] = packages.glob("cucov-*.tar.gz")
    prefix = work.path / "my tools"
    prefix.mkdir()
    work.run("tar", "-xf", tarball, "--strip-components=1", "-C", prefix)
    notices = {path.parent.name for path in prefix.glob("share/doc/cucov/notices/*/*") if path.read_text()}
    assert notices == {"sqlite", "inih", "jansson", "utf8proc", "xxhash", "libsupc++"}
    forget_cucov(work)
    build_and_test(work, f"-DCMAKE_PREFIX_PATH={prefix}")
    check_covered(work)


@pytest.mark.slow
def test_through_fetch_content(work):
    def skipped(folder, names):
        at_top = Path(folder) == work.repository
        return [name for name in names if at_top and name.startswith((".", "build", "stage", "tests"))]

    upstream = shutil.copytree(work.repository, work.path / "upstream", ignore=skipped)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in [["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "cucov"]]:
        work.run("git", *command, cwd=upstream)
    forget_cucov(work)
    build_and_test(work, f"-DCUCOV_URL={upstream.as_uri()}")
    check_covered(work)
    assert (
        "sign.cu" in work.run("build/_deps/cucov-build/bin/cucov", "report", "--db", "build/cucov.db").stdout
    )
    work.run("cmake", "--install", "build", "--prefix", "installed")
    assert [path.name for path in work.path.glob("installed/**/*")] == ["bin", "app"]


@pytest.mark.gpu
def test_device_side_is_recorded_by_ctest_name(work):
    build_and_test(work, f"-DCMAKE_PREFIX_PATH={work.prefix}")
    query = "select test, line from launches join launch_lines using (launch_id) where line in (?, ?, ?)"
    assert set(work.sql(query, LOW, HIGH, KERNEL, db="build/cucov.db")) == {
        ("negative", LOW),
        ("negative", KERNEL),
        ("positive; [odd] $name", HIGH),
        ("positive; [odd] $name", KERNEL),
    }


@pytest.fixture(scope="module")
def with_gtest(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("gtest"))
    configure(work, f"-DCMAKE_PREFIX_PATH={work.prefix}", "-DWITH_GTEST=ON")
    work.run("cmake", "--build", "build", "--parallel", "2")
    return work


def test_discovered_tests_have_their_ctest_names_and_come_back_from_select(with_gtest):
    work = with_gtest
    work.cucov("run", "--db", "all.db", "--", "ctest", "--test-dir", "build")
    assert who_ran(work, LOW, "all.db") == {"negative", "unit/Sign.Negative"}
    assert not (work.path / "build/cucov.db").exists()

    source = (work.path / "source/sign.cu").read_text()
    work.write("changed/sign.cu", source.replace("value - 1", "value - 2"))  # measured with no GPU too
    labels = ["--label=a/sign.cu", "--label=b/sign.cu"]
    patch = work.run("diff", "-u", *labels, "source/sign.cu", "changed/sign.cu", status=1).stdout
    selected = work.cucov("select", "--db", "all.db", "-", input=patch).stdout
    work.run("cucov-ctest", "--test-dir", "build", input=selected, env={"CUCOV_DB": work.path / "some.db"})
    ran = work.sql("select distinct test from test_lines", db="some.db")
    assert sorted(ran) == [("negative",), ("unit/Sign.Negative",)]


def test_tests_that_never_load_the_collector_are_recorded_if_they_ran(with_gtest):
    def recorded(db, *options):
        with_gtest.cucov("run", "--db", db, "--", "ctest", "--test-dir", "build", *options)
        return {test for (test,) in with_gtest.sql("select test from tests", db=db)}

    assert recorded("ran.db", "-R", "^(negative|no probes|disabled)$") == {"negative", "no probes"}
    patch = "--- a/main.cpp\n+++ b/main.cpp\n@@ -1 +1 @@\n-a\n+b\n"
    selected = with_gtest.cucov("select", "--db", "ran.db", "-", input=patch).stdout
    assert sorted(selected.splitlines()) == ["negative", "no probes"]
    assert recorded("listed.db", "--show-only") == set()


def test_ctest_started_in_a_subfolder_names_tests_too(with_gtest):
    with_gtest.cucov("run", "--db", "sub.db", "--", "ctest", "--test-dir", "build/unit")
    assert who_ran(with_gtest, LOW, "sub.db") == {"unit/Sign.Negative"}


@pytest.mark.parametrize(("named", "expected"), [({}, "Sign.Negative"), ({"CUCOV_TEST": "mine"}, "mine")])
def test_listener_names_cases_unless_a_name_is_given(with_gtest, named, expected):
    with_gtest.collect("build/unit/unit", env=named | {"CUCOV_DB": f"{expected}.db"})
    assert who_ran(with_gtest, LOW, f"{expected}.db") == {expected}


def test_options_reach_the_wrapper(work):
    options = "LEVEL;line;EAGER;INCLUDE;*/a/*;*/b/*;EXCLUDE;*/c/*"
    configure(work, f"-DCMAKE_PREFIX_PATH={work.prefix}", f"-DOPTIONS={options}")
    log = work.run("cmake", "--build", "build", "--verbose", "--target", "sign").stdout.replace('"', "")
    assert "--include=*/a/*:*/b/* --exclude=*/c/*" in log
    assert "at level line, eager" in work.cucov("doctor", "build/libsign.a", status=None).stdout


@pytest.mark.parametrize(
    ("call", "message"), [("x LEVEL path", "LEVEL is line"), ("x", 'no target "x"'), ("", "usage")]
)
def test_wrong_call_says_what_is_wrong(work, call, message):
    head = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nfind_package(cucov REQUIRED)\n"
    work.write("CMakeLists.txt", f"{head}cucov_instrument({call})\n")
    assert message in work.run("cmake", ".", f"-DCMAKE_PREFIX_PATH={work.prefix}", status=1).stderr
