"""Written recordings of a small service, with something in them for each view of a report."""
import random

from .writer import Event, Recording

THREADS = [(100, 100), (100, 101), (200, 200)]
FUNCTIONS = ["alpha", "beta", "omega", "follows", "measure"]
SAMPLES = 900

# States of the report's page, and the options that say the same.
SELECTIONS = [
    ({}, []),
    ({"event": "page-faults"}, ["--event", "page-faults"]),
    ({"processes": "100"}, ["--pids", "100"]),
    ({"threads": "100/101,200/200", "cpus": "1"}, ["--tids", "101,200", "--cpus", "1"]),
    ({"time": "0.25,0.6"}, ["--time", "0.25,0.6"]),
    ({"search": "^(omega|follows)$", "time": "0,0.5"},
     ["--focus", "^(omega|follows)$", "--time", "0,0.5"]),
]


def write_service(program, path, slow=None):
    """
    Three threads on two CPUs, with a sample each millisecond. The first half of the time is mostly
    alpha's and the second mostly beta's, omega has most of the page faults, and the other stacks
    are at random, with recursion. The samples that end in the function `slow` weigh three times as
    much.
    """
    chance = random.Random(3)
    recording = Recording([Event(), Event("page-faults", config=2)])
    app = recording.start(100, "server", program)
    recording.fork(100, 100, tid=101)
    recording.comm(100, "worker", tid=101)
    recording.start(200, "client", program)
    for number in range(SAMPLES):
        pid, tid = chance.choice(THREADS)
        is_fault = number and chance.random() < 0.25
        usual = "omega" if is_fault else "alpha" if number < SAMPLES / 2 else "beta"
        names = ["main", *chance.choices(FUNCTIONS, k=chance.randint(1, 4))]
        names = ["main", usual] if chance.random() < 0.7 else names
        leaf, *callers = app.stack(*names)
        period = chance.randint(1, 9) * (1 if is_fault else 100_000)
        recording.sample(pid, [leaf - 1, *callers], tid=tid, cpu=chance.randrange(2),
                         event=int(is_fault), period=period * (3 if names[-1] == slow else 1),
                         time=2_000_000_000 + number * 1_000_000)
    return recording.write(path)
