"""The tutorial's files build, and its commands print what it shows."""

import re

import pytest


def follow(work, until=None):
    page = (work.repository / "docs/tutorial.md").read_text()
    for text, name in re.findall(r"```(?:cuda|cmake)\n((?://|#) (\S+)\n.*?)```", page, re.DOTALL):
        work.write(name, text)
    consoles = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", consoles, re.MULTILINE):
        if until and command.startswith(until):
            return
        command = command.replace("=native", "=75") if until else command
        printed = [line.split() for line in work.run("sh", "-c", f"exec 2>&1; {command}").stdout.splitlines()]
        assert [line for line in shown.splitlines() if line.split() not in printed] == [], printed


def test_the_project_builds_with_probes(work):
    follow(work, until="cucov run")
    assert "clamp.cu" in work.cucov("doctor", "build/clamp", status=None).stdout


@pytest.mark.gpu
def test_each_command_prints_what_the_page_shows(work):
    follow(work)
    assert work.sql("SELECT count(*) FROM runs") == [(2,)]
