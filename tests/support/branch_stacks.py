"""Writes the branch stacks that a CPU would have kept of a program that was stepped through."""
from pathlib import Path

from .pt import Traced
from .pt_log import INTO_KERNEL
from .pt_names import build_id
from .writer import Event, Recording, branch

FIELDS = "ip tid time period branches"
ANY_IN_USER = 1 << 3 | 1 << 0


def sampled(trace: Traced, path: Path, period: int = 7, depth: int = 16, lose: int = 0) -> Path:
    """Takes a sample after each `period` taken branches. Every `lose`th branch goes unrecorded."""
    recording = Recording([Event("cycles", 0, fields=FIELDS, branch_type=ANY_IN_USER)])
    for tid, held in trace.threads.items():
        recording.comm(tid, "app", exec=True)
        for start, end, offset, name in trace.steps.mappings[trace.steps.pids[tid]]:
            if name.startswith("/"):
                recording.mmap(tid, start, end - start, name, offset,
                               build_id=bytes.fromhex(build_id(name)))
        entries = [branch(each.address, each.target.address, missed=number % 5 == 0)
                   for number, each in enumerate(held)
                   if each.taken and each.target and each.kind not in INTO_KERNEL]
        entries = [entry for number, entry in enumerate(entries, 1) if not lose or number % lose]
        for end in range(period, len(entries), period):
            stack = entries[max(end - depth, 0):end][::-1]
            recording.sample(tid, ip=stack[0][1], branches=stack)
    recording.more_features[15] = b""
    return recording.write(path)
