"""Names as data: --names simple, --rename, --show, --show-from and the patterns of --comms."""
import re
import shutil
import subprocess
from collections import Counter

import pytest

from support.jitdump import Jitdump
from support.manual import TOP
from support.product import counts, run, stats
from support.writer import USUAL_FIELDS, Event, Recording, branch

PID = 4190001
CODE = 0x50000
STACKS = b"main;run;parse;lex 1\nmain;run;emit;run;put 2\nmain;put 4\nidle 8\n"


def lines(*options, text=STACKS):
    return run("folded", *options, input=text).out.splitlines()


def with_map(tmp_path, *stacks):
    """Each stack is a list of names from a perf map, root first."""
    names = sorted({name for stack in stacks for name in stack})
    (tmp_path / f"perf-{PID}.map").write_text(
        "".join(f"{CODE + 16 * i:x} 10 {name}\n" for i, name in enumerate(names)))
    recording = Recording()
    recording.comm(PID, "vm")
    recording.mmap(PID, CODE, 0x10000, "//anon")
    for stack in stacks:
        recording.sample(PID, [CODE + 16 * names.index(name) + 4 for name in reversed(stack)])
    return recording.write(tmp_path / "perf.data")


def test_simple_names(tmp_path):
    section = (TOP / "docs/languages.md").read_text().split("## Simple names")[1]
    documented = dict(re.findall(r"\| `([^`]+)` \| `([^`]+)` \|", section))
    assert len(documented) == 10
    expected = documented | {
        "std::pair<int, long> ns::f<a<b>, (1)<(2)>(int (*)(char)) const &": "ns::f",
        "std::operator<< <std::char_traits<char> >": "std::operator<<",
        "a::less<int>::operator()<long>": "a::less::operator()",
        "a::T<int>::operator unsigned long() const": "a::T::operator unsigned long",
        "f[abi:cxx11](int)::{lambda(int)#2}::operator()(int) [clone .cold]":
            "f::{lambda#2}::operator()",
        "non-virtual thunk to A<int>::~A()": "non-virtual thunk to A::~A",
        "<alloc::raw::Buffer<u8>>::grow::<T>::h0123456789abcdef": "alloc::raw::Buffer::grow",
        "core[0123456789abcdef]::slice::<impl [T]>::sort": "core::slice::<impl [T]>::sort",
        "github.com/a/b.(*Map[go.shape.int]).Put.func1": "github.com/a/b.(*Map).Put.func1",
        "byte[] a.B$C.<init>(java.lang.String[], int)": "a.B$C.<init>",
        "Ljava/lang/String;hashCode()I": "java.lang.String.hashCode",
        "void [App] A::Parse(int32)[OptimizedTier1]": "A::Parse",
        "LazyCompile:~get size node:internal/a:1:2": "JS:get size",
        "py::f.<locals>.<lambda>:<frozen os>": "py::f.<locals>.<lambda>",
        "load (lib/a.py:12)": "load",
        "puts@plt": "puts@plt", "StubRoutines (1)": "StubRoutines (1)",
        "RegExp:<a>(b)": "RegExp:<a>(b)", "-[View draw:]": "-[View draw:]"}
    path = with_map(tmp_path, list(expected))
    (stack,) = counts(path, "--names", "simple")
    assert stack.split(";")[1:] == list(expected.values())


def test_tiers_merge_and_their_position_becomes_the_frames(tmp_path, pprof):
    path = with_map(tmp_path, ["JS:*parse /srv/a.js:10:5"], ["JS:^parse /srv/a.js:10:5"],
                    ["JS:~parse file:///my%20app/b.mjs:7:1"])
    simple = (path, "--names", "simple")
    assert [(row["function"], row["self_samples"]) for row in stats(*simple)["rows"]] == [
        ("JS:parse", 3)]
    assert {row["line"]: row["self_samples"] for row in stats(*simple, "--by", "line")["rows"]} == {
        "/srv/a.js:10": 2, "/my app/b.mjs:7": 1}
    run("pprof", *simple, "-o", "out.pb.gz")
    assert "JS:parse /srv/a.js:10" in pprof("-raw", "out.pb.gz")
    assert counts(*simple, "--focus", r"^JS:\*") == {"vm;JS:parse": 1}
    assert counts(*simple, "--focus", "^JS:parse$") == {"vm;JS:parse": 3}


def test_a_line_from_a_jitdump_is_kept(tmp_path):
    dump = Jitdump(PID).lines(1, CODE, [(0, b"/a.js", 14)]).load(1, CODE, "JS:*f /a.js:10:1")
    (tmp_path / f"jit-{PID}.dump").write_bytes(bytes(dump))
    recording = Recording()
    recording.comm(PID, "vm")
    recording.mmap(PID, CODE, 0x10000, "//anon")
    recording.mmap(PID, 0x1000, 0x1000, tmp_path / f"jit-{PID}.dump")
    recording.sample(PID, [CODE + 1])
    assert counts(recording.write(tmp_path / "perf.data"), "--names", "simple", "--srcline") == {
        "vm;JS:f:a.js:14": 1}


def test_both_sides_of_a_comparison_are_simplified(tmp_path):
    (tmp_path / "old.folded").write_text("main;f<int> 1\nmain;f<char> 2\nmain;[libz.so.1] 1\n")
    assert lines("--base", "old.folded", "--names", "simple", text=b"main;f<long> 5\n") == [
        "main;[libz.so.1] 1 0", "main;f 3 5"]


@pytest.mark.parametrize("rules, name, expected", [
    ([r"_\d+="], "a_1_b_22", "a_b"), ([".*=x"], "abc", "x"), (["^=lib::"], "f", "lib::f"),
    ([r"(\w+)::(\w+)(!)?=\2 of $1\3"], "a::b", "b of a"), ([r"b=\$1\=$\\"], "ab", "a$1=$\\"),
    (["operator===equal"], "T::operator==", "T::equal"), (["a=b", "b=c"], "ab", "cc"),
    (["f="], "f", "f"), ([r".=\0\0\0\0\0\0"], "abc", "aaaaaabbbbbbcccccc")])
def test_rename(rules, name, expected):
    options = [word for rule in rules for word in ("--rename", rule)]
    assert lines(*options, text=f"{name} 1\n".encode()) == [f"{expected} 1"]


def test_renamed_functions_merge(simple, pprof):
    assert counts(simple, "--rename", "^(alpha|beta)$=greek") == {"app;main;greek": 4}
    run("pprof", simple, "--rename", "^(alpha|beta)$=greek", "-o", "out.pb.gz")
    assert re.search(r"100% +\S+ +100%  greek", pprof("-top", "out.pb.gz"))


def test_faults_of_rename():
    for rule, remedy in (("abc", "REGEX=TEXT"), ("=x", "REGEX=TEXT"), ("(=x", "regular expression"),
                         (r"a=\1", "groups")):
        assert remedy in run("folded", "--rename", rule, input=STACKS, status=2).err
    assert "--rename matches no" in run("folded", "--rename", "zzz=y", input=STACKS).err
    assert "backtracks" in run("folded", "--rename", "^(a|aa)+$=x", input=b"a" * 80 + b"b 1\n",
                               status=1).err


@pytest.mark.parametrize("options, expected", [
    ("--show run|put", ["put 4", "run 1", "run;run;put 2"]),
    ("--show run|put --hide put", ["run 1", "run;run 2"]),
    ("--show-from run", ["run;emit;run;put 2", "run;parse;lex 1"]),
    ("--show-from run|put --hide run", ["put 6"]),
    ("--show-from emit --focus main", ["emit;run;put 2"]),
    ("--show-from run --collapse-recursion --hide emit", ["run;parse;lex 1", "run;put 2"])])
def test_show_and_show_from(options, expected):
    assert lines(*options.split()) == expected


@pytest.mark.parametrize("option", ["--show", "--show-from"])
def test_showing_nothing_says_so(option):
    said = run("folded", option, "zzz", input=STACKS, status=1).err
    assert f"{option} matches no" in said and f"filters: {option};" in said


@pytest.mark.slow
def test_show_and_show_from_agree_with_pprof(nest, plain, tmp_path, pprof):
    recording = Recording()
    app = recording.start(100, "app", nest)
    library = recording.load(100, plain, base=0x10000000)
    for address, _ in app.instructions("leaf"):
        recording.sample(100, [address, *app.stack("main", "outer")])
    recording.sample(100, library.stack("alpha", "beta") + app.stack("main", "outer"))
    run("pprof", recording.write(tmp_path / "perf.data"), "--no-infer", "-o", "whole.pb.gz")
    for options in ("-show=^(outer|innermost)$", "-show=plain$", "-show_from=^inlined$",
                    "-show_from=plain$", "-show_from=^(outer|leaf)$ -hide=^outer$"):
        table = pprof("-top", "-unit=ns", "-nodefraction=0", *options.split(), "whole.pb.gz")
        expected = {name: (int(own), int(total)) for own, total, name in
                    re.findall(r"(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (\S+)", table)}
        ours = [f"-{option}" for option in options.replace("_", "-").split()]
        found = {row["function"]: (row["self"], row["total"])
                 for row in stats("--no-infer", *ours)["rows"]}
        assert expected and found == expected


def test_branches_are_renamed_and_shown(plain):
    recording = Recording([Event("cycles", 0, fields=USUAL_FIELDS + " branches", branch_type=8)])
    app = recording.start(100, "app", plain)
    recording.sample(100, app.stack("main"), branches=[
        branch(app.start(one), app.start(other))
        for one, other in (("main", "alpha"), ("main", "beta"), ("omega", "main"))])
    rows = run("branches", "--format", "csv", "--rename", "alpha|beta=greek", "--show",
               "^(main|greek)$", input=recording.as_file()).out.splitlines()[1:]
    assert len(rows) == 1 and rows[0].startswith("main,greek,") and ",2," in rows[0]


@pytest.mark.parametrize("patterns, expected", [
    ("worker-*", ["worker-1", "worker-22"]), ("worker-?,main", ["main", "worker-1"]),
    ("worker-[!1]*", ["worker-22"]), ("GC_Thread#*", ["GC_Thread#0"]), ("GC T*", ["GC_Thread#0"]),
    ("kworker*", ["kworker/0:1"]), ("[x]", ["[x]"]), ("ma", [])])
def test_comms_takes_shell_patterns(patterns, expected):
    recording = Recording()
    for tid, name in enumerate(["main", "worker-1", "worker-22", "GC Thread#0", "kworker/0:1",
                                "[x]"], 100):
        recording.comm(100, name, tid=tid)
        recording.sample(100, [1], tid=tid)
    found = counts("--comms", patterns, input=recording.as_file(), status=0 if expected else 1)
    assert sorted(stack.split(";")[0] for stack in found) == expected


def test_a_trace_keeps_its_calls_and_lists_simple_names(traced, built, data, tmp_path):
    program = shutil.copy(built("flows.c", "-static"), tmp_path / "app")
    trace = traced(program, "recursion").encode(data)
    subprocess.run(["objcopy", "--redefine-sym", "fibonacci=_Z3fibIiEvi", program], check=True)
    expected = Counter(
        line.split("\t")[3].strip()
        for line in run("trace", "--names", "simple", trace).out.splitlines())["fib"]
    (row,) = stats(trace, "--names", "simple", "--show-from", "^fib$", "--function", "fib")["rows"]
    assert row["function"] == "fib" and row["calls"] == expected > 1
    assert [caller["function"] for caller in row["callers"]] == ["fib"]
