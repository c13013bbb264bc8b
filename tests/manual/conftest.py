"""A recording of each kind that the manual speaks of."""
import pytest

from support.writer import USUAL_FIELDS, Event, Recording, branch

SECOND = 10**9


@pytest.fixture
def app(built):
    return built("example.c", "-g -fno-omit-frame-pointer")


@pytest.fixture
def sampled(app, tmp_path):
    """Four seconds of two threads, with three hardware events."""
    recording = Recording([Event("cycles", 0, 0), Event("instructions", 0, 1),
                           Event("cache-misses", 0, 3)])
    image = recording.start(100, "app", app)
    recording.comm(100, "worker", tid=101)
    for tick in range(40):
        stack = image.stack(*("main", "handle_request", "parse")[:1 + tick % 3])
        for event in range(3):
            recording.sample(100, stack, tid=100 + tick % 2, event=event, cpu=tick % 2,
                             time=2 * SECOND + tick * SECOND // 10)
    return recording.write(tmp_path / "home/sampled.data")


@pytest.fixture
def branched(app, tmp_path):
    recording = Recording([Event("cycles", 0, fields=USUAL_FIELDS + " branches", branch_type=8)])
    image = recording.start(100, "app", app)
    parse, handler, main = image.stack("main", "handle_request", "parse")
    for missed in (True, False):
        recording.sample(100, [parse, handler, main],
                         branches=[branch(handler, image.start("parse"), 5, missed),
                                   branch(main, image.start("handle_request"), 9, False)])
    return recording.write(tmp_path / "home/branched.data")


@pytest.fixture
def of_go(built, tmp_path):
    recording = Recording()
    image = recording.start(100, "app", built("like_go.c", "-g -fno-omit-frame-pointer"))
    recording.sample(100, image.stack("main", "work"))
    return recording.write(tmp_path / "home/go.data")


@pytest.fixture
def with_trace(traced, built, tmp_path):
    steps = traced(built("flows.c", "-static"), "recursion")
    return steps.encode(tmp_path / "home/trace.data", overflow=1).path
