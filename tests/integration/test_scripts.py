"""The README's two commands, and its links."""

import re
import shutil

import pytest
from conftest import has_gpu


@pytest.mark.parametrize("script", ["demo", "test"])
def test_with_no_toolkit_they_say_where_to_get_it(work, script):
    shutil.copytree(work.repository / "scripts", work.path / "scripts")
    setup = work.path / "scripts/setup.sh"
    setup.write_text(re.sub(r"/\S+/cuda\b(?!-)", "/nowhere", setup.read_text()))
    (work.path / "bin").mkdir()
    for tool in ["bash", "dirname", "nproc"]:
        (work.path / "bin" / tool).symlink_to(shutil.which(tool))
    env = {"PATH": work.path / "bin", "CUDA_HOME": "", "CUDA_PATH": ""}
    assert (
        "https://developer.nvidia.com/cuda-downloads"
        in work.run(f"scripts/{script}", env=env, status=2).stderr
    )


@pytest.mark.slow
def test_demo_ends_well_and_shows_coverage(work):
    cache = work.prefix / "CMakeCache.txt"
    if not cache.exists() or f"CMAKE_HOME_DIRECTORY:INTERNAL={work.repository}\n" not in cache.read_text():
        pytest.skip("needs this checkout's build folder")
    shown = work.run(work.repository / "scripts/demo", env={"CUCOV_BUILD": work.prefix}).stdout
    assert ("the kernel could not run" in shown) != has_gpu()
    [(device, host)] = re.findall(r"^lines +(\S+).*? (\S+)% \(\S+ +\S+% \S+$", shown, re.MULTILINE)
    assert (device == "unmeasured") != has_gpu()
    assert 0 < float(host) < 100


def test_links_between_the_docs_lead_somewhere(work):
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    readme, pages = work.repository / "README.md", list(work.repository.glob("docs/*.md"))
    broken = []
    for page in [readme, *pages]:
        for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme.read_text()] == []
