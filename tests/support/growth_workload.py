"""Writes a recording with given numbers of samples, distinct stacks, threads and events.

usage: python3 -m support.growth_workload RECORDING KIND SAMPLES STACKS THREADS EVENTS

KIND is `stacks`; `branches`, which adds branch stacks; or `switches`, in which each
sample is a context switch. The program is built beside the recording.
"""
import random
import subprocess
import sys
from pathlib import Path

from .programs import need
from .tracepoints import SWITCH
from .writer import USUAL_FIELDS, Event, Recording

FUNCTIONS, DEPTH, THREADS_PER_PROCESS, CPUS = 1000, 12, 4, 4
SAMPLES_PER_ROUND, SAMPLES_PER_TIMESLICE = 1000, 5
ANY_BRANCH, SWITCH_OUT, FIRST_TID = 1 << 3, 1 << 13, 1000


def build_program(folder):
    program, source = folder / "program", folder / "program.c"
    if not program.exists():
        source.write_text("void (*next)(void);\nint main(void) { next(); }\n" + "".join(
            f"void f{number}(void) {{ next(); }}\n" for number in range(FUNCTIONS)))
        subprocess.run([need("gcc"), "-g", source, "-o", program], check=True)
    return program


def stack_of(number):
    """Names, root first. Stacks share their outer frames, as those of real programs do."""
    chance = random.Random(number)
    return ["main", *(f"f{chance.randrange(min(2**depth, FUNCTIONS))}" for depth in range(DEPTH))]


def branches_of(app, names):
    """The calls down a stack and the returns from it, newest first."""
    calls = [(app.inside(caller) - 2, app.start(callee))
             for caller, callee in zip(names, names[1:])]
    returns = [(app.end(callee) - 1, app.inside(caller))
               for caller, callee in zip(names, names[1:])]
    return returns + calls[::-1]


def event_of(kind, number):
    if kind == "switches":
        return Event("context-switches", 1, 3, flags="sample_id_all context_switch", period=1)
    if kind == "branches":
        return Event(f"r{number + 1:x}", 4, number + 1, f"{USUAL_FIELDS} branches",
                     branch_type=ANY_BRANCH)
    return Event(f"r{number + 1:x}", 4, number + 1)


def pid_of(tid):
    return tid - tid % THREADS_PER_PROCESS


def main(path, kind, samples, stacks, threads, events):
    program = build_program(path.parent)
    recording = Recording([event_of(kind, number) for number in range(events)])
    for tid in range(FIRST_TID, FIRST_TID + threads):
        if tid == pid_of(tid):
            app = recording.start(tid, f"app-{tid}", program)
        else:
            recording.fork(pid_of(tid), pid_of(tid), tid)
            recording.comm(pid_of(tid), f"worker-{tid}", tid)

    chance = random.Random(1)
    for number in range(samples):
        names = stack_of(number % stacks)
        if number % SAMPLES_PER_TIMESLICE == 0:
            tid, cpu = FIRST_TID + chance.randrange(threads), chance.randrange(CPUS)
        if kind == "switches":
            recording.side_band(SWITCH, b"", 0, pid_of(tid), tid, cpu=cpu)
        recording.sample(pid_of(tid), app.stack(*names), tid=tid, cpu=cpu,
                         event=chance.randrange(events),
                         branches=branches_of(app, names[-4:]) if kind == "branches" else ())
        if kind == "switches":
            recording.side_band(SWITCH, b"", SWITCH_OUT, pid_of(tid), tid, cpu=cpu)
        if number % SAMPLES_PER_ROUND == 0:
            recording.round()
    if kind == "branches":
        recording.more_features[15] = b""
    recording.write(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], *map(int, sys.argv[3:]))
