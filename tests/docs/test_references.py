"""Each link, file and option that the docs name exists, and each page and option is named."""

import re
import subprocess
from pathlib import Path

from docs.pages import PAGES, ROOT, prose, spans
from harness import Warpglass
from harness.help import helps, long_options

# Of nvcc, clang, gdb and others, which the pages name outside a command.
OTHER_TOOLS_OPTIONS = {
    "--args",
    "--cuda-include-ptx",
    "--default-stream",
    "--device-debug",
    "--generate-line-info",
    "--reverse",
    "--tty",
}


def links(page: Path) -> list[str]:
    text = re.sub(r"`[^`]+`", "code", prose(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in link]


def anchors(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere() -> None:
    broken = []
    for page in PAGES:
        for link in links(page):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_lists_each_page() -> None:
    listed = {ROOT / link for link in links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - listed == set()


def test_named_files_exist() -> None:
    pattern = r"(?:src|tests|bench|scripts|cmake|examples|web/src|docs)/[\w./*-]*"
    names = {span for page in PAGES for span in spans(page) if re.fullmatch(pattern, span)}
    assert len(names) > 50
    assert [name for name in sorted(names) if not any(ROOT.glob(name.rstrip("/")))] == []


def test_pages_that_the_code_names_exist() -> None:
    command = ["grep", "-rohIE", r"\bdocs/[a-z/-]+\.md", "src", "web/src", "scripts", "cmake"]
    named = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert [name for name in named.split() if not (ROOT / name).exists()] == []


def test_options(warpglass: Warpglass) -> None:
    texts = [*helps(warpglass).values(), warpglass("--help").stdout]
    in_help = set().union(*map(long_options, texts))
    everything = "".join(page.read_text() for page in PAGES)
    assert in_help - set(re.findall(r"--[\w-]+", everything)) == set()

    def is_unknown(option: str) -> bool:
        """The help leaves out most of compute-sanitizer's and nvprof's."""
        answers = (warpglass(command, option).stderr for command in ("check", "prof"))
        return all("has no option" in answer for answer in answers)

    about_options = [span for page in PAGES for span in spans(page) if span.startswith("--")]
    named = set(re.findall(r"--\w[\w-]*", " ".join(about_options)))
    assert set(filter(is_unknown, named - in_help - OTHER_TOOLS_OPTIONS)) == set()
