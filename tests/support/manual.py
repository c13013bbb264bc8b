"""Reads the Markdown of the README and of docs/."""
import re
from typing import NamedTuple

from .product import TESTS

TOP = TESTS.parent
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]

FENCED = r"^```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?)```$"
INDENTED = r"(?<=\n\n)(?P<indented>(?: {4}.*\n|\n(?= {4}))+)"
BLOCK = re.compile(rf"(?:^<!-- needs (?P<needs>.*) -->\n+)?(?:{FENCED}|{INDENTED})", re.M)


class Example(NamedTuple):
    source: str
    script: str
    needs: str | None  # what it cannot be run without, as a comment beside it says


def prose(page):
    return BLOCK.sub("", page.read_text())


def spans(text):
    return [span.replace("\\|", "|") for span in re.findall(r"`([^`]+)`", text)]


def examples(page):
    """Each block of shell that runs perfconv, and each line that has such a command in backquotes.

    On a line, the `perf record` commands that come with it are part of the example.
    """
    for block in BLOCK.finditer(page.read_text()):
        script = block["indented"] or block["fenced"]
        if block["language"] != "text" and re.search(r"(^|\s)(perfconv|perf_to_profile) ", script):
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
