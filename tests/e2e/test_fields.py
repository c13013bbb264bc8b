"""The fields of tracepoints as labels and weights, and durations from an entry to its exit."""
import collections
import json
import math
import random
import re
import statistics
import struct
import subprocess

import pytest

from support.product import counts, folded, run, stats
from support.tracepoints import MS, Traced
from support.writer import USUAL_FIELDS, Event, Recording

ENTER, EXIT = "raw_syscalls:sys_enter", "raw_syscalls:sys_exit"
PATH_OFFSET = 8 + struct.calcsize("<Qh6sQIi3s")


def rows(keys, *arguments):
    return {tuple(row[key] for key in keys.split(",")): row["self"]
            for row in stats("--by", keys, *arguments)["rows"] if row["self_samples"]}


def write_requests(plain, how=None, **form):
    traced = Traced(plain, "cpu-clock", "demo:request", **form)
    traced.thread(100, "app")
    traced.sample("cpu-clock", 0, 100)
    samples = [("main;alpha", 1 << 40, -3, b"read", b"/a\0"),
               ("main;beta", 100, 5, b"writes", b"/b c\0"), ("main;beta", 20, 7, b"read", b"/a\0")]
    for time, (stack, size, delta, kind, path) in enumerate(samples):
        traced.sample("demo:request", time, 100, stack, size, delta, kind,
                      0xffff888000000000 + time,
                      len(path) << 16 | PATH_OFFSET, 77, b"\x01\xab\0", tail=path)
    return traced.write(**how or {})


@pytest.fixture
def requests(plain):
    return write_requests(plain)


@pytest.mark.parametrize("how, form", [({}, {}), ({"pipe": True}, {}), ({}, {"endian": ">"})])
def test_every_kind_of_field(plain, how, form):
    write_requests(plain, how, **form)
    assert rows("len,delta,kind,buffer,path,mac,pid,field.pid", "-e", "request") == {
        (1 << 40, -3, "read", "0xffff888000000000", "/a", "01 ab 00", 100, 77): 1,
        (100, 5, "writes", "0xffff888000000001", "/b c", "01 ab 00", 100, 77): 1,
        (20, 7, "read", "0xffff888000000002", "/a", "01 ab 00", 100, 77): 1}


def test_a_field_as_the_weight(requests):
    """The default event is the first that has the field."""
    assert folded("--weight", "len") == {"app;main;alpha": 1 << 40, "app;main;beta": 120}
    assert folded("--weight", "len", "--where", "kind=read", "--root", "path") == {
        "/a;main;alpha": 1 << 40, "/a;main;beta": 20}
    assert counts("-e", "request", "--where", "buffer>0xffff888000000001") == {"app;main;beta": 1}
    assert stats("--weight", "len")["unit"] == "bytes"


def test_a_weighed_profile_is_a_baseline_only_for_that_weight(requests):
    run("pprof", "--weight", "len", "--label", "path", "-o", "a.pb.gz")
    assert rows("path", "a.pb.gz") == {("/a",): (1 << 40) + 20, ("/b c",): 100}
    run("stats", "--weight", "len", "--base", "a.pb.gz", "perf.data", "--fail-if", "growth>1%")
    run("stats", "-e", "request", "--base", "a.pb.gz", "perf.data", status=1)
    assert "only perf.data" in run("stats", "--weight", "len", "a.pb.gz", status=2).err


def test_negative_values_are_counted_and_reported(requests):
    done = run("folded", "--weight", "delta")
    assert done.out == "app;main;alpha 0\napp;main;beta 12\n"
    assert "delta is negative in 1 sample" in done.err


@pytest.mark.parametrize("arguments, hint", [
    ("-e request --weight size", "takes len, delta, pid, period or samples"),
    ("--weight size", "takes len, delta, pid, period or samples"),
    ("--weight path", "is text"), ("--weight buffer", "is an address"),
    ("-e cpu-clock --weight len", "cpu-clock has no field 'len'"),
    ("-e cpu-clock --weight latency", "perf mem record"),
    ("-e request --weight duration", "not an entry event"),
    ("--by size", "len, delta, kind, buffer, path, field.pid, mac")])
def test_what_cannot_be_done_with_a_field(requests, arguments, hint):
    assert hint in run("stats", *arguments.split(), status=2).err


def test_a_name_without_its_subsystem_must_be_unique(plain):
    traced = Traced(plain, "other:request", "demo:request")
    traced.thread(100, "app")
    traced.sample("other:request", 0, 100, "main", 1)
    traced.write()
    assert "more than one event" in run("folded", "-e", "request", status=1).err
    assert counts("-e", "other:request") == {"app;main": 1}


def test_a_sample_that_is_too_short_for_a_field_lacks_it(plain):
    traced = Traced(plain, "demo:request")
    traced.thread(100, "app")
    traced.sample("demo:request", 0, 100, "main", 9, 0, b"", 0, 50 << 16 | 4000, 0, b"")
    traced.recording.sample(100, traced.app.stack("main"), raw=bytes(4), period=1)
    traced.write()
    assert rows("len,path") == {(9, None): 1, (None, None): 1}


def ms(*arguments):
    return {stack: time / MS for stack, time in folded("--weight", "duration", *arguments).items()}


@pytest.fixture
def syscalls(plain):
    traced = Traced(plain, ENTER, EXIT)
    traced.thread(100, "app")
    traced.thread(100, "other", 101)
    traced.sample(EXIT, 0, 100, "main", 59, 0)
    for start, end, tid, stack, number, result in [
            (1, 11, 100, "main;alpha", 0, 5), (2, 4, 101, "main;beta", 1, -32),
            (12, 42, 100, "main;alpha", 0, -4)]:
        arguments = struct.pack("<QQ", tid, 0)
        traced.sample(ENTER, start, tid, stack, number, arguments, pid=100)
        traced.sample(EXIT, end, tid, stack, number, result, pid=100)
    traced.sample(ENTER, 50, 100, "main", 231, b"")
    return traced.write()


def test_system_calls(syscalls):
    assert ms() == {"app;main;alpha": 40, "other;main;beta": 2}
    assert ms("--where", "ret<0") == {"app;main;alpha": 30, "other;main;beta": 2}
    assert ms("--where", "duration>=10000000", "--where", "args0=100") == {"app;main;alpha": 40}
    assert rows("syscall,ret", "--weight", "duration") == {
        ("read", 5): 10 * MS, ("read", -4): 30 * MS, ("write", -32): 2 * MS}
    assert "1 entry has no exit and 1 exit has no entry" in run("folded", "--weight",
                                                                "duration").err


def test_system_calls_have_their_architectures_names(plain):
    for arch, vdso, name in (("aarch64", 1 << 40, "read"), ("x86_64", 1 << 40, "uname"),
                             ("x86_64", 1 << 30, "dup2")):
        traced = Traced(plain, ENTER, arch=arch)
        traced.thread(100, "app")
        traced.recording.mmap(100, vdso, 4096, "[vdso]", time=0)
        traced.sample(ENTER, 0, 100, "main", 63, b"")
        traced.write()
        assert rows("syscall") == {(name,): 1}


def test_a_recursion_is_not_counted_twice(plain):
    traced = Traced(plain, "probe_app:f", "probe_app:f__return")
    traced.thread(100, "app")
    traced.sample("probe_app:f", 0, 100, "main;alpha", 1)
    traced.sample("probe_app:f", 2, 100, "main;alpha;alpha", 1)
    traced.sample("probe_app:f__return", 9, 100, "main;alpha", 1)
    traced.sample("probe_app:f__return", 10, 100, "main", 1)
    traced.write()
    assert ms() == {"app;main;alpha": 3, "app;main;alpha;alpha": 7}
    assert set(rows("duration", "--weight", "duration")) == {(10 * MS,), (7 * MS,)}


@pytest.mark.parametrize("count", [1, 2, 3, 100, 101, 250])
def test_the_spread_of_durations(plain, count):
    traced = Traced(plain, "probe_app:f", "probe_app:f__return")
    traced.thread(100, "app")
    chance = random.Random(count)
    calls = [(chance.choice(["main;alpha", "main;beta;beta"]), chance.randrange(1, 999))
             for _ in range(count)]
    for index, (stack, length) in enumerate(calls):
        traced.sample("probe_app:f", 1000 * index, 100, stack, 1)
        traced.sample("probe_app:f__return", 1000 * index + length, 100, "main", 1)
    table = stats(traced.write(), "--weight", "duration")["rows"]
    assert len(table) > 1
    for row in table:
        lengths = sorted(length * MS for stack, length in calls if row["function"] in stack)
        assert [row["duration_" + key] for key in ("count", "median", "p99", "max")] == [
            len(lengths), statistics.median_low(lengths),
            lengths[math.ceil(len(lengths) * 99 / 100) - 1], lengths[-1]]
        assert row["duration_mean"] == pytest.approx(statistics.mean(lengths), abs=1)


def test_the_table_has_durations_beside_a_baseline(plain):
    for name, length in (("old", 5), ("new", 7)):
        traced = Traced(plain, "probe_app:f", "probe_app:f__return")
        traced.thread(100, "app")
        traced.sample("probe_app:f", 0, 100, "main;alpha", 1)
        traced.sample("probe_app:f__return", length, 100, "main", 1)
        traced.write(name)
    alone = run("stats", "--weight", "duration", "new").out.split("\n", 1)[1]
    compared = run("stats", "--weight", "duration", "--base", "old", "new").out
    assert "median" in alone and alone in compared and "Largest rises" in compared


def test_info_lists_the_fields(requests):
    events = json.loads(run("info", "--format", "json").out)["events"]
    assert events[0]["fields"] is None and "field.pid" in events[1]["fields"].split()
    assert re.search(rf"^demo:request +{events[1]['fields']}$", run("info").out, re.M)


def test_a_lock_that_reports_contention_twice(plain):
    traced = Traced(plain, "lock:contention_begin", "lock:contention_end")
    traced.thread(100, "app")
    traced.sample("lock:contention_begin", 0, 100, "main;alpha", 0xa0)
    traced.sample("lock:contention_begin", 1, 100, "main;beta", 0xa0)
    traced.sample("lock:contention_begin", 2, 100, "main;omega", 0xb0)
    traced.sample("lock:contention_end", 3, 100, "main", 0xb0, 0)
    traced.sample("lock:contention_end", 8, 100, "main", 0xa0, 0)
    traced.write()
    assert ms() == {"app;main;alpha": 7, "app;main;omega": 1}


def test_no_call_spans_lost_records(plain):
    traced = Traced(plain, ENTER, EXIT)
    traced.thread(100, "app")
    traced.sample(ENTER, 0, 100, "main;alpha", 0, b"")
    traced.lost(50)
    traced.sample(EXIT, 51, 100, "main", 1, 0)
    traced.sample(ENTER, 52, 100, "main;beta", 0, b"")
    traced.sample(EXIT, 55, 100, "main", 0, 0)
    traced.write()
    assert ms() == {"app;main;beta": 3}


def test_an_entry_without_its_exit_names_the_event_to_record(plain):
    traced = Traced(plain, ENTER)
    traced.thread(100, "app")
    traced.sample(ENTER, 0, 100, "main", 0, b"")
    traced.write()
    assert f"add -e {EXIT} to" in run("folded", "--weight", "duration", status=2).err


def test_data_pages_levels_and_latency(plain, data):
    recording = Recording([Event("loads", 4, fields=f"{USUAL_FIELDS} addr weight_struct data_src")])
    app = recording.start(100, "app", plain)
    hit, l1, ram = 2 << 5, 8 << 5, 13 << 33
    for address, latency, source in ((0x1008, 4, hit | l1), (0x1ff0, 5 | 99 << 32, hit | l1),
                                     (0x7000, 300, hit | ram | 1 << 37)):
        recording.sample(100, app.stack("main"), addr=address, weight=latency, data_src=source)
    recording.write(data)
    assert rows("data_page,mem_level", "--weight", "latency") == {
        ("0x1000", "L1 hit"): 9, ("0x7000", "remote RAM hit"): 300}


def test_sums_agree_with_perf_script(record, built):
    recording = record("--call-graph dwarf,1024", built("waits.c", "-g"),
                       events="-e syscalls:sys_enter_mmap -e kmem:kmalloc")
    text = subprocess.run(["perf", "script", "-i", recording, "-G", "-F", "event,trace"],
                          check=True,
                          capture_output=True, text=True).stdout
    for field, pattern in (("len", r" len: (0x\w+)"), ("bytes_alloc", r"bytes_alloc=(\d+)")):
        expected = sum(int(value, 0) for value in re.findall(pattern, text))
        assert sum(folded("--weight", field).values()) == expected > 0
    sizes = collections.Counter()
    for stack, size in folded("--weight", "len", "--focus", "^map_(big|small)$").items():
        sizes[re.search(r"map_(big|small)", stack)[1]] += size
    assert sizes == {"big": 1 << 28, "small": 50 * 4096}


@pytest.mark.parametrize("flags", ["-pie", "-no-pie -Wl,-z,noseparate-code"])
def test_page_faults_by_object_and_variable(record, built, flags):
    program = built("faults.c", flags)
    record("-d", program, events="-e page-faults -c 1")
    found = rows("data_object,data_symbol", "--focus", "^main$")
    assert found[str(program), "zeroed"] == 30 and found[str(program), "filled"] in (19, 20)
    assert found["[anon]", "[anon]"] == 70
    assert sum(counts("--where", "data_symbol=zeroed").values()) == 30
    assert len(rows("data_page", "--where", "data_symbol=zeroed")) == 30
    assert any(name.endswith("libc.so.6") for (name,) in rows("data_object"))
