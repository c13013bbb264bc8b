"""Call-chain statistics, against a plain reckoning from the stacks and against perf report."""
import collections
import csv
import fcntl
import io
import itertools
import os
import pty
import random
import re
import struct
import subprocess
import termios
from xml.etree import ElementTree

import pytest

from support.product import run, stats
from support.protobuf import message
from support.writer import Event, Recording


def rows_of(*arguments, key="function", **more):
    return {row[key]: row for row in stats(*arguments, **more)["rows"]}


def test_every_number_of_every_function():
    chance = random.Random(1)
    stacks = {tuple(chance.choices("abcdefg", k=chance.randint(1, 7))): chance.randint(1, 30)
              for _ in range(300)}
    text = "".join(f"{';'.join(stack)} {weight}\n" for stack, weight in stacks.items())
    report = stats(input=text.encode())
    links = collections.Counter()
    for stack, weight in stacks.items():
        links.update(dict.fromkeys(zip(stack, stack[1:]), weight))

    assert len(report["rows"]) == 7
    for row in report["rows"]:
        name = row["function"]
        through = {stack: weight for stack, weight in stacks.items() if name in stack}
        depths = [depth for stack, weight in through.items()
                  for depth, frame in enumerate(stack, 1) if frame == name for _ in range(weight)]
        expected = {
            "self": sum(weight for stack, weight in through.items() if stack[-1] == name),
            "total": sum(through.values()), "chains": len(through),
            "least_depth": min(depths), "greatest_depth": max(depths),
            "mean_depth": pytest.approx(sum(depths) / len(depths), abs=0.0051),
            "recursion": max(stack.count(name) for stack in through),
            "recursive_total": sum(through[stack] for stack in through if stack.count(name) > 1)}
        assert {key: row[key] for key in expected} == expected
        for key, own in (("callers", 1), ("callees", 0)):
            assert [(-link["weight"], link["function"]) for link in row[key]] == sorted(
                (-weight, pair[1 - own]) for pair, weight in links.items() if pair[own] == name)
        chains = [report["heaviest_chains"][place] for place in row["heaviest_chains"]]
        assert [(-chain["weight"], tuple(chain["frames"])) for chain in chains] == sorted(
            (-weight, stack) for stack, weight in through.items())[:5]


def test_threads_share_the_stacks_of_a_large_profile(tmp_path):
    """Each input has every stack of five frames from eight functions, once."""
    stacks = "".join(f"{';'.join(stack)} 1\n" for stack in itertools.product("abcdefgh", repeat=5))
    inputs = [tmp_path / name for name in "xyz"]
    for path in inputs:
        path.write_text(stacks)
    table = run("stats", "-j2", "--by", "input,function", "--format", "csv", *inputs).out
    assert [(int(row["self"]), int(row["total"])) for row in csv.DictReader(io.StringIO(table))
            ] == [(8**4, 8**5 - 7**5)] * 24


def test_a_function_in_the_terminal():
    text = b"main;walk;walk;walk;visit 6\nmain;emit;walk 3\nmain;emit 1\n"
    words = " ".join(run("stats", "--function", "^wa", input=text).out.split())
    assert "walk 3 30.00% 9 90.00%" in words and "main 0" not in words
    assert ("In 2 call chains, at depth 2 to 4, with a mean of 3.0 Recursive, up to 3 levels"
            in words)
    assert "caller weight of total main 6 66.67% walk 6 66.67% emit 3 33.33% callee" in words
    assert "matches no function" in run("stats", "--function", "zzz", input=text, status=1).err


def test_a_million_frames_deep_is_not_quadratic():
    text = "".join(f"f{index % 1000};" for index in range(10**6)) + "leaf 1\n"
    report = stats("--collapse-recursion", input=text.encode())
    assert len(report["heaviest_chains"]) == 1 and report["rows"][1]["recursion"] == 1000


def test_lines_agree_with_perf_report(record, nest):
    path = record("-F 1000", nest, "leaf", "plt")
    report = subprocess.run(["perf", "report", "-i", path, "--stdio", "--no-children", "-n",
                             "--dsos", "nest", "-s", "symbol,srcline"],
                            check=True, capture_output=True, text=True).stdout
    theirs = collections.Counter()
    for samples, line in re.findall(r"% +(\d+) +\[\.\] \S+ +(nest\.c:\d+)", report):
        theirs[line] += int(samples)
    ours = {os.path.basename(line): row["self_samples"]
            for line, row in rows_of(path, "--by", "line", key="line").items() if "nest.c" in line}
    assert len(theirs) > 1 and {line: count for line, count in ours.items() if count} == theirs
    only = rows_of(path, "--by", "line", "--function", "^innermost$", key="line")
    assert [row["self"] for row in only.values()] == [rows_of(path)["innermost"]["self"]]


@pytest.fixture
def two_events(plain, tmp_path):
    recording = Recording([Event("instructions", 0, 1), Event("cycles", 0), Event('=a,"b"', 4)])
    app = recording.start(100, "app", plain)
    for event, leaf, period in ((0, "alpha", 900), (1, "alpha", 100), (0, "alpha", 100),
                                (1, "alpha", 300), (1, "beta", 600), (0, "omega", 500),
                                (2, "beta", 6)):
        recording.sample(100, app.stack("main", leaf), event=event, period=period)
    return recording.write(tmp_path / "perf.data")


def test_ratios_are_of_sums(two_events):
    report = stats("--event", "instructions", "--per", "cycles")
    assert [(row["function"], row["cycles_self"], row["self_ratio"], row["total_ratio"])
            for row in report["rows"]] == [
        ("alpha", 400, 2.5, 2.5), ("omega", 0, None, None), ("main", 0, None, 1.5),
        ("beta", 600, 0, 0)]
    assert (report["per"], report["events"][0]["ratio"]) == ("cycles", 1.5)
    assert stats("--event", "0", "--event", "cycles", "--event", "0", "--per", "1") == report
    assert "A/B is 1.5" in run("stats", "--per", "cycles").out
    assert "no event 'nope'" in run("stats", "--per", "nope", status=1).err


def test_events_side_by_side(two_events):
    text = run("stats", "--event", "cycles", "--event", "2", "--per", "0", "--format", "csv").out
    rows = {row["function"]: row for row in csv.DictReader(io.StringIO(text))}
    keys = ("total", "'=a,\"b\"_total", "instructions_total", "'=a,\"b\"_total_ratio")
    assert [rows["main"][key] for key in keys] == ["1000", "6", "1500", "0.004"]


@pytest.fixture
def team(plain, tmp_path):
    recording = Recording()
    app = recording.start(100, "app", plain)
    for tid in (101, 102):
        recording.fork(100, 100, tid=tid)
        recording.comm(100, "worker", tid=tid)
    for tid, leaf, period in ((102, "alpha", 50), (100, "beta", 7), (101, "alpha", 10),
                              (102, "beta", 1)):
        recording.sample(100, app.stack("main", leaf), tid=tid, period=period, cpu=tid % 2)
    return recording.write(tmp_path / "perf.data")


def spread(row, kind):
    return [row[f"{kind}_{end}"] for end in "least mean greatest least_in greatest_in".split()]


def test_the_spread_across_threads(team):
    rows = rows_of("--across", "threads")
    assert spread(rows["alpha"], "self") == [0, 20, 50, "app-100/100", "worker-100/102"]
    assert spread(rows["beta"], "self")[3:] == ["worker-100/101", "app-100/100"]
    assert spread(rows["main"], "total") == [7, pytest.approx(68 / 3), 51, "app-100/100",
                                             "worker-100/102"]
    alpha = rows_of("--across", "threads", "--by", "comm,function")["alpha"]
    assert spread(alpha, "self") == [10, 30, 50, "worker-100/101", "worker-100/102"]
    assert spread(rows_of("--across", "cpus")["main"], "total") == [10, 34, 58, "cpu1", "cpu0"]
    assert "Total cost across processes" in run("stats", "--across", "processes").out


def test_the_spread_across_inputs(tmp_path):
    for name, text in (("a", "f 1\ng 5\n"), ("b", "f 9\n"), ("c", "f 2\ng 1\n")):
        (tmp_path / name).write_text(text)
    rows = rows_of("a", "b", "c", "--across", "inputs")
    assert [spread(rows[name], "self") for name in "fg"] == [[1, 4, 9, "a", "b"],
                                                             [0, 2, 5, "b", "a"]]
    assert "no thread IDs" in run("stats", "a", "--across", "threads", status=1).err


def test_a_root_is_one_more_caller(team):
    callers = rows_of("--root", "thread")["main"]["callers"]
    assert [(link["function"], link["weight"]) for link in callers] == [("worker", 61), ("app", 7)]
    assert stats("--root", "thread", "--by", "object") == stats("--by", "object")


def test_no_output_depends_on_the_threads(record, nest):
    path = record("-g -F 20000", nest, "family", "kernel")
    for options in ("--across threads --root process", "--by tid,function --collapse-recursion"):
        one, two = (run("stats", path, "--format", "json", "-j", jobs, *options.split()).out
                    for jobs in (1, 4))
        assert one == two


def on_a_terminal(width, *arguments, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    run("stats", *arguments, stdout=theirs, env=environment)
    os.close(theirs)
    text = b""
    with pytest.raises(OSError):  # which is how a terminal ends
        while True:
            text += os.read(ours, 65536)
    os.close(ours)
    return text.decode()


@pytest.mark.parametrize("width", [66, 80, 120])
def test_tables_fit_the_terminal(tmp_path, width):
    (tmp_path / "new").write_text(f"main;{'long::' * 30}name;leaf 123456789\nmain;漢{'字' * 70} 1\n")
    (tmp_path / "old").write_text("main;leaf 5\nmain;gone 70000\n")
    for options in ([], ["--function", "name"], ["--base", "old"], ["--across", "inputs"]):
        plain = on_a_terminal(width, "new", *options, NO_COLOR="1")
        assert "long::" in plain and "\x1b" not in plain
        assert max(len(line) + len(re.findall("[漢字]", line))
                   for line in plain.splitlines()) <= width
        colored = on_a_terminal(width, "new", *options)
        assert colored != plain == re.sub("\x1b\\[\\d+m", "", colored)
    assert "\x1b" not in on_a_terminal(width, "new", TERM="dumb") + run("stats", "new").out


def test_long_names_come_before_the_extra_columns(tmp_path):
    name = "engine::parser::" * 3 + "lex"
    (tmp_path / "long").write_text(f"main;{name} 5\n")
    (tmp_path / "short").write_text("main;lex 5\n")
    (tmp_path / "old").write_text("main 5\n")
    long, short = (on_a_terminal(100, new, "--base", "old").split("falls")[0]
                   for new in ("long", "short"))
    assert "total change" in short and "total change" not in long
    assert "parser::engine::parser::lex" in long


def test_names_keep_their_ends_and_differ_on_a_terminal(tmp_path):
    (tmp_path / "new").write_text("".join(
        f"main;{'scope::' * 9}lexer<{'Common, ' * 20}{kind}>::get 5\n"
        for kind in ("File", "Text")))
    rows = [line.split("  ")[0] for line in on_a_terminal(66, "new").splitlines() if "get" in line]
    assert len(rows) == len(set(rows)) == 2 and all(row.endswith("::get") for row in rows)


def headings(table):
    return re.split(r"  +", next(line for line in table.splitlines() if " self" in line))


def test_the_default_columns(simple):
    assert headings(run("stats", simple).out) == [
        "function", "self", "self%", "total", "total%", "object"]
    assert headings(run("stats", simple, "--by", "comm").out) == ["comm", "self", "self%"]
    assert headings(run("stats", input=b"a 1\nb 2\n").out) == ["function", "self", "self%"]


def chain_tree(function, *stacks):
    text = "".join(f"{stack}\n" for stack in stacks).encode()
    return run("stats", "--function", f"^{function}$", input=text).out.split("\n\n")[-1]


def test_heaviest_chains_are_a_tree_without_the_start_up_frames():
    assert chain_tree("walk", "_start;libc;main;walk;walk;walk;visit 6",
                      "_start;libc;main;emit;walk 3", "_start;libc;main;emit;walk;put 5",
                      "_start;libc;main;other 100") == """\
Hottest call chains, omitting 2 common outer frames
weight  of total  chain
    14   100.00%  main
     8    57.14%  ├─ emit
                  │  walk
     5    35.71%  │  ├─ put
     3    21.43%  │  └─ (self)
     6    42.86%  └─ walk ×3
                     visit
"""


@pytest.mark.parametrize("stacks, frames", [
    (["_start;main;rare;deep;f 1", "_start;main;usual 9"], "main rare deep f"),
    (["_start;main;caller;f;g 1"], "caller f g"),
    (["f;g 1"], "f g"),
    (["_start;main;f 2", "clone;worker;f 1"], "_start main f clone worker f")])
def test_the_tree_keeps_the_frames_that_tell_something(stacks, frames):
    lines = chain_tree("f", *stacks).splitlines()[2:]
    assert [line.split()[-1] for line in lines] == frames.split()


LONG_NAMES = [f"json::lexer<{'std::map<int, char>, ' * 60}{kind}>::get"
              for kind in ("File", "Text")]


@pytest.mark.parametrize("command", [
    "stats", "stats --function get", "stats --base old", "stats --across inputs",
    "chains --by function"])
def test_long_names_in_a_pipe(tmp_path, command):
    (tmp_path / "new").write_text(f"main;{';'.join(LONG_NAMES * 8)} 90\nmain;{LONG_NAMES[0]} 5\n")
    (tmp_path / "old").write_text(f"main;{LONG_NAMES[0]} 80\n")
    table = run(*command.split(), "new").out
    assert max(map(len, table.splitlines())) <= 160
    assert len(set(re.findall(r"lexer<[^ ]*(File|Text)[^ ]*>::get", table))) == 2
    for form in ("csv", "json"):
        data = run(*command.split(), "new", "--format", form).out
        assert all(name in data for name in LONG_NAMES)


def test_long_names_in_the_charts():
    text = "".join(f"{'outer;inner;' * 20}{name} 5\n" for name in LONG_NAMES).encode()
    svg = ElementTree.fromstring(run("chains", "--by", "function", "--format", "svg",
                                     input=text).out)
    chains = [label.text for label in svg.findall(".//{*}text") if " > " in label.text]
    assert len(set(chains)) == 2 and all(chain.endswith("::get") for chain in chains)
    assert set(LONG_NAMES) <= {title.text for title in svg.findall(".//{*}title")}


def test_the_detail_has_the_whole_name():
    table = run("stats", "--function", "File", input=f"{LONG_NAMES[0]} 1\n".encode()).out
    assert LONG_NAMES[0] in table.replace("\n", "")


@pytest.mark.parametrize("unit, value, whole, heading, cell", [
    ("bytes", 3 << 19, "1.50 MiB", "self", "1.50 MiB"), ("bytes", 999, "999 B", "self", "999 B"),
    ("kilobytes", 2048, "2.00 MiB", "self", "2.00 MiB"),
    ("microseconds", 1500, "1.50 ms", "self", "1.50 ms"),
    ("seconds/1000", 25, "25.0 ms", "self", "25.0 ms"),
    ("joules", 1500, "1,500 joules", "self (joules)", "1,500")])
def test_units(unit, value, whole, heading, cell):
    profile = message((1, message((1, 1), (2, 2))), (2, message((2, value))), (6, b""),
                      (6, b"cost"), (6, unit.encode()))
    summary, _, *rows = run("stats", input=profile).out.splitlines()
    assert summary == f"cost: {whole}"
    assert [re.split("  +", row)[1] for row in rows] == [heading, cell]


@pytest.mark.parametrize("period, summary", [(1, "3"), (1000, "3,000 in 3 samples")])
def test_the_summary_does_not_repeat_a_count(plain, period, summary):
    recording = Recording([Event("context-switches", 1, 3)])
    app = recording.start(100, "app", plain)
    for _ in range(3):
        recording.sample(100, app.stack("main"), period=period)
    assert run("stats", input=recording.as_file()).out.startswith(f"context-switches: {summary}\n")
