"""Focus, ignore, hide, recursion, granularity and roots."""
import gzip
import json
import re

import pytest

from support.product import counts, folded, run, stats
from support.writer import Event, Recording, branch

STACKS = b"main;parse;lex 1\nmain;parse 2\nmain;emit;f2;lex 4\nidle 8\n"
CYCLE = ";".join(f"f{index}" for index in range(32))


def lines(*options, text=STACKS):
    return run("folded", *options, input=text).out.splitlines()


def self_and_total(*arguments, **more):
    return {row["function"]: (row["self"], row["total"])
            for row in stats(*arguments, **more)["rows"]}


@pytest.mark.parametrize("options, expected", [
    ("--focus parse", ["main;parse 2", "main;parse;lex 1"]),
    ("--focus ^id --focus emit", ["idle 8", "main;emit;f2;lex 4"]),
    ("--focus lex --ignore parse", ["main;emit;f2;lex 4"]),
    ("--hide lex|idle", ["main;emit;f2 4", "main;parse 3"]),
    ("--focus parse --hide parse", ["main 2", "main;lex 1"]),
    ("--ignore main --hide main", ["idle 8"]),
    ("--focus= --ignore main", ["idle 8"])])
def test_filters(options, expected):
    assert lines(*options.split()) == expected


@pytest.mark.parametrize("expression", [
    r"f\d", r"^[\w]+$", r"(?i)^F", r"(?:a|f)\D", r"\bstd", r"[\]\-]", r"\<int\>", r"d+?:", r"\(\)$",
    r"[^\d\w]", r"\s", r"[]]", r"2{2}"])
def test_expressions_mean_what_they_do_elsewhere(expression):
    names = ["f22", "fd", "Fa", "std::v<int>", "a[]", "x-y", "op ()", "int", "nonstd", "a:b"]
    kept = lines("--focus", expression, text="".join(f"{name} 1\n" for name in names).encode())
    assert kept == sorted(f"{name} 1" for name in names if re.search(expression, name))


def test_a_filter_that_matches_nothing_says_so():
    assert "--hide matches no" in run("folded", "--hide", "zzz", input=STACKS).err
    assert "match the filters" in run("folded", "--focus", "zzz", input=STACKS, status=1).err


def test_filters_agree_with_pprof(record, nest, pprof):
    path = record("-g", nest, "leaf", "plt", "kernel")
    run("pprof", path, "-o", "whole.pb.gz")

    def top(*arguments):
        table = pprof("-top", "-unit=ns", "-nodefraction=0", *arguments)
        return {name: (int(own), int(total)) for own, total, name in
                re.findall(r"(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (\S+)", table)}
    for options in ("-focus=^inlined$", "-ignore=libc.so -hide=^leaf$", r"-hide=nest\.c$",
                    "-focus=calls_ -ignore=syscall_64 -hide=^(middle|innermost)$|kallsyms"):
        expected = top(*options.split(), "whole.pb.gz")
        assert expected and self_and_total(path, *options.split()) == expected
    run("pprof", path, *options.split(), "-o", "part.pb.gz")
    assert top("part.pb.gz") == expected
    assert b"innermost" not in gzip.decompress(open("part.pb.gz", "rb").read())


@pytest.mark.parametrize("stack, collapsed", [
    ("m;f;f;f;g", "m;f;g"), ("a;b;a;b;b;c", "a;b;c"), ("a;b;a", "a;b;a"),
    ("m;a;b;c;a;b;c;a;b;c;a", "m;a;b;c;a"), ("f;" * 10**5 + "g", "f;g"),
    (f"{CYCLE};{CYCLE}", CYCLE), (f"{CYCLE};x;{CYCLE};x", f"{CYCLE};x;{CYCLE};x")], ids=range(7))
def test_recursion_collapses(stack, collapsed):
    assert lines("--collapse-recursion", text=f"{stack} 3\n".encode()) == [f"{collapsed} 3"]


def test_collapsing_changes_no_cost(record, nest):
    path = record("-g", nest, "deep")
    assert self_and_total(path, "--collapse-recursion") == self_and_total(path)
    stacks = folded(path, "--collapse-recursion", "--inline")
    assert "nest;[truncated];recurse;leaf;inlined_[i];innermost_[i]" in stacks


@pytest.fixture
def layered(nest, plain, tmp_path):
    recording = Recording()
    app = recording.start(100, "app", nest)
    library = recording.load(100, plain, base=0x10000000)
    recording.sample(100, library.stack("alpha", "beta") + app.stack("main", "outer"))
    recording.sample(100, app.stack("main", "outer"))
    return recording.write(tmp_path / "perf.data"), app


def test_granularity(layered, pprof):
    path, app = layered
    assert counts(path, "--granularity", "object") == {"app;[nest];[plain]": 1, "app;[nest]": 1}
    assert counts(path, "--granularity", "line") == counts(path, "--srcline") != counts(path)
    assert counts(path, "--granularity", "function") == counts(path)
    # A caller's address is its return address less one.
    main, outer = app.inside("main") - 1 - app.base, app.inside("outer") - app.base
    assert f"app;main <{main:x}>;outer <{outer:x}>" in counts(path, "--granularity", "address")
    for grain, keys in (("line", "function,line"), ("address", "function,address"),
                        ("object", "object")):
        assert run("stats", path, "--granularity", grain, "--format", "csv").out.startswith(keys)

    run("pprof", path, "--granularity", "function", "-o", "out.pb.gz")
    raw = pprof("-raw", "out.pb.gz")
    assert raw.count("0x0 M=1 outer :0") == 1 and "nest.c" not in raw
    assert "use the original perf.data" in run("folded", "--granularity", "object", input=STACKS,
                                               status=1).err


@pytest.fixture
def threads(plain, tmp_path):
    recording = Recording()
    app = recording.start(100, "my app", plain)
    for tid, name in ((101, "pool-1"), (102, "pool-22")):
        recording.fork(100, 100, tid=tid)
        recording.comm(100, name, tid=tid)
    for tid, cpu, leaf in ((102, 0, "beta"), (100, 1, "main"), (101, 0, "alpha"), (102, 0, "beta")):
        recording.sample(100, app.stack(leaf), tid=tid, cpu=cpu)
    recording.write(tmp_path / "perf.data")


@pytest.mark.parametrize("root, expected", [
    ("thread", "my_app;main 1,pool-1;alpha 1,pool-22;beta 2"),
    ("pool", "my_app;main 1,pool-;alpha 1,pool-;beta 2"),
    ("process", "my_app-100;alpha 1,my_app-100;beta 2,my_app-100;main 1"),
    ("cpu", "cpu0;alpha 1,cpu0;beta 2,cpu1;main 1"),
    ("input", "perf.data;alpha 1,perf.data;beta 2,perf.data;main 1"),
    ("none", "alpha 1,beta 2,main 1")])
def test_roots(threads, root, expected):
    assert run("folded", "--weight", "samples", "--root", root).out.split("\n")[:-1] == \
        expected.split(",")
    rooted = run("pprof", "--root", root).stdout
    assert [line.replace("my app", "my_app") for line in
            lines("--weight", "samples", "--root", "none", text=rooted)] == expected.split(",")


def test_a_flame_chart_follows_each_cpu(threads):
    svg = run("flamegraph", "--flamechart", "--root", "cpu", "--ignore", "^main$").out
    assert re.findall(r"<title>(\S+)", svg) == ["all", "cpu0", "beta", "alpha", "beta"]


def test_a_root_that_was_not_recorded():
    recording = Recording([Event(fields="ip tid time period")])
    recording.sample(1, [1])
    assert "--sample-cpu" in run("folded", "--root", "cpu", input=recording.as_file(), status=1).err


def test_branches_and_chains(plain):
    recording = Recording([Event("cycles", 0, fields="ip tid time period branches", branch_type=8)])
    app = recording.start(100, "app", plain)
    edges = [("main", "alpha"), ("alpha", "beta"), ("omega", "main")]
    recording.sample(100, app.stack("main"),
                     branches=[(app.start(one), app.start(other)) for one, other in edges])

    def ask(command, *options, **more):
        return run(command, "--format", "json", *options, input=recording.as_file(), **more)

    def branches(*options):
        return {(row["from"], row["to"]): row["count"]
                for row in json.loads(ask("branches", *options).out)["rows"]}
    assert set(branches("--focus", "^alpha$")) == set(edges[:2])
    assert set(branches("--ignore", "^beta$", "--hide", "^omega$")) == set(edges[:1])
    assert branches("--granularity", "object") == {("[plain]", "[plain]"): 3}
    assert "no branches match" in ask("branches", "--ignore", ".", status=1).err
    (share,) = json.loads(ask("chains", "--granularity", "object").out)["shares"]
    assert (share["function"], share["entries"], share["containing"]) == ("[plain]", 3, 1)
    report = json.loads(run("chains", "--format", "json", "--by", "function", "--focus", "emit",
                            "--hide", "f2", input=STACKS).out)
    assert {row["function"] for row in report["shares"]} == {"main", "emit", "lex"}


def test_filters_take_a_chain_of_branches_for_a_stack_of_its_sources(plain):
    recording = Recording([Event("cycles", 0, fields="ip tid time period branches", branch_type=8)])
    app = recording.start(100, "app", plain)
    for names in "alpha main", "beta alpha main", "omega main", "":
        recording.sample(100, ip=app.start("measure"), branches=[
            branch(app.start(name), app.start("measure"), len(name)) for name in names.split()])

    def ask(*options, **more):
        return run("chains", "--by", "function", "--format", "json", *options,
                   input=recording.as_file(), **more)

    def chains(*options):
        told = json.loads(ask(*options).out)
        assert told["samples_without_chain"] == 1
        assert sum(row["cycles"] for row in told["shares"]) == sum(
            row["cycles"] for row in told["frequent"])
        return {row["chain"]: row["cycles"] for row in told["frequent"]}
    assert ask("--focus", ".").out == ask().out
    assert chains("--focus", "^alpha$") == {"main > alpha": 9, "main > alpha > beta": 13}
    assert chains("--ignore", "^(beta|measure)$") == {"main > alpha": 9, "main > omega": 9}
    assert chains("--focus", "^beta$", "--hide", "^alpha$") == {"main > beta": 8}
    assert "no chains match" in ask("--focus", "^measure$", status=1).err
    assert "no recursion" in ask("--collapse-recursion", status=1).err


@pytest.mark.parametrize("arguments, hint", [
    ("folded --focus (", "regular expression"), (r"folded --hide \pL", "regular expression"),
    ("folded --hide [a", "regular expression"), ("folded --ignore a\\", "regular expression"),
    ("folded --granularity file", "function, line"), ("folded --root=", "process"),
    ("folded --root cpu --tid", "choose one"), ("chains --granularity line", "function or object"),
    ("stats --granularity function --by line", "choose one"), ("info --focus x", "`folded`")])
def test_wrong_usage(arguments, hint):
    assert hint in run(*arguments.split(), status=2).err


@pytest.mark.parametrize("name", [
    "pthread_mutex_lock@@GLIBC_2.2.5", "__GI___libc_read", "int java.lang.String.indexOf(int)",
    "JS:*parse /srv/lib/a.js:10:5", f"void json::lexer<{'json::value, ' * 9}char>::get<int>",
    f"{'outer_scope::' * 9}get"])
def test_a_name_from_a_table_matches_an_anchored_pattern(name):
    text = f"main;{name} 5\nmain;other 1\n".encode()
    shown = re.search(r"^function .*\n(.*?)  ", run("stats", input=text).out, re.M)[1]
    assert shown != name
    pattern = "^" + re.sub(r"[][().*+?^$|]", r"\\\g<0>", shown) + "$"
    for option, value, expected in [
            ("--focus", pattern, f"main;{name} 5\n"), ("--ignore", pattern, "main;other 1\n"),
            ("--hide", pattern, "main 5\nmain;other 1\n"), ("--show", pattern, f"{name} 5\n"),
            ("--show-from", pattern, f"{name} 5\n"),
            ("--rename", f"{pattern}=f", "main;f 5\nmain;other 1\n")]:
        assert run("folded", option, value, input=text).out == expected
    assert [row["function"] for row in stats("--function", pattern, input=text)["rows"]] == [name]
