"""A secret in a program's arguments reaches no shard, database or report."""

import pytest

SECRET = "NOT_REAL"
# It is killed, which leaves a shard, a problem that quotes its command, and an inexact test.
PROGRAM = """#include <csignal>
#include <cstring>
int main(int count, char **arguments) {
  if (count > 1 && !strcmp(arguments[1], "dies"))
    raise(SIGKILL);
  return 0;
}
"""
PROJECT = f"""cmake_minimum_required(VERSION 3.20)
project(p NONE)
find_package(cucov REQUIRED)
enable_testing()
add_test(NAME "login --token={SECRET}" COMMAND ${{CMAKE_SOURCE_DIR}}/app --token={SECRET})
add_test(NAME "parses --token option" COMMAND ${{CMAKE_SOURCE_DIR}}/app)
add_test(NAME "plain --password {SECRET}" COMMAND true --password {SECRET})
"""


@pytest.fixture(scope="module")
def app(module_work):
    module_work.cucov("nvcc", f"-DAPI_TOKEN={SECRET}", module_work.write("app.cu", PROGRAM), "-o", "app")
    return module_work.path / "app"


@pytest.fixture
def work(work, app):
    (work.path / "app").symlink_to(app)
    return work


def files_with_secret(work):
    files = [*work.path.glob("cucov.db*"), *work.path.glob("html/**/*.*")]
    assert files
    return [file.name for file in files if SECRET.encode() in file.read_bytes() + bytes(file)]


def stored(work):
    return [value for (value,) in work.sql("select test from tests union all select command from processes")]


def test_the_shard_the_database_and_the_reports_have_none(work):
    arguments = [f"--token={SECRET}", "-password", f"a {SECRET}", f"https://me:{SECRET}@host/", "--keys=1024"]
    work.cucov("run", "--", "./app", *arguments)
    work.collect("./app", "dies", *arguments, status=-9)
    assert list(work.path.glob("cucov.db.shard-*"))
    assert files_with_secret(work) == []

    printed = "".join(work.cucov("report", "--format", form).stdout for form in ("text", "json"))
    printed += work.cucov("diff", "--format", "markdown", "--base", "1", status=None).stdout
    printed += work.cucov("query", "select * from problems").stdout
    work.cucov("report", "--format", "html", "-o", "html")
    assert "app dies --token=*** -password *** https://***@host/ --keys=1024" in printed
    assert SECRET not in printed
    assert files_with_secret(work) == []


def test_a_test_keeps_its_name_when_the_secret_changes(work):
    for secret in ("one", "another, longer"):
        work.collect("./app", "--api-key", secret, "--max-tokens=512")
    name = "app --api-key *** --max-tokens=512"
    assert stored(work) == [name, f"./{name}", f"./{name}"]


def test_no_arguments_are_stored_if_so_asked(work):
    work.collect("./app", SECRET, "a/b", env={"CUCOV_ARGUMENTS": 0})
    assert (stored(work), files_with_secret(work)) == (["app", "./app"], [])


@pytest.mark.parametrize("arguments", ["0", "1"])
def test_a_given_name_that_quotes_the_command_has_none(work, arguments):
    env = {"CUCOV_TEST": f"./app --token {SECRET} 5", "CUCOV_ARGUMENTS": arguments}
    work.collect("./app", "--token", SECRET, "5", env=env)
    assert (stored(work)[0], files_with_secret(work)) == ("./app --token *** 5", [])


def test_the_arguments_of_cucov_run_have_none(work):
    labels = [
        "--label",
        f"mirror=https://me:{SECRET}@host",
        "--label",
        f"token={SECRET}",
        "--label",
        "gpu=h100",
    ]
    script = f"API_KEY={SECRET} ./app"
    work.cucov("run", "--test", script, *labels, "--", "env", f"A_SECRET={SECRET}", "sh", "-c", script)
    assert (stored(work), files_with_secret(work)) == (["API_KEY=*** ./app", "./app"], [])
    values = dict(work.sql("select key, value from run_labels"))
    assert values == {"mirror": "https://***@host", "token": "***", "gpu": "h100"}


def test_ctests_names_stay_unless_they_quote_a_secret_argument(work):
    work.write("CMakeLists.txt", PROJECT)
    work.run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={work.prefix}")
    work.cucov("run", "--", "ctest", "--test-dir", "build")
    names = {name for (name,) in work.sql("select test from tests")}
    assert names == {"login --token=***", "parses --token option", "plain --password ***"}
    assert files_with_secret(work) == []
