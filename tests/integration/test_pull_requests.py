"""The example workflows are valid, and their commands judge a change."""

import re
import shutil
import sysconfig

import pytest
from conftest import REPOSITORY
from report_tools import commit, git

yaml = pytest.importorskip("yaml")
EXAMPLES = REPOSITORY / "examples/pull_requests"
NIGHTLY = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs/nightly.md").read_text(), re.DOTALL)
PROJECT = """\
cmake_minimum_required(VERSION 3.20)
project(user LANGUAGES CXX)
enable_testing()
add_executable(app main.cpp)
add_test(NAME plain COMMAND app)
"""


def need(tool):
    return (
        shutil.which(tool)
        or shutil.which(tool, path=sysconfig.get_path("scripts"))
        or pytest.skip(f"needs {tool}")
    )


@pytest.mark.parametrize("text", [(EXAMPLES / "github.yml").read_text(), NIGHTLY[0]], ids=["change", "night"])
def test_actionlint_accepts_the_workflow(work, text):
    work.run(need("actionlint"), work.write("workflow.yml", text))


@pytest.mark.parametrize("text", [(EXAMPLES / "gitlab.yml").read_text(), NIGHTLY[1]], ids=["change", "night"])
def test_gitlabs_schema_accepts_the_pipeline(work, text):
    work.run(need("check-jsonschema"), "--builtin-schema", "vendor.gitlab-ci", work.write("ci.yml", text))


def github_job():
    steps = yaml.safe_load((EXAMPLES / "github.yml").read_text())["jobs"]["coverage"]["steps"]
    return "".join(step.get("run", "") for step in steps), steps[2]["env"], "BASE"


def gitlab_job():
    job = yaml.safe_load((EXAMPLES / "gitlab.yml").read_text())["coverage"]
    return "\n".join(job["script"]), {}, "CI_MERGE_REQUEST_DIFF_BASE_SHA"


@pytest.mark.slow
@pytest.mark.parametrize("job", [github_job, gitlab_job])
def test_a_change_that_no_test_runs_fails_and_gets_its_comment(work, job):
    work.write("CMakeLists.txt", PROJECT)
    work.write("main.cpp", "int main(int count, char **) {\n  return 0;\n}\n")
    commit(work)
    script, env, base = job()
    env |= {base: git(work, "rev-parse", "HEAD").strip(), "GITHUB_STEP_SUMMARY": "summary", "HOME": work.path}
    work.write(
        "main.cpp", "int main(int count, char **) {\n  if (count > 1)\n    return 1;\n  return 0;\n}\n"
    )
    commit(work)
    log = work.run("bash", "-eo", "pipefail", "-c", script, env=env, status=1).stdout
    assert "**The gate fails.**" in (work.path / "comment.md").read_text()
    assert "| main.cpp | 2 | 50.00% | 50.00% | 3 | 2 |" in (work.path / "comment.md").read_text()
    assert ("::warning file=main.cpp,line=3," if job is github_job else "\nTOTAL 75.00%") in log
