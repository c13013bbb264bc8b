"""A stack a million frames deep, from each kind of input and through each output."""
import functools
import gzip
import json
from pathlib import Path

import pytest

from support import hpctoolkit
from support.elf import Image
from support.limits import is_instrumented, run_limited
from support.pt_packets import Packets
from support.pt_writer import TraceRecording

# A sanitizer's larger frames would show a recursion of ours that much sooner.
DEPTH = 10**5 if is_instrumented() else 10**6
ONE_STACK = "f;" * DEPTH + "g 1\n"
SPELLING_OUT = ["folded", "pprof", "chains", "report", "flamegraph --reverse"]


@pytest.mark.parametrize("command, expected", [
    ("folded", ONE_STACK), ("folded --collapse-recursion", "f;g 1\n"),
    ("stats --format csv", f"g,1,1,1,1,100.00,100.00,,1,{DEPTH + 1},"),
    ("stats --function g", "g"), ("info", "folded"), ("chains", "application"),
    ("flamegraph --reverse", "<title>g ("), ("report", "</html>")], ids=lambda text: text[:30])
@pytest.mark.slow
def test_one_stack(command, expected):
    assert expected in run_limited(*command.split(), input=ONE_STACK.encode()).out


def test_one_stack_in_a_profile():
    profile = run_limited("pprof", input=ONE_STACK.encode()).stdout
    assert run_limited("folded", input=profile).out == ONE_STACK


def test_inlined_frames_that_multiply():
    def field(number, body):
        size = len(body)
        return bytes([number << 3 | 2, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + body

    profile = (field(1, b"\x08\x01") + field(6, b"") + field(6, b"f")
               + field(5, b"\x08\x01\x10\x01") + field(4, b"\x08\x01" + b"\x22\x02\x08\x01" * 10**4)
               + field(2, field(1, b"\x01" * 10**5) + b"\x10\x01"))
    message = run_limited("folded", input=gzip.compress(profile), status=1).err
    assert "up to 1,000,000,000 frames" in message


@functools.cache
def nested_scopes():
    nest = '<PF n="f"><M n="0" v="1"/>' * DEPTH + "</PF>" * DEPTH
    return hpctoolkit.experiment(["cycles"], nest)


@pytest.fixture
def recursion(built):
    program = built("paths.S", "-nostdlib -static", "x86_64-linux-gnu-gcc")
    recording = TraceRecording(timing="tsc")
    recording.start(7, "app", program)
    packets = Packets().sync(Image(program).start("counts"), recording.tick(None))
    recording.trace(packets.tnt("N" * DEPTH, long=True), 7)
    return recording.write(Path("perf.data"))


@pytest.mark.parametrize("command", [*SPELLING_OUT, "flamegraph --flamechart"])
def test_cost_at_every_depth_of_a_trace_is_too_much_to_spell_out(recursion, command):
    done = run_limited(*command.split(), recursion, status=1)
    assert "perf.data: " in done.err and "--collapse-recursion" in done.err and not done.stdout


def test_the_remedies_work(recursion):
    collapsed = run_limited("folded", "--collapse-recursion", recursion).out
    assert f";again;recurs {2 * DEPTH - 3}\n" in collapsed
    rows = json.loads(run_limited("stats", "--format", "json", recursion).out)["rows"]
    assert (rows[0]["function"], rows[0]["calls"]) == ("recurs", DEPTH - 1)
    for command in ("flamegraph", "heatmap"):
        assert "recurs" in run_limited(command, recursion).out


@pytest.mark.slow
def test_cost_at_every_depth_of_an_experiment():
    assert "deep stacks" in run_limited("pprof", input=nested_scopes(), status=1).err
    done = run_limited("folded", "--collapse-recursion", input=nested_scopes())
    assert done.out == f"app;f {DEPTH}\n"


def test_many_stacks_as_deep_as_a_sample_can_be_are_not_refused():
    text = "".join(f"{'f;' * 9000}g{number} 1\n" for number in range(100, 200))
    assert run_limited("folded", input=text.encode()).out == text
