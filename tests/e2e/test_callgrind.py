"""Callgrind's format, as callgrind_annotate reads it."""
import collections
import re
from pathlib import Path

import pytest

from support.product import run, stats
from support.programs import output
from support.writer import Event, Recording


def annotated(*arguments, options=(), **more):
    Path("callgrind.out").write_bytes(run("callgrind", *arguments, **more).stdout)
    return output("callgrind_annotate", "--threshold=100", "--show-percs=no", *options,
                  "callgrind.out")


def costs(*arguments, inclusive=False, **more):
    """The costs of each function, of the first event."""
    text = annotated(*arguments, options=["--auto=no"] + ["--inclusive=yes"] * inclusive, **more)
    found = collections.Counter()
    for cost, name in re.findall(r"^ *([\d,]+) [ \d,.]* \S*?:(.*?)(?: \[[/?].*\])?$", text, re.M):
        found[name] += int(cost.replace(",", ""))
    return +found


def calls(*arguments):
    text = annotated(*arguments, options=["--auto=no", "--tree=calling"])
    found, caller = collections.Counter(), None
    for line in text.splitlines():
        if heading := re.search(r" \*  \S*?:(\S+)", line):
            caller = heading[1]
        elif call := re.search(r" >   \S*?:(\S+) \(([\d,]+)x\)", line):
            found[caller, call[1]] += int(call[2].replace(",", ""))
    return found


def test_the_whole_text():
    assert run("callgrind", input=b"main;parse 3\nmain;parse;(lex) 2\nmain 1\n").out == """\
# callgrind format
version: 1
creator: perfconv
desc: Call counts: not known; these are samples
positions: line
event: samples : samples (count)
events: samples
summary: 6

ob=(1) ???
fl=(1) ???
fn=(1) (lex)
0 2

ob=(1)
fl=(1)
fn=(2) main
0 1
cfn=(3) parse
calls=5 0
0 5

ob=(1)
fl=(1)
fn=(3)
0 3
cfn=(1)
calls=2 0
0 2

totals: 6
"""


def test_recursion_and_stacks_that_begin_anywhere_count_once():
    text = b"main;a;b;a;b;c 1\nmain;b;a 10\na;a 100\nmain 1000\n"
    assert costs(input=text) == {"c": 1, "a": 110, "main": 1000}
    assert costs(input=text, inclusive=True) == {"main": 1011, "a": 111, "b": 11, "c": 1,
                                                 "[root]": 100}


@pytest.fixture
def two_events(nest, data):
    recording = Recording([Event("cpu-clock:u"), Event("page-faults", config=2)])
    app = recording.start(100, "app", nest)
    for name in ("leaf", "middle", "outer"):
        for address, _ in app.instructions(name):
            recording.sample(100, [address, *app.stack("main", "outer")], period=address % 97 + 1)
    recording.sample(100, app.stack("main", "outer"), event=1, period=7)
    return recording.write(data)


@pytest.mark.parametrize("options", [[], ["--no-inline"], ["--weight", "samples"],
                                     ["--event", "page-faults"], ["--hide", "outer"],
                                     ["--root", "thread"]], ids=" ".join)
def test_functions_cost_what_stats_says(two_events, options):
    rows = stats(two_events, *options)["rows"]
    for column, inclusive in (("self", False), ("total", True)):
        found = costs(two_events, *options, inclusive=inclusive)
        found.pop("[root]", None)
        assert found == {row["function"]: row[column] for row in rows if row[column]}


def test_every_event_has_a_column_and_every_line_its_cost(two_events):
    text = annotated(two_events)
    total = stats(two_events)["total"]
    assert re.search(r"Events recorded: +cpu_clock_u page_faults\n", text)
    assert re.search(rf"^ *{total:,} +7 +PROGRAM TOTALS", text, re.M)
    rows = [row for row in stats(two_events, "--by", "file,line")["rows"] if row["self"]]
    assert len(rows) > 3
    for row in rows:
        source = Path(row["file"]).read_text().splitlines()[int(row["line"].split(":")[-1]) - 1]
        assert re.search(rf"^ *{row['self']:,} +\d+ +{re.escape(source.strip())}$", text, re.M)


@pytest.mark.slow
def test_a_trace_has_true_call_counts(traced, built, data):
    trace = traced(built("flows.c", "-g"), "recursion", from_entry=True).encode(data)
    wanted = {pair: count for pair, count in trace.call_edges().items()
              if pair[1] in ("fibonacci", "descend", "recursion")}
    found = calls(data)
    assert wanted["fibonacci", "fibonacci"] > 10
    assert {pair: found[pair] for pair in wanted} == wanted
    assert sum(costs(data).values()) == len(trace)
    assert costs(data, inclusive=True)["fibonacci"] == sum(
        "fibonacci" in trace.names(each) for each in trace)


def test_a_batch_writes_the_same(two_events):
    run("batch", "--to", "folded,callgrind", "-d", "out", two_events)
    assert next(Path("out").glob("*.callgrind")).read_text() == run("callgrind", two_events).out
