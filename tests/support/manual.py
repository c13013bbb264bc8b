"""Reads the Markdown of the README and of docs/."""
import re
from typing import NamedTuple

from .product import TESTS

TOP = TESTS.parent
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]

FENCED = r"^```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?)```$"
INDENTED = r"(?<=\n\n)(?P<indented>(?: {4}.*\n|\n(?= {4}))+)"
BLOCK = re.compile(rf"(?:^<!-- needs (?P<needs>.*) -->\n+)?(?:{FENCED}|{INDENTED})", re.M)
RUNS_A_TOOL = re.compile(r"(^|\s)(perfconv|perf_to_profile|perf record) ")


class Example(NamedTuple):
    source: str
    script: str
    needs: str | None  # what it cannot be run without, as a comment beside it says


def prose(page):
    return BLOCK.sub("", page.read_text())


def spans(text):
    return [span.replace("\\|", "|") for span in re.findall(r"`([^`]+)`", text)]


def script_of(block):
    """A `console` block mixes commands with their output. Its commands follow a `$ ` prompt."""
    if block["language"] == "console":
        return "".join(re.findall(r"^\$ ((?:.*\\\n)*.*\n)", block["fenced"], re.M))
    return block["indented"] or block["fenced"]


def session(page):
    """All the commands of a page whose steps build on each other, as one script."""
    return "".join(script_of(block) for block in BLOCK.finditer(page.read_text())
                   if block["language"] in ("sh", "console"))


def examples(page):
    """Each block that runs perfconv or perf record, and each line with a perfconv command in it.

    On a line, the `perf record` commands that come with it are part of the example.
    """
    for block in BLOCK.finditer(page.read_text()):
        script = script_of(block)
        if block["language"] != "text" and RUNS_A_TOOL.search(script):
            yield Example(page.name, script, block["needs"])
    for line in prose(page).splitlines():
        commands = [span for span in spans(line) if span.startswith(("perfconv ", "perf record "))]
        if any("perfconv " in command for command in commands):
            needs = re.search("<!-- needs (.*?) -->", line)
            yield Example(page.name, "\n".join(commands), needs and needs[1])


def anchors(page):
    """As GitHub makes them of headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}
