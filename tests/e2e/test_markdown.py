"""Tables as Markdown, read back with cmark-gfm, which is GitHub's parser."""
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.product import run
from support.programs import need
from support.writer import Event, Recording, branch

PLAIN_TAGS = {"body", "h2", "h3", "p", "br", "strong", "code", "pre", "table", "thead", "tbody",
              "tr", "th", "td"}
MARKUP = ["a|b", "operator||", "`tick`", "a``b", "```", "*x*", "__init__", "<img src=x>", "&amp",
          "[a](http://b.example)", "@someone", "www.example.com", "~~x~~", "back\\", "$x$", ":x:"]


def rendered(markdown):
    extensions = "-e table -e strikethrough -e autolink".split()
    html = subprocess.run([need("cmark-gfm"), "--unsafe", *extensions], input=markdown, text=True,
                          check=True, capture_output=True).stdout
    page = ElementTree.fromstring(f"<body>{html}</body>")
    assert {element.tag for element in page.iter()} <= PLAIN_TAGS
    return page


def page_of(*arguments, **more):
    return rendered(run(*arguments, "--format", "markdown", **more).out)


def text(element):
    return "".join(element.itertext())


def tables(page):
    return [[[text(cell) for cell in row] for row in table.iter("tr")]
            for table in page.iter("table")]


@pytest.mark.parametrize("command", [
    "stats", "stats --function . --top 1", "stats --across threads", "stats --by category",
    "stats --per 1", "info", "branches", "chains --by function", "heatmap --top 1"])
def test_every_table_has_the_cells_of_the_aligned_one(plain, tmp_path, command):
    fields = "ip tid time period identifier callchain branches"
    recording = Recording([Event("*a*|<b>", fields=fields, branch_type=1 << 3),
                           Event("[c](d)", 0, 1, fields=fields, branch_type=1 << 3)])
    app = recording.start(100, "_a_|<i>", plain)
    for event, leaf in ((0, "alpha"), (0, "beta"), (1, "alpha")):
        stack = app.stack("main", leaf)
        recording.sample(100, stack, event=event, branches=[branch(*stack, cycles=3, missed=True)])
    recording.write(tmp_path / "perf.data")
    aligned = run(*command.split(), "--format", "table").out
    lines = {" ".join(line.split()) for line in aligned.splitlines()} | {"field value"}
    page = page_of(*command.split())
    rows = [" ".join(" ".join(row).split()) for table in tables(page) for row in table]
    assert len(rows) > 1 and set(rows) <= lines
    assert "*a*|<b>" in text(page) and " | " not in text(page)


def test_names_stay_text():
    stacks = "".join(f"main;{name} {100 - place}\n" for place, name in enumerate(MARKUP)).encode()
    page = page_of("stats", input=stacks)
    assert [row[0] for row in tables(page)[0][1:]] == [*MARKUP, "main"]
    assert all(row[0][0].tag == "code" for row in page.find("table/tbody"))
    page = page_of("stats", "--function", ".", input=stacks)
    assert [text(title) for title in page.iter("h2")] == [*MARKUP, "main"]
    assert [text(tree).splitlines()[-1].strip() for tree in page.iter("pre")][:-1] == MARKUP
    assert tables(page_of("stats", input=b"a\\|b\x1b 1\n"))[0][1][:2] == ["a\\\\x7cb\\x1b", "1"]


def test_the_extension_chooses_it(simple):
    expected = run("stats", simple, "--format", "markdown").out
    run("stats", simple, "-o", "out.md")
    run("batch", simple, "--to", "stats", "--format", "markdown", "-d", "all")
    assert [path.read_text() for path in (Path("out.md"), *Path("all").glob("*.stats.md"))] == [
        expected] * 2
    assert ("will not be in md format"
            in run("folded", simple, "--fail-if", "lost>1%", "-o", "out.md").err)
    assert Path("out.md").read_text() == run("folded", simple).out
    many = "".join(f"f{number} 1\n" for number in range(50)).encode()
    page = page_of("stats", input=many)
    assert len(tables(page)[0]) == 31 and text(page[-1]).startswith("… and 20 more rows")


@pytest.fixture
def pair():
    Path("old").write_text("main;copy 700\nmain;same 250\nmain;gone 50\n")
    Path("new").write_text("main;copy 1743\nmain;same 255\n")
    return "stats", "--base", "old", "new"


def test_a_comparison_opens_with_its_verdict(pair):
    page = page_of(*pair)
    assert text(page[0]) == ("The overall cost grew by 99.80%. The self cost rose by more than "
                             "noise in 1 function and fell in 1.")
    assert [[row[0] for row in table[1:]] for table in tables(page)] == [["copy", "main"], ["gone"]]
    assert "1 row changed only within noise" in text(page)
    assert "same" in text(page_of(*pair, "--top", "0"))
    unchanged = page_of("stats", "--base", "old", "old")[0]
    assert text(unchanged).startswith("The overall cost did not change")


def test_the_gates_verdict_comes_before_all_else(pair):
    page = page_of(*pair, "--fail-if", "growth>5%", "--fail-if", "lost>1%", status=4)
    assert text(page[0]) == "Performance check failed"
    assert tables(page)[0][1:] == [["copy", "+149.00%", "+104.30%"]]
    assert "lost>1% found no problem: the value is 0.00%." in text(page)
    page = page_of(*pair, "--fail-if", "growth>200%")
    assert list(map(text, page[:2])) == ["Performance check passed",
                                         "growth>200% found no regression."]
    assert not run(*pair, "--fail-if", "growth>5%", "--format", "markdown", "--function", "absent",
                   status=1).out


def test_a_summary_says_what_its_verdict_rests_on(pair):
    Path("new").write_text("main;wrapper;copy 700\nmain;same 250\nmain;gone 50\nno count\n")
    words = text(page_of(*pair, "--fail-if", "growth>5%", status=3))
    assert re.search("passed.*growth of wrapper does not count.*new is truncated or corrupt",
                     words, re.S)
