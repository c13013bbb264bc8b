"""The four outputs: equal totals, and any name safe in each."""
import csv
import gzip
import io
import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from support.elf import Image
from support.product import BUILD, TESTS, counts, folded, info, run, stats
from support.writer import Event, Recording

HOSTILE = [b"a;b", b"=cmd|'/C calc'!A0", b"-1+1", b'<script>&"]]>', b"esc\x1b[31m\x9b",
           b"\xff\xc0\xaf",
           "größe→✓".encode(), b"a,b", b"ends in 7", "\u202eevil".encode()]


def titles(svg):
    return [title.text for title in ElementTree.fromstring(svg).iterfind(".//{*}title")]


def test_totals_are_equal(record, nest, pprof):
    path = record("-g", nest, "family", "deep")
    total, samples = (info(path)["events"][0][key] for key in ("period", "samples"))
    assert sum(folded(path).values()) == total == stats(path)["total"]
    assert sum(counts(path).values()) == samples
    assert sum(row["self"] for row in stats(path)["rows"]) == total
    svg = run("flamegraph", path, "--countname", "ns").out
    assert titles(svg)[0] == f"all ({total:,} ns, {samples:,} samples, 100.00%)"

    run("pprof", path, "-o", "out.pb.gz")
    top = pprof("-top", "-unit=ns", "-nodefraction=0", "out.pb.gz")
    assert f"of {total}ns total" in top
    theirs = {name: (int(own), int(cumulative)) for own, cumulative, name in
              re.findall(r"(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (\S+)", top)}
    assert theirs == {row["function"]: (row["self"], row["total"]) for row in stats(path)["rows"]}
    assert f"of {samples} total" in pprof("-top", "-sample_index=cpu-clock_samples", "out.pb.gz")


def test_folded_lines_are_in_bytewise_order():
    names = ["a", "a.cold", "a b", "a 1", "a 9x", "a0", "A", "é", "a<b>", "a:"]
    lines = [f"{one};{two} 5" for one in names for two in names] + [f"{name} 5" for name in names]
    assert run("folded", input="\n".join(lines).encode()).stdout.splitlines() == sorted(
        line.encode() for line in lines)


def test_recursion_counts_once():
    done = run("stats", "--format", "csv", input=b"f;g;f;f 3\nf;g 1\n")
    assert done.out.splitlines() == [
        "function,self,self_samples,total,total_samples,self_percent,total_percent,object,"
        "chains,least_depth,mean_depth,greatest_depth,recursion,recursive_total",
        "f,3,3,4,4,75.00,100.00,,2,1,2.50,4,3,3", "g,1,1,4,4,25.00,100.00,,2,2,2.00,2,1,0"]


def test_the_table_is_cut_and_the_others_are_not(tmp_path):
    text = "".join(f"main;f{index} {index + 1}\n" for index in range(50)).encode()
    assert "21 more rows" in run("stats", input=text).out
    assert len(stats(input=text)["rows"]) == 51
    assert [row["function"] for row in stats("--top", "2", input=text)["rows"]] == ["f49", "f48"]
    run("stats", "-o", "out.CSV", input=text)
    run("stats", "-o", "out.csv", "--format", "json", input=text)
    assert (tmp_path / "out.CSV").read_text().count("\n") == 52
    assert json.loads((tmp_path / "out.csv").read_text())["total"] == 1275


def test_other_keys(simple, plain):
    (row,) = stats(simple, "--by", "input,comm,pid,tid,cpu,object")["rows"]
    assert list(row.values())[:8] == [str(simple), "app", 100, 100, 0, str(plain), 4000, 4]


@pytest.fixture
def hostile(tmp_path):
    recording = Recording(host="bad\x1b]0;host\a")
    recording.comm(100, b"a b;c\nd\xfe")
    recording.mmap(100, 0x1000, 0x1000, "//anon")
    recording.mmap(100, 0x3000, 0x1000, "/no/new\nline\x1b[0m")
    (tmp_path / "perf-100.map").write_bytes(b"".join(
        b"%x 10 %s\n" % (0x1000 + 16 * index, name) for index, name in enumerate(HOSTILE)))
    for index in range(len(HOSTILE)):
        recording.sample(100, [0x1000 + 16 * index, 0x3010])
    return recording.write(tmp_path / "perf.data")


@pytest.mark.parametrize("command", ["folded", "flamegraph", "stats", "stats --format csv",
                                     "stats --format json", "info", "info --format json"])
def test_no_control_character_gets_out(hostile, command):
    done = run(*command.split(), hostile, "-v")
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u202e]", done.out + done.err)


def test_hostile_names_stay_text(hostile, pprof):
    stacks = folded(hostile)
    assert len(stacks) == len(HOSTILE)
    assert r"a_b:c\x0ad\xfe;[new\x0aline\x1b[0m];a:b" in stacks
    assert any(title.startswith('<script>&"]]> (') for title in titles(run("flamegraph").out))
    assert {"größe→✓", r"\xff\xc0\xaf", "[new\nline\x1b[0m]"} <= {
        row["function"] for row in stats()["rows"]}
    cells = [row[0] for row in csv.reader(io.StringIO(run("stats", "--format", "csv").out))]
    assert {"'=cmd|'/C calc'!A0", "'-1+1", "a,b", '<script>&"]]>'} <= set(cells)
    run("pprof", "-o", "out.pb.gz")
    assert r"\xff\xc0\xaf" in pprof("-top", "out.pb.gz")
    assert folded("out.pb.gz") == stacks


def test_pprof_has_mappings_labels_and_every_event(plain, nest, tmp_path, pprof):
    recording = Recording([Event(), Event("cycles", 0)])
    library = recording.start(100, "app", plain, as_path="/no/library.so", base=0x10000000)
    app = recording.load(100, nest, with_id=True)
    recording.sample(100, library.stack("alpha") + app.stack("main"), tid=101, cpu=0)
    recording.sample(100, app.stack("main", "leaf"), event=1, cpu=3, period=77)
    run("pprof", recording.write(tmp_path / "perf.data"), "--cpu-label", "--event", "cycles", "-o",
        "out.pb.gz")
    raw = pprof("-raw", "out.pb.gz")
    assert "cpu-clock_samples/count cpu-clock/nanoseconds cycles_samples/count cycles/count" in raw
    assert "PeriodType: cycles count\nPeriod: 77" in raw and "perf-command:perf record" in raw
    assert re.search(rf"Mappings\n1: \S+ {nest} {Image(nest).build_id.hex()} ", raw)
    assert re.search(rf"{app.inside('leaf') - app.base:#x} M=1 \w+ \S*nest.c:\d+", raw)
    assert "of 77 total" in pprof("-top", "out.pb.gz")
    tags = pprof("-tags", "-sample_index=cpu-clock", "out.pb.gz")
    for key, value in (("comm", ":101"), ("pid", "100"), ("tid", "101"), ("cpu", "0")):
        assert re.search(rf"{key}: Total.*\n.*\): {value}", tags)


def test_pprof_lists_disassembles_and_compares(record, nest, pprof):
    for name, modes in (("one", ["leaf"]), ("two", ["leaf", "plt"])):
        run("pprof", record("-g", nest, *modes), "-o", f"{name}.pb.gz")
    assert re.search(r"\d+ms .* sink = sink \* 31 \+ i;", pprof("-list", "innermost", "one.pb.gz"))
    assert re.search(r"\d+(\.\d+)?[um]s +[0-9a-f]+: [a-zA-Z]+ ",
                     pprof("-disasm", "leaf", nest, "one.pb.gz"))
    assert "calls_library" in pprof("-top", "-diff_base", "one.pb.gz", "two.pb.gz")


@pytest.mark.parametrize("options", ["-g", "--call-graph dwarf -F 1000 -z"])
def test_pprof_opens_a_recording_through_perf_to_profile(record, nest, pprof, options):
    path = record(options, nest, "leaf", "kernel")
    top = pprof("-top", "-nodefraction=0", path,
                env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
    assert "Type: cpu-clock_event" in top
    assert re.search(r" middle$", top, re.M) and re.search(r" do_syscall_64$", top, re.M)


def test_perf_to_profile_writes_in_place_and_succeeds_if_it_can(simple, tmp_path, pprof):
    program = BUILD / "perf_to_profile"
    target = tmp_path / "out"
    target.write_bytes(b"old" * 10000)
    assert "-f" in run("-i", simple, "-o", target, program=program, status=1).err
    simple.write_bytes(simple.read_bytes()[:-5])
    with target.open("rb") as held:
        assert run("-i", simple, "-o", target, "-f", "-j", program=program).stdout == b""
        assert gzip.decompress(held.read())
    assert "cpu-clock_sample/count cpu-clock_event/count" in pprof("-raw", target)
    assert folded(target, simple, status=3) == {"app;main;alpha": 6000, "app;main;beta": 2000}
    run("-i", simple, program=program, status=2)


def test_the_labels_of_stackcollapse(plain, tmp_path):
    recording = Recording()
    recording.start(100, "my app", plain)
    recording.fork(100, 100, tid=101)
    recording.mmap(100, 0x5000, 0x1000, "/no/library.so", offset=0x2000)
    recording.sample(100, [0x5010, 0x1234], tid=101)
    path = recording.write(tmp_path / "perf.data")
    assert set(folded(path, "--pid", "--event-filter=cpu-clock")) == {
        "my_app-100;[unknown];[library.so]"}
    assert set(folded("--tid", path, "--addrs")) == {
        "my_app-100/101;[unknown <1234>];[library.so <2010>]"}


def test_installing(tmp_path, simple):
    subprocess.run(["make", "-s", "-o", "all", "-C", TESTS.parent, "install", f"BUILD={BUILD}",
                    f"DESTDIR={tmp_path}", "PREFIX=/opt"], check=True)
    run("-i", simple, "-o", "out", program=tmp_path / "opt/bin/perf_to_profile")
    assert sum(counts("out", program=tmp_path / "opt/bin/perfconv").values()) == 4


def test_the_main_binary_is_the_program_whose_libraries_did_the_work(tmp_path, pprof):
    recording = Recording()
    for page, name in enumerate(("shell", "python", "libpython.so"), 1):
        recording.mmap(1, page * 0x1000, 0x1000, f"/no/{name}")
    for stack in ([0x1001], [0x3001, 0x2002], [0x3001, 0x2002]):
        recording.sample(1, stack)
    run("pprof", recording.write(tmp_path / "perf.data"), "-o", "out.pb.gz")
    assert pprof("-top", "out.pb.gz").startswith("File: python\n")


def test_infos_csv_is_its_list_of_events():
    rows = csv.DictReader(io.StringIO(run("info", "--format", "csv", input=b"a 1.5\nb 2\n").out))
    assert [(row["name"], row["period"]) for row in rows] == [("samples", "3.5")]


def test_costs_by_source_file(nest):
    recording = Recording()
    app = recording.start(100, "app", nest)
    recording.sample(100, app.stack("main", "leaf"))
    recording.sample(100, [1])
    rows = stats("--by", "file", input=recording.as_file())["rows"]
    assert {row["file"]: row["self"] for row in rows} == {
        str(TESTS / "programs/nest.c"): 1000, "[unknown]": 1000}


def test_a_cells_functions_are_not_parted_by_commas_which_templates_have(simple):
    cells = run("heatmap", simple, "--format", "csv", "--cell", "65536").out
    assert [row["functions"] for row in csv.DictReader(io.StringIO(cells))] == ["alpha;beta"]
