"""Waits in the report, against recordings in which each thread's states are known."""
import colorsys

import pytest

from support.product import stats
from support.tracepoints import PREEMPTED, RUNNABLE, SLEEPING, SWITCH_OUT, UNINTERRUPTIBLE, Traced

ROW_HEIGHT = 18
STATES = ["running", "runnable", "sleeping", "uninterruptible"]


def start(plain):
    traced = Traced(plain, "cpu-clock", "sched:sched_switch", "sched:sched_waking",
                    switch_events=True)
    traced.thread(100, "app")
    traced.thread(200, "holder")
    return traced


def leave(traced, ms, stack, state):
    traced.sched_switch(ms, 100, stack, state)
    traced.switch(ms, 100, SWITCH_OUT | PREEMPTED * (state == RUNNABLE))


@pytest.fixture
def waits(plain):
    """The first sample is at 4 ms. From there, `app` runs for 100 ms, sleeps to 400, waits for a
    CPU to 500, runs to 600, waits for a disk to 800, and runs to 1000. `holder` always runs."""
    traced = start(plain)
    traced.switch(0, 100)
    traced.switch(0, 200, cpu=1)
    traced.sample("cpu-clock", 4, 100, "main;measure")
    traced.sample("cpu-clock", 5, 200, "main;omega", cpu=1)
    leave(traced, 104.000007, "main;alpha", SLEEPING)
    traced.waking(404, 200, "main;omega;hidden", 100, cpu=1)
    traced.switch(504, 100)
    leave(traced, 604, "main;beta", UNINTERRUPTIBLE)
    traced.switch(804, 100)
    traced.sample("cpu-clock", 1004, 100, "main;measure")
    return traced.write()


def state_of(red, green, blue):
    """By the hues of `perfconv flamegraph`."""
    hue = colorsys.rgb_to_hsv(red, green, blue)[0] * 360
    return STATES[sum(hue > edge for edge in (35, 60, 230))]


def shares(page, across, canvas="lanes", row=0):
    """The share of each state in a column of pixels."""
    data = page.evaluate(f"""Array.from({canvas}.getContext("2d").getImageData(
        {across} * {canvas}.width, {row * ROW_HEIGHT}, 1, {ROW_HEIGHT - 1}).data)""")
    states = [state_of(*data[at:at + 3]) for at in range(0, len(data), 4) if data[at + 3]]
    return {state: states.count(state) / (ROW_HEIGHT - 1) for state in states}


def click_lane(page, across):
    page.click("#lanes", across * page.box("#lanes")["width"], ROW_HEIGHT / 2)


def test_lanes_show_each_state_at_its_time_whatever_the_event(page, waits):
    page.open(waits)
    for event in "cpu-clock", "off-cpu", "elapsed":
        page.go(view="time", event=event)
        assert page.texts(".states > *") == STATES
        assert [shares(page, across) for across in (0.09, 0.39, 0.49, 0.59, 0.79, 0.99)] == [
            {STATES[state]: 1} for state in (0, 2, 1, 0, 3, 0)]
    page.point("#lanes", 0.3, 0.25)
    assert page.tip() == ["sleeping", "app-100/100", "from 0.100000 s, for 300 ms"]
    click_lane(page, 0.7)
    assert page.texts("aside .subject") == ["app-100/100: uninterruptible"]
    assert page.texts("#interval-stack li") == ["beta", "main"]
    page.press("Escape")
    assert "interval" not in page.state()

    page.go(view="time", event="off-cpu", lanes="function")
    page.point("#lanes", 0.3, 0.5)
    assert page.tip()[0] == "alpha"


@pytest.mark.parametrize("options, waker", [
    ([], ["hidden", "omega", "main"]), (["--wakers"], ["hidden", "omega", "main"]),
    (["--comms", "app", "--ignore", "omega", "--hide", "hidden"], ["omega", "main"])])
def test_a_wait_leads_to_its_waker(page, waits, options, waker):
    page.open(waits, *options, at={"view": "time", "event": "off-cpu"})
    assert page.values("#selected") == [600_000_000 - 7]
    click_lane(page, 0.3)
    assert page.texts("#interval-stack li") == ["alpha", "main"]
    assert page.texts("aside h2")[-1] == "Woken by holder-200/200"
    assert page.texts("#waker-stack li") == waker
    click_lane(page, 0.7)
    assert page.texts("aside h2")[-1] == "No known waker"
    page.go(event="off-cpu", search="^omega$")
    assert page.values("#selected") == [0]
    page.go(event="off-cpu", search=r"^omega_\[w\]$")
    assert page.values("#selected") == [400_000_000 - 7 if "--wakers" in options else 0]


def test_a_window_cuts_waits_as_the_command_line_does(page, waits):
    page.open(waits)
    for event in "wall", "off-cpu", "elapsed":
        for window in "0.2,0.3", ",0.45", "0,0.7", "55%,":
            page.go(view="time", event=event, time=window)
            told = stats(waits, "--event", event, "--time", window)["total"]
            assert page.values("#selected") == [told]

    page.go(view="time", event="off-cpu")
    for across, rate in (0.03, "0"), (0.3, "1 s"), (0.7, "1 s"):
        page.point("#rate", across, 0.5)
        assert page.tip()[1] == f"off-cpu: {rate} per second"
    page.point("#subsecond", 0.25, 0.5)
    assert page.tip()[1] == "off-cpu: 2 ms"


def test_a_percent_is_of_the_part_that_the_report_has(page, waits):
    page.open(waits, "--time", "0.2,0.6", "--event", "wall", at={"time": "50%,"})
    assert page.values("#selected") == [
        stats(waits, "--event", "wall", "--time", "0.4,0.6")["total"]]


def test_the_flamegraph_is_coloured_by_state(page, waits):
    page.open(waits, "--event", "off-cpu", at={"view": "flame"})
    assert [max(shares(page, across, "flamegraph", 2)) for across in (0.5, 0.9)] == [
        "sleeping", "uninterruptible"]
    tip = page.walk("#flamegraph", "ArrowDown", "ArrowDown")
    assert (tip[0], tip[-1]) == ("alpha", "25% runnable, 75% sleeping")
    page.go(view="flame", event="cpu-clock")
    assert not page.texts(".states")


def test_guessed_categories_are_called_guesses(page, waits):
    page.open(waits, at={"view": "chains"})
    assert "The categories are guessed" in page.texts("main")[0]


def test_merged_intervals_keep_their_states_and_times(page, plain):
    """It runs for a quarter of each 0.4 ms, sleeps for 200 ms, and then runs for three quarters."""
    traced = start(plain)
    for first, ran in (0, 0.1), (600, 0.3):
        for turn in range(1000):
            traced.switch(first + 0.4 * turn, 100)
            if not turn:
                traced.sample("cpu-clock", first, 100, "main")
            leave(traced, first + 0.4 * turn + ran, "main;alpha", SLEEPING)
    path = traced.write()
    page.open(path, "--limit", "1000", "--event", "wall", "--comms", "app", at={"view": "time"})
    assert "are merged" in page.caveats()
    assert shares(page, 0.2) == pytest.approx({"running": 0.25, "sleeping": 0.75}, abs=0.07)
    assert shares(page, 0.8) == pytest.approx({"running": 0.75, "sleeping": 0.25}, abs=0.07)
    page.point("#lanes", 0.5, 0.5)
    assert page.tip()[2] == "from 0.399700 s, for 200 ms"
    page.go(view="time", time="0,")
    assert page.values("#selected") == [stats(path, "--event", "wall", "--comms", "app")["total"]]
