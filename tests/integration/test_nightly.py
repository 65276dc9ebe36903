"""Plays the jobs of docs/nightly.md through three nights. Each job gets a fresh clone and only its artifacts."""

import glob
import re
import shutil
from pathlib import Path

import pytest
from conftest import has_gpu

yaml = pytest.importorskip("yaml")
pytestmark = pytest.mark.slow


def test_the_image_has_what_codecovs_action_needs(work):
    image = (work.repository / "docs/nightly.md").read_text().partition("an image `cuda-with-cucov`")[2]
    assert {"bash", "curl", "git", "gpg"} <= set(re.findall(r"\w+", image.partition("They name")[0]))


class Service:
    def __init__(self, work):
        self.work, self.origin, self.checkout = work, work.path / "origin", work.path / "checkout"
        page = (work.repository / "docs/nightly.md").read_text()
        if not has_gpu():  # the gates and the exports would rightly refuse the device's side
            page = re.sub(r"cucov (diff --allow-first|report --fail-under 50)", r"\g<0> --side host", page)
            page = page.replace("--side device", "--side host")
        self.github, self.gitlab = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page, re.DOTALL))
        shutil.copytree(Path(__file__).parent / "project", self.origin)
        work.run("git", "init", "-q", "-b", "main", self.origin)

    def edit(self, name, old, new):
        text = (self.origin / name).read_text()
        assert old in text
        (self.origin / name).write_text(text.replace(old, new))

    def begin_night(self):
        shutil.rmtree(self.work.path / "artifacts", ignore_errors=True)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        self.work.run("git", "add", "-A", cwd=self.origin)
        self.work.run("git", *identity, "commit", "-qm", "night", cwd=self.origin)

    def begin_job(self):
        shutil.rmtree(self.checkout, ignore_errors=True)
        self.work.run("git", "clone", "-q", self.origin, self.checkout)

    def keep(self, store, patterns):
        (self.work.path / store).mkdir(exist_ok=True)
        for pattern in patterns:
            found = glob.glob(pattern, root_dir=self.checkout)
            assert found, pattern
            self.work.run("cp", "-a", *found, self.work.path / store, cwd=self.checkout)

    def fetch(self, store):
        if (self.work.path / store).exists():
            self.work.run("cp", "-a", f"{store}/.", self.checkout)

    def shell(self, script, status=0, **env):
        env["CMAKE_PREFIX_PATH"] = self.work.prefix
        return self.work.run("sh", "-ec", script, cwd=self.checkout, env=env, status=status)

    def github_job(self, name, status=0, **env):
        steps = self.github["jobs"][name]["steps"]
        for step in steps:
            action, options = step.get("uses", "").partition("@")[0], step.get("with", {})
            if action == "actions/checkout":
                self.begin_job()
            elif action in ("actions/download-artifact", "actions/cache/restore"):
                self.fetch("cache" if "cache" in action else "artifacts")
            elif action in ("actions/upload-artifact", "actions/cache/save"):
                self.keep("cache" if "cache" in action else "artifacts", options["path"].splitlines())
            elif action == "codecov/codecov-action":
                assert (self.checkout / options["files"]).exists()
            else:
                self.shell(step["run"], status if step is steps[-1] else 0, **env)

    def github_night(self, night, status):
        self.github_job("build")
        for part in self.github["jobs"]["test"]["strategy"]["matrix"]["part"]:
            self.github_job("test", PART=part)
        summary = self.work.write("summary.md", "")
        self.github_job("coverage", status, GITHUB_RUN_ID=night, GITHUB_STEP_SUMMARY=summary)
        return summary.read_text()

    def gitlab_job(self, name, status=0, **env):
        job = self.gitlab[name]
        self.begin_job()
        self.fetch("artifacts")
        if "cache" in job:
            self.fetch("cache")
        log = self.shell("\n".join(job["script"]), status, **env).stdout
        self.keep("artifacts", job["artifacts"]["paths"])
        self.keep("cache", job.get("cache", {}).get("paths", []))
        return log

    def gitlab_night(self, night, status):
        self.gitlab_job("build")
        parts = self.gitlab["test"]["parallel"]
        for part in range(1, parts + 1):
            self.gitlab_job("test", CI_NODE_INDEX=part, CI_NODE_TOTAL=parts)
        log = self.gitlab_job("coverage", status, CI_PIPELINE_ID=night)
        assert status or re.search(self.gitlab["coverage"]["coverage"].strip("/"), log, re.MULTILINE)
        return log


@pytest.mark.parametrize("play", [Service.github_night, Service.gitlab_night])
def test_only_the_night_that_lost_a_test_fails(work, play):
    service = Service(work)
    service.begin_night()
    play(service, 1, status=0)

    service.edit("sign.cu", '"sign.h"\n', '"sign.h"\n\n// Signs.\n')
    service.edit("CMakeLists.txt", "sign.cu", "signs.cu")
    (service.origin / "sign.cu").rename(service.origin / "signs.cu")
    service.begin_night()
    assert "sign.cu is now signs.cu" in play(service, 2, status=0)

    service.edit("CMakeLists.txt", "add_test(NAME negative COMMAND app -3)", "")
    service.begin_night()
    assert re.search(r"signs.cu:7, ?20\b.*host.*negative \(no longer runs\)", play(service, 3, status=1))
    assert work.sql("select name from runs", db="cache/cucov.db") == [(f"night-{n}",) for n in (1, 2, 3)]
