"""HPCToolkit databases as inputs."""
import gzip
import os
from pathlib import Path

import pytest

from support.hpctoolkit import TIME, experiment, main, program, scope
from support.product import folded, info, run, stats

WHOLE = experiment(TIME, program())
STACKS = {"app;main": 5000, "app;main;loop at app.c:12": 3,
          "app;main;loop at app.c:12;Vec::dot": 20, "app;main;loop at app.c:12;exp": 400}


def own(rows, key):
    return {row[key]: row["self"] for row in rows if row["self"]}


@pytest.mark.parametrize("text", [
    WHOLE,
    experiment(TIME[:1], program(lambda inclusive, _: [inclusive])),
    experiment(TIME[1:], program(lambda _, exclusive: [exclusive])),
    experiment(TIME, program(lambda _, exclusive: [None, exclusive])),
    gzip.compress(WHOLE), WHOLE.decode().encode("utf-16")], ids=range(6))
def test_each_cost_counts_once_whichever_values_are_given(text):
    done = run("folded", input=text)
    assert (done.out, done.err) == ("".join(f"{s} {n}\n" for s, n in sorted(STACKS.items())), "")


def test_loops_and_inlined_functions_are_frames_with_lines():
    loop = "app;main:app.c:12;loop at app.c:12:app.c"
    assert folded("--srcline", input=WHOLE) == {
        "app;main:app.c:11": 5000, f"{loop}:13": 3, f"{loop}:14;Vec::dot:vec.h:4": 20,
        f"{loop}:15;exp": 400}
    assert folded("--srcline", "--no-inline", input=WHOLE) == {
        "app;main:app.c:11": 5000, "app;main:app.c:13": 3, "app;main:app.c:14": 20,
        "app;main:app.c:15;exp": 400}
    assert own(stats("--by", "object", input=WHOLE)["rows"], "object") == {
        "/bin/app": 5023, "/lib/libm.so": 400}
    assert "Vec::dot(Vec const&) const 20" in run("folded", "--names", "full", input=WHOLE).out
    assert "loop at app.c:12" in run("flamegraph", input=WHOLE).out


def test_pprof_keeps_it_all():
    profile = run("pprof", input=WHOLE).stdout
    for options in ([], ["--srcline"], ["--no-inline"]):
        assert folded(*options, input=profile) == folded(*options, input=WHOLE)


@pytest.mark.parametrize("name", ["experiment.xml", "experiment.xml.gz"])
def test_a_directory_and_its_copies_of_sources(name):
    Path("db/src/home").mkdir(parents=True)
    Path("db/src/home/app.c").touch()
    Path("db", name).write_bytes(gzip.compress(WHOLE) if name.endswith("gz") else WHOLE)
    copy = os.path.realpath("db/src/home/app.c")
    for path in ("db", f"db/{name}"):
        lines = own(stats(path, "--by", "line")["rows"], "line")
        assert (lines[f"{copy}:11"], lines["./src/home/vec.h:4"]) == (5000, 20)


def test_stand_ins_for_names_and_callers():
    unnamed = scope("PF", scope("S", v=[7]), n="<unknown procedure> 0x4a0 [libm.so]", lm=2, f=3)
    text = experiment(["cycles"], scope("PF", scope("C", unnamed), n="<partial call paths>", lm=1))
    assert folded("--addrs", input=text) == {"app;[truncated];[libm.so <4a0>]": 7}
    assert info(input=text)["truncated_percent"] == 100


def test_ranks_and_threads_are_contexts_of_one_event():
    names = [f"cycles{who} ({kind})" for who in (":Sum", ".[0,0]", ".[0,1]", ".[12,0]")
             for kind in "IE"]
    values = [7, 7, 1, 1, 2, 2, 4, 4]
    text = experiment(names, main(scope("S", v=values), v=values))
    assert [(e["name"], e["period"]) for e in info(input=text)["events"]] == [("cycles", 7)]
    assert folded("--tid", input=text) == {"app-0/0;main": 1, "app-0/1;main": 2, "app-12/0;main": 4}
    assert own(stats("--by", "pid", input=text)["rows"], "pid") == {0: 3, 12: 4}
    assert folded("--pids", "12", input=text) == {"app;main": 4}
    assert folded("--tids", "0", input=text) == {"app;main": 5}


@pytest.mark.parametrize("option, cause", [
    ("--pids=0", "--metric thread"), ("--cpus=0", "no timestamps"),
    ("--time=0,1", "no timestamps")])
def test_filters_that_cannot_apply(option, cause):
    assert cause in run("folded", option, input=WHOLE, status=1).err


@pytest.mark.parametrize("command", ["heatmap", "stats --by address"])
def test_there_are_no_instructions_to_show(command):
    assert "no instruction addresses" in run(*command.split(), input=WHOLE, status=1).err


def test_only_metrics_that_add_up_become_events():
    statistics = [f"T (s):{kind} (I)" for kind in ("Mean", "Mean:num-src", "StdDev", "Min", "Max")]
    statistics.append(("ratio:Sum (I)", '<MetricFormula t="view" frm="#1/#2"/>'))
    sums = [("T (sec):Sum (I)", '<MetricFormula t="combine" frm="sum($0, $0)"/>'
             '<MetricFormula t="finalize" frm="$0"/>'), "COPY:H2D (B):Sum (I)",
            ("ticks", '<Info><NV n="units" v="samples"/><NV n="period" v="100"/></Info>')]
    events = info(input=experiment(sums + statistics, main(scope("S", v=[2] * 9))))["events"]
    assert [(e["name"], e["unit"], e["period"]) for e in events] == [
        ("T (sec)", "seconds", 2), ("COPY:H2D (B)", "bytes", 2), ("ticks", "count", 200)]
    mixed = experiment(sums + statistics, main(scope("S", v=[2] * 9)))
    assert run("folded", input=mixed).err.count("such as T (s):Mean (I), are left out") == 1
    assert "left out" not in run("folded", "-q", input=mixed).err
    assert "left out" not in run("folded", input=experiment(sums, main(scope("S", v=[2] * 3)))).err
    only = experiment(statistics, main(scope("S", v=[2] * 6)))
    assert "cannot be summed" in run("folded", input=only, status=1).err


def test_fractions_are_exact_and_merge():
    def calling(total, part):
        return experiment(["T (sec) (I)"], main(scope("PF", n="f", v=[part]), v=[total]))

    Path("a").write_bytes(calling(0.3, 0.1))
    Path("b").write_bytes(calling(2, "1.25e-05"))
    assert run("folded", "a").out == "app;main 0.2\napp;main;f 0.1\n"
    assert run("folded", "a", "b").out == "app;main 2.1999875\napp;main;f 0.1000125\n"
    assert "2^63" in run("folded", input=calling("1e19", 1), status=1).err


def test_rounding_is_no_cost_but_a_contradiction_is_damage():
    def with_total(total):
        callees = (scope("PF", n=name, v=["1.23456e+06"]) for name in "fg")
        return experiment(["cycles (I)"], main(*callees, v=[total]))

    callees = {"app;main;f": 1234560, "app;main;g": 1234560}
    for total in ("2.46911e+06", "2.46913e+06"):
        assert folded(input=with_total(total)) == callees
    assert folded(input=with_total("2.46922e+06")) == {**callees, "app;main": 100}
    assert folded(input=with_total(5), status=3) == callees


@pytest.mark.parametrize("name, content, cause", [
    ("meta.db", b"HPCTOOLKITmeta\4\0", "meta.db kind"),
    ("experiment.xml", experiment(TIME, main(scope("S")), head='<MetricDBTable><MetricDB i="0" '
                                  'n="TIME" db-glob="*.metric-db"/></MetricDBTable>'), "metric-db"),
    ("experiment.xml", WHOLE.replace(b"SecCallPath", b"SecFlat"), "flat")], ids=range(3))
def test_values_that_lie_elsewhere(name, content, cause):
    Path("db").mkdir()
    Path("db", name).write_bytes(content)
    message = run("folded", "db", status=1).err
    assert cause in message and "unsupported" in message and "--metric sum" in message


@pytest.mark.parametrize("ending, cause", [(b"<C l=", "truncated"), (b"</PF>", "mismatched tag")])
def test_what_precedes_a_fault_is_kept_and_the_rest_is_unknown(ending, cause):
    sound = WHOLE[:WHOLE.index(b"<C ")]
    Path("cut.xml").write_bytes(sound + ending)
    expected = {stack.replace("exp", "[unknown]"): weight for stack, weight in STACKS.items()}
    assert folded("cut.xml", status=3) == expected
    message = run("folded", "cut.xml", status=3).err
    assert f"cut.xml: line {len(sound.splitlines()) + 1} " in message and cause in message


def test_a_cut_anywhere_is_noticed():
    for size in range(60, len(WHOLE) - 2, 37):
        assert "truncated" in run("folded", input=WHOLE[:size], status=(1, 3)).err
    assert folded(input=gzip.compress(WHOLE)[:-4], status=3) == STACKS


def test_bad_values_are_left_out_by_line():
    statements = [scope("S", v=[value]) for value in (4, -1, "nan", "1,5", "")]
    done = run("folded", status=3, input=experiment(
        ["cycles"], main(*statements, scope("S", v=[None, 1]), scope("PF", n=99, v=[2]))))
    assert done.out == "app;main 4\napp;main;[unknown] 2\n"
    assert [int(line.split()[4]) for line in done.err.splitlines()] == [10, 12, 14, 16, 18, 20]


def test_entities_are_neither_expanded_nor_opened():
    os.mkfifo("outside")  # opening it would block
    bomb = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    for declarations in (bomb, '<!ENTITY e9 SYSTEM "outside">',
                         '<!ENTITY % outer SYSTEM "outside"> %outer;'):
        text = experiment(TIME, "&e9;", program(), prolog=f"<!DOCTYPE x [{declarations}]>")
        assert "declares an XML entity" in run("folded", input=text, status=1).err
    prolog = '<!DOCTYPE x SYSTEM "outside" [<!-- <!ENTITY -->]>'
    assert folded(input=experiment(TIME, program(), prolog=prolog)) == STACKS


def test_names_stay_text():
    text = experiment(["cycles"], main(n="a;b\n<script>", v=[1]))
    assert run("folded", input=text).out == "app;a:b\\x0a<script> 1\n"
    assert "<script>" not in run("flamegraph", input=text).out.split("a;b", 1)[1][:40]


@pytest.mark.parametrize("tag, attributes, frame, depth", [
    ("PF", 'n="f"', "f", 10**6), ("L", 'l="5"', "loop at app.c:5", 10**4)])
@pytest.mark.slow
def test_a_very_deep_tree(tag, attributes, frame, depth):
    nest = f"<{tag} {attributes}>" * depth + '<M n="0" v="1"/>' + f"</{tag}>" * depth
    stacks = folded(input=experiment(["cycles"], main(nest)))
    assert stacks == {"app;main" + f";{frame}" * depth: 1}
