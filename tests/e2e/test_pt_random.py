"""Traces of random programs, whose runs repeat, recurse, and use retpolines and longjmp.

They are long enough to be decoded in several jobs, each with its own repeats and summaries.
"""
import base64
import csv
import functools
import gzip
import io
import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from support import pt_random
from support.product import folded, info, run, stats
from support.pt_packets import Packets
from support.pt_random import RandomRun
from support.pt_writer import TraceRecording

PID = 4190001
START_TIME = 10**12


@pytest.fixture(scope="module")
def random_run(tmp_path_factory):
    return functools.cache(lambda seed: RandomRun(seed, 40_000, tmp_path_factory.mktemp("random")))


def recorded(walk, packets, **form):
    recording = TraceRecording(**form)
    recording.start(PID, "app", walk.program)
    recording.trace(packets, PID)
    return recording.write(Path("perf.data"))


def contents(path):
    data = path.read_bytes()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def scaled(counts, times, prefix="app;"):
    return {prefix + stack: count * times for stack, count in counts.items()}


@pytest.mark.parametrize("seed, times", [(1, 1), (2, 1), (5, 1), (4, 40)])
def test_stacks_calls_and_edges_are_those_of_the_run(random_run, seed, times):
    walk = random_run(seed)
    path = recorded(walk, walk.packets(times))
    assert max(stack.count(";") for stack in walk.instructions) > 64
    assert folded(path) == folded(path, "-j", "5") == scaled(walk.instructions, times)
    assert folded(path, "--event", "calls") == scaled(walk.calls, times)

    rows = csv.DictReader(io.StringIO(
        run("branches", "--by", "address", "--format", "csv", path).out))
    found = Counter({(int(row["from"], 16), int(row["to"], 16)): int(row["count"]) for row in rows})
    found[walk.address["_start", 1], walk.address["_start", 0]] += 1  # the trace ends before it
    assert found == {edge: count * times for edge, count in walk.edges.items()}


@pytest.mark.parametrize("seed, times, cyc_share", [(1, 1, 0.03), (2, 1, 0.5), (4, 30, 0.02)])
def test_each_instruction_gets_its_share_of_cycles(tmp_path, seed, times, cyc_share):
    walk = RandomRun(seed, 40_000, tmp_path, cyc_share)
    path = recorded(walk, walk.packets(times, START_TIME), timing="cyc")
    expected = scaled(+walk.cycles, times)
    assert folded(path, "--event", "cycles") == expected

    # pprof and report keep weights below 65,536 in another form than the others.
    assert times == 1 or min(expected.values()) < 2**16 < max(expected.values())
    run("pprof", path, "-o", "trace.pb.gz")
    assert folded("trace.pb.gz", "--event", "cycles") == expected
    assert folded("trace.pb.gz", "--event", "calls") == scaled(walk.calls, times)
    assert folded("trace.pb.gz", "--event", "instructions") == scaled(walk.instructions, times)


@pytest.mark.parametrize("command", ["pprof", "report", "report --limit 3000"])
def test_a_transform_that_matches_nothing_changes_no_figure(tmp_path, command):
    """With a transform, all rows are stored in the ordinary form."""
    walk = RandomRun(4, 40_000, tmp_path, 0.02)
    path = recorded(walk, walk.packets(3, START_TIME), timing="cyc")
    assert max(walk.cycles.values()) * 3 > 2**16
    for name, options in ("plain", []), ("transformed", ["--rename", "^no such function$=x"]):
        run(*command.split(), path, *options, "-o", name)
    assert contents(Path("plain")) == contents(Path("transformed"))


def test_two_ranges_of_time_add_up_to_the_whole(random_run):
    walk = random_run(4)
    path = recorded(walk, walk.packets(40, START_TIME), timing="tsc")
    early, late = folded(path, "--time", "0%,37%"), folded(path, "--time", "37%,100%")
    assert early and late and early + late == scaled(walk.instructions, 40)
    time = next(event for event in info(path)["events"] if event["name"] == "time")
    assert time["period"] == folded(path, "--event", "time").total() == 40_000 * len(walk.segments)


def test_time_is_spread_over_a_segment_of_any_length(tmp_path, monkeypatch):
    """Each of these has far more steps than the decoder holds at a time."""
    monkeypatch.setattr(pt_random, "SEGMENT_SIZE", 10**9)
    walk = RandomRun(4, 40_000, tmp_path)
    (address, body), = walk.segments
    packets = Packets()
    for start in START_TIME, START_TIME + 10**6:
        packets.sync(address, start).raw(bytes(body) * 30)
    path = recorded(walk, packets.sync(address, START_TIME + 2 * 10**6), timing="tsc")
    assert folded(path, "--event", "time").total() == 2 * 10**6
    for start in range(0, 100, 20):
        part = folded(path, "--time", f"{start}%,{start + 20}%").total()
        assert part == pytest.approx(60 * walk.instructions.total() / 5, rel=0.03)


@pytest.mark.slow
def test_a_sampled_timeline_keeps_its_total_with_any_number_of_threads(random_run):
    walk = random_run(4)
    path = recorded(walk, walk.packets(80, START_TIME), timing="tsc")
    one, many = (run("flamegraph", "--flamechart", "-j", threads, path) for threads in "17")
    assert "timeline is sampled" in one.err and one.out == many.out
    assert f"all ({80 * walk.instructions.total():,} " in one.out


def sum_of_column(page, table, name):
    """A column of the job in a report is a series of varints."""
    packed = re.search(r'class="job">(.*?)</script>', page)[1]
    text, _, columns = gzip.decompress(base64.b64decode(packed)).partition(b"\0")
    start, count = json.loads(text)[table][name]
    varints = re.findall(rb"[\x80-\xff]*[\0-\x7f]", columns[start:start + 10 * count])[:count]
    return sum((byte & 0x7f) << 7 * at for varint in varints for at, byte in enumerate(varint))


@pytest.mark.slow
def test_a_report_samples_a_long_timeline_further_and_keeps_its_total(random_run):
    walk = random_run(4)
    path = recorded(walk, walk.packets(80, START_TIME), timing="tsc")
    one, many = (run("report", "--limit", 30_000, "-j", threads, path) for threads in "17")
    assert "timeline is sampled" in one.err and one.out == many.out
    total = sum(event["period"] for event in info(path)["events"])
    assert sum_of_column(one.out, "moments", "value") == total
    assert sum_of_column(one.out, "rows", "value") == total


def test_a_report_tells_blocks_apart_but_its_timeline_does_not(random_run):
    """The trace has too many blocks for an exact timeline, but not too many calls."""
    walk = random_run(4)
    path = recorded(walk, walk.packets(25, START_TIME), timing="tsc")
    assert "timeline is sampled" not in run("report", "--limit", 30_000, path).err


@pytest.mark.parametrize("seed", range(3))
def test_corrupt_bytes_count_as_in_the_listing_which_walks_every_step(random_run, seed):
    walk, rng = random_run(seed + 1), random.Random(seed)
    packets = bytearray(bytes(walk.packets(3)))
    for _ in range(3):
        packets[rng.randrange(100, len(packets))] ^= 2 << rng.randrange(3)
    path = recorded(walk, packets)
    listing = run("trace", "--instructions", path, status=(0, 3))
    listed = Counter(line.split("\t")[2] for line in listing.out.splitlines())
    rows = stats(path, "--top", "0", status=listing.returncode)["rows"]
    assert {row["function"]: row["self"] for row in rows if row["self"]} == listed
    assert listed.total() < 3 * walk.instructions.total()
