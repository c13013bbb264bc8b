"""Deferred call chains, as the running kernel writes them."""
import collections
import struct
import subprocess

import pytest

from support.perf import script_stacks
from support.product import counts, gap_codes
from support.writer import DEFERRED, Event, Recording

FAULTS, KERNEL_TOO_OLD = 4, 77


def split_records(data):
    while data:
        kind, _, size = struct.unpack_from("IHH", data)
        yield kind, data[:size]
        data = data[size:]


def from_main(stacks):
    """libc has no frame pointers, and the kernel's two unwinders stop at different junk in it."""
    found = collections.Counter()
    for stack, count in stacks.items():
        found[stack.partition(";main;")[2]] += count
    return found


def test_a_deferred_chain_equals_the_one_taken_at_once(perf, built, tmp_path):
    program = built("deferred.c", "-O0 -static -fno-omit-frame-pointer")
    child = subprocess.Popen([program], stdout=subprocess.PIPE)
    output = child.communicate()[0]
    assert child.returncode in (0, KERNEL_TOO_OLD)
    records = list(split_records(output[16:]))
    if all(kind != DEFERRED for kind, _ in records):
        pytest.skip("this kernel does not defer call chains")

    def write(name, events, records):
        recording = Recording(events, now=0)
        for event, number in zip(events, struct.unpack_from("QQ", output)):
            event.id = number
        recording.start(child.pid, "app", program)
        recording.records += records
        return recording.write(tmp_path / name)

    at_once = Event("at-once", config=2)
    deferred = Event("deferred", config=2, flags="sample_id_all defer_callchain")
    both = write("both.data", [at_once, deferred], [record for _, record in records])
    # perf 6.1 refuses the deferred event, so it gets only the other.
    for_perf = write("for_perf.data", [at_once], [
        record for kind, record in records
        if kind != DEFERRED and struct.unpack_from("Q", record, 8) == (at_once.id,)])

    stacks = from_main(counts(both, "--event", "deferred", "--no-infer"))
    assert stacks == from_main(script_stacks(for_perf))
    assert stacks["fault_in_user"] >= FAULTS

    repaired = from_main(counts(both, "--event", "deferred", "--addrs"))
    assert repaired == from_main(counts(both, "--event", "at-once", "--addrs"))
    assert sum(count for stack, count in repaired.items()
               if stack.startswith("fault_in_kernel;")) >= FAULTS
    assert "deferred_lost" not in gap_codes(both, "--event", "deferred")
