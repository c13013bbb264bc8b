"""Labels: --where, --by and --root with those of recordings and of pprof profiles."""
import collections
import csv
import io
import json
import re
import subprocess
from pathlib import Path

import pytest

from support.product import counts, info, run, stats
from support.protobuf import message
from support.writer import USUAL_FIELDS, Event, Recording, branch

WEB, DATABASE, UNLISTED = 11, 12, 13


def write_cgroups(plain, path, fields=f"{USUAL_FIELDS} cgroup", **how):
    """One thread that moves between cgroups, and another that stays."""
    recording = Recording([Event(fields=fields)], endian=how.pop("endian", "<"))
    app = recording.start(100, "app", plain)
    recording.comm(100, "io worker", tid=101)
    recording.cgroup(WEB, "/web")
    recording.cgroup(DATABASE, "/db/main")
    for leaf, tid, cpu, cgroup in [("alpha", 100, 0, WEB), ("alpha", 100, 0, DATABASE),
                                   ("alpha", 100, 0, WEB), ("beta", 101, 5, DATABASE),
                                   ("beta", 101, 12, DATABASE), ("beta", 101, 12, DATABASE),
                                   ("omega", 100, 1, UNLISTED)]:
        recording.sample(100, app.stack("main", leaf), tid=tid, cpu=cpu, cgroup=cgroup)
    return recording.write(path, **how)


@pytest.fixture
def cgroups(plain, data):
    return write_cgroups(plain, data)


def rows(*arguments):
    found = stats("--by", *arguments)["rows"]
    return {tuple(row[key] for key in arguments[0].split(",")): row["self_samples"]
            for row in found if row["self_samples"]}


def by_leaf(*arguments):
    leaves = collections.Counter()
    for stack, count in counts(*arguments).items():
        leaves[stack.rpartition(";")[2]] += count
    return leaves


BY_CGROUP = {("/web",): 2, ("/db/main",): 4, ("[cgroup 13]",): 1}


@pytest.mark.parametrize("more, how", [
    ("", {}), ("", {"pipe": True}), ("", {"endian": ">"}),
    ("weight data_src transaction regs_intr phys_addr data_page code_page aux", {})])
def test_the_cgroup_is_found_among_the_other_fields(plain, data, more, how):
    write_cgroups(plain, data, f"{USUAL_FIELDS} cgroup {more}", **how)
    assert rows("cgroup") == BY_CGROUP


def test_cgroups_agree_with_perf(record, nest):
    recording = record("-a --all-cgroups", nest, "leaf")
    report = subprocess.run(["perf", "report", "-i", recording, "--stdio", "-n", "-s", "cgroup"],
                            check=True, capture_output=True, text=True).stdout
    expected = {(path,): int(count) for count, path in re.findall(r"% +(\d+) +(/\S*)", report)}
    assert expected
    assert {key: count for key, count in rows("cgroup").items() if key[0][0] == "/"} == expected


def test_labels_combine_with_other_keys(cgroups):
    assert rows("cgroup,function,tid") == {
        ("/web", "alpha", 100): 2, ("/db/main", "alpha", 100): 1, ("/db/main", "beta", 101): 3,
        ("[cgroup 13]", "omega", 100): 1}


def test_roots(cgroups):
    assert counts("--root", "cgroup") == {"/web;main;alpha": 2, "/db/main;main;alpha": 1,
                                          "/db/main;main;beta": 3, "[cgroup_13];main;omega": 1}
    assert counts("--root", "tid") == {"tid=100;main;alpha": 3, "tid=101;main;beta": 3,
                                       "tid=100;main;omega": 1}
    assert counts("--root", "comm") == counts()
    assert "<title>/db/main (" in run("flamegraph", "--root", "cgroup").out
    assert rows("function", "--root", "cgroup") == rows("function")


@pytest.mark.parametrize("conditions, expected", [
    (["cgroup=/web"], {"alpha": 2}), ([" cgroup == /web "], {"alpha": 2}),
    (["cgroup != /web"], {"alpha": 1, "beta": 3, "omega": 1}),
    (["cgroup~^/(web|db)"], {"alpha": 3, "beta": 3}),
    (["cpu<5"], {"alpha": 3, "omega": 1}), (["cpu<=5"], {"alpha": 3, "beta": 1, "omega": 1}),
    (["cpu>5"], {"beta": 2}), (["cpu>=0x5"], {"beta": 3}), (["cpu~^1"], {"beta": 2, "omega": 1}),
    (["comm=io worker"], {"beta": 3}), (["comm=io_worker"], {"beta": 3}),
    (["tid=100", "cgroup~db"], {"alpha": 1})])
def test_where(cgroups, conditions, expected):
    assert by_leaf(*(word for each in conditions for word in ("--where", each))) == expected


@pytest.mark.parametrize("command", ["folded", "flamegraph", "pprof", "stats", "info", "chains",
                                     "heatmap", "report"])
def test_where_does_what_the_older_filters_do(cgroups, command):
    filtered = run(command, "--where", "tid=101", "--where", "cpu>6").stdout
    assert filtered == run(command, "--tids", "101", "--cpus", "12").stdout
    assert filtered != run(command).stdout


def test_a_batch_gives_what_each_command_does(cgroups):
    shared = ["--where", "cpu<12", "--root", "cgroup", cgroups]
    done = run("batch", "--to", "folded,pprof,stats", "-d", "out", "--by", "cpu", *shared)
    stem = done.out.split()[-1]
    assert Path(f"{stem}.folded").read_bytes() == run("folded", *shared).stdout
    assert Path(f"{stem}.pb.gz").read_bytes() == run("pprof", *shared).stdout
    assert (Path(f"{stem}.stats.txt").read_bytes()
            == run("stats", "--by", "cpu", *shared).stdout)


def test_branches_by_label(plain, data):
    recording = Recording([Event("cycles", 0, fields="ip tid time period branches",
                                 branch_type=1 << 3)])
    app = recording.start(100, "app", plain)
    for tid in (100, 101, 101):
        recording.sample(100, app.stack("alpha"), tid=tid,
                         branches=[branch(app.inside("main"), app.start("alpha"))])
    recording.write(data)
    found = json.loads(run("branches", "--by", "tid", "--format", "json").out)["rows"]
    assert [(row["tid"], row["to"], row["count"]) for row in found] == [(101, "alpha", 2),
                                                                        (100, "alpha", 1)]
    assert "tid" not in run("branches").out


@pytest.mark.parametrize("option", ["--by cgroup", "--root cgroup", "--where cgroup=/"])
def test_a_label_that_was_not_recorded(simple, option):
    error = run("stats", simple, *option.split(), status=1).err
    assert "simple.data" in error and "record with --all-cgroups" in error


@pytest.mark.parametrize("option, hint", [
    ("--by function,colour", "function, object, file"), ("--root colour", "thread, pool, process"),
    ("--where colour=red", "")])
def test_a_label_that_nothing_has(cgroups, option, hint):
    error = run("stats", *option.split(), status=2).err
    assert "'colour'" in error and "comm, pid, tid, cpu, cgroup" in error and hint in error


@pytest.mark.parametrize("condition, hint", [
    ("cpu", "one of = != <"), ("=3", "a label"), ("cpu!3", "one of = != <"),
    ("cpu<many", "a number"), ("comm~(", "regular expression")])
def test_a_condition_that_is_mistyped(condition, hint):
    assert hint in run("folded", "--where", condition, status=2).err


def test_a_condition_that_keeps_nothing(cgroups):
    assert "--where" in run("folded", "--where", "cpu>99", status=1).err


def test_folded_text_has_only_a_comm():
    text = b"web;a 1\ndb;b 2\n"
    assert counts("--where", "comm!=web", input=text) == {"db;b": 2}
    assert "the labels are comm" in run("folded", "--where", "pid=1", input=text, status=2).err


def test_a_recordings_cgroups_are_stored_in_pprof(cgroups, pprof):
    run("pprof", "-o", "a.pb.gz")
    assert rows("cgroup", "a.pb.gz") == BY_CGROUP
    assert re.search(r"\b4(\.0)? .*: /db/main", pprof("-tags", "-sample_index=0", "a.pb.gz"))
    assert info("a.pb.gz")["processes"] == info()["processes"]


ODD_KEY = 'a "b"\x1b'


@pytest.fixture
def tenants(tmp_path):
    """Each sample's value is a power of two, so a sum tells which samples are in it."""
    strings = ["", "samples", "count", "work", "tenant", "acme", "bolt", "size", "bytes", "status",
               "200", "503", "cpu", ODD_KEY, "<x>\n"]
    at = strings.index

    def text(key, value):
        return 3, message((1, at(key)), (2, at(value)))

    def number(key, value, unit=""):
        return 3, message((1, at(key)), (3, value % 2**64), (4, at(unit)))

    labels = [[text("tenant", "acme"), number("size", 4096, "bytes"), text("status", "200")],
              [text("status", "503"), text("tenant", "bolt"), number("size", 0, "bytes")],
              [text("tenant", "acme"), text("tenant", "bolt"), number("size", -8, "bytes")],
              [number("cpu", 3), text(ODD_KEY, "<x>\n")]]
    path = tmp_path / "tenants.pb"
    path.write_bytes(message(
        (1, message((1, at("samples")), (2, at("count")))),
        *((2, message((1, 1), (2, 1 << index), *each)) for index, each in enumerate(labels)),
        (4, message((1, 1), (4, message((1, 1))))), (5, message((1, 1), (2, at("work")))),
        *((6, each.encode()) for each in strings)))
    return path


def test_pprof_sees_the_same_labels_after_a_round_trip(tenants, pprof):
    def tags(path):
        """The odd key is left out, since it is escaped."""
        blocks = [block.strip().split("\n") for block in pprof("-tags", path).split("\n\n")]
        return {block[0].split(":")[0]: sorted(block[1:]) for block in blocks
                if re.match(r"\w+: Total", block[0])}
    run("pprof", tenants, "-o", "again.pb.gz")
    assert set(tags(tenants)) == {"cpu", "size", "status", "tenant"}
    assert tags("again.pb.gz") == tags(tenants)


@pytest.mark.parametrize("condition, total", [
    ("tenant=acme", 5), ("tenant=bolt", 6), ("tenant!=acme", 10), ("size>0", 1), ("size<=0", 6),
    ("size=-8", 4), ("status>=500", 2), ("tenant~", 7), ("cpu=3", 8)])
def test_where_in_a_pprof_profile(tenants, condition, total):
    run("pprof", tenants, "-o", "again.pb.gz")
    for path in (tenants, "again.pb.gz"):
        assert counts(path, "--where", condition) == {"work": total}


def test_grouping_a_pprof_profile(tenants):
    assert counts(tenants, "--root", "tenant") == {"acme;work": 5, "bolt;work": 2,
                                                   "[no_tenant];work": 8}
    found = stats(tenants, "--by", "tenant,size")["rows"]
    assert [(row["tenant"], row["size"], row["self"]) for row in found] == [
        (None, None, 8), ("acme", -8, 4), ("bolt", 0, 2), ("acme", 4096, 1)]
    assert counts(tenants) == {"work": 15}


def test_a_labels_key_and_value_stay_text(tenants):
    assert stats(tenants, "--by", ODD_KEY)["rows"][0][ODD_KEY] == "<x>\n"
    table = list(csv.reader(io.StringIO(run("stats", tenants, "--by", ODD_KEY, "--format",
                                            "csv").out)))
    assert table[0][0].startswith('a "b"') and len({len(row) for row in table}) == 1
    for arguments in (["stats", "--by"], ["flamegraph", "--root"]):
        out = run(*arguments, ODD_KEY, tenants).out
        assert "\x1b" not in out and "<x>\n" not in out


def test_comm_as_a_root_is_the_threads_name(cgroups):
    assert counts("--root", "comm", "--tid") == counts("--tid")
    assert counts("--root", "comm", input=b"web;a 1\n") == {"web;a": 1}


def test_a_process_has_its_commonest_name_whichever_labels_are_loaded(plain, data):
    recording = Recording([Event(fields=f"{USUAL_FIELDS} cgroup")])
    app = recording.start(100, "brief", plain)
    for _ in range(2):
        recording.sample(100, app.stack("main"), cgroup=WEB)
    recording.comm(100, "usual")
    for cgroup in (WEB, DATABASE, UNLISTED):
        recording.sample(100, app.stack("main"), cgroup=cgroup, cpu=cgroup)
    recording.write(data)
    for keys in ("function", "function,cgroup", "function,cpu"):
        found = stats("--root", "process", "--by", keys)["rows"]
        assert {row["function"] for row in found} == {"usual-100", "main"}


def test_a_mistyped_key_lists_only_the_keys_of_that_command(cgroups):
    assert "--by also takes function and address\n" in run("branches", "--by", "colour",
                                                           status=2).err
