"""Writes 200 MB of call/return stacks, from a random walk of a real program's call graph.

usage: python3 -m support.branch_workload PROGRAM RECORDING SCALE
"""
import collections
import random
import re
import struct
import sys
from pathlib import Path

from .programs import output
from .writer import SAMPLE, USER, Event, Recording

DEPTH, ENTRY_SIZE, SAMPLES, STEPS = 32, 24, 260_000, 1_000_000


def call_graph(program):
    """For each function's start: its calls as (from, to), and its last return."""
    calls, returns, start = collections.defaultdict(list), {}, 0
    for line in output("objdump", "-d", "--no-show-raw-insn", program).splitlines():
        if found := re.match(r"(\w+) <.*>:", line):
            start = int(found[1], 16)
        elif found := re.match(r" +(\w+):\tcall +(\w+) <\w*handler", line):
            calls[start].append((int(found[1], 16), int(found[2], 16)))
        elif found := re.match(r" +(\w+):\tret", line):
            returns[start] = int(found[1], 16)
    return calls, returns


def walk(program, app):
    """Entries, newest first."""
    calls, returns = call_graph(program)
    root = next(app.symbols[name][0] for name in app.symbols if "layer08handler0" in name)
    chance, entries = random.Random(5), []
    while len(entries) < STEPS:
        function, stack, steps = root, [], []
        while calls[function] and (len(stack) < 10 or chance.random() > 0.04):
            site, callee = chance.choices(calls[function], [97, 2, 1][:len(calls[function])])[0]
            stack.append((site, callee))
            steps.append((site, callee))
            function = callee
        steps += [(returns[callee], site + 5) for site, callee in reversed(stack)]
        entries += [struct.pack("<3Q", app.base + source, app.base + target,
                                (1 if chance.random() < 0.02 else 2) | chance.randrange(1,
                                                                                        200) << 4)
                    for source, target in steps]
    return b"".join(reversed(entries))


def main(program, path, scale):
    recording = Recording([Event("cycles", 0, fields="ip tid time period branches",
                                 branch_type=1 << 4 | 1 << 5)])
    entries = walk(program, recording.start(100, "service", program))
    chance = random.Random(6)
    for number in range(int(SAMPLES * scale)):
        at = chance.randrange(STEPS - DEPTH) * ENTRY_SIZE
        head = entries[at + 8:at + 16] + struct.pack("<iiQQQ", 100, 100, recording.tick(None),
                                                     100_000, DEPTH)
        recording.add(SAMPLE, head + entries[at:at + DEPTH * ENTRY_SIZE], USER)
        if number % 1000 == 0:
            recording.round()
    recording.more_features[15] = b""
    recording.write(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
