"""The messages that docs/troubleshooting.md quotes are the program's."""
import re

from support.manual import BLOCK, TOP, prose
from support.product import BUILD

PAGE = TOP / "docs/troubleshooting.md"

# The program joins a message at its punctuation, and fills in numbers and names.
JOINTS = re.compile(r"[:;,](?: |$)|\d[\d.]*%?|\S*/\S+|perf\.data|\[kernel\.kallsyms\]|\broot\b"
                    r"|the(?= profile)|(?<=\(-m\)) or ")


def unknown_parts(message, program):
    parts = [part.strip() for part in JOINTS.split(message)]
    return [part for part in parts if part.encode() not in program]


def test_the_program_has_each_message_that_is_quoted():
    lines = [line for block in BLOCK.finditer(PAGE.read_text()) if block["language"] == "text"
             for line in block["fenced"].splitlines()]
    first_cells = re.findall(r"^\| (?!Message|---)(.*?) \|", prose(PAGE), re.M)
    assert len(lines) > 10 and len(first_cells) > 30

    program = (BUILD / "perfconv").read_bytes()
    assert [part for each in lines + first_cells for part in unknown_parts(each, program)] == []
    assert unknown_parts("perfconv: perf.data: 3 samples were mislaid", program) == [
        "samples were mislaid"]
