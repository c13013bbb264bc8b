"""The report's Time view, against recordings in which it is known when each thread ran."""
import re

import pytest

from support.product import stats
from support.writer import Event, Recording

START, MS = 2_000_000_000, 1_000_000
ROW_HEIGHT = 18
UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}


def levels(page, canvas, row):
    """For each pixel of a row, the share of its height that is painted."""
    alphas = page.evaluate(f"""(() => {{
        const canvas = document.getElementById("{canvas}"), sums = Array(canvas.width).fill(0);
        const {{data}} = canvas.getContext("2d").getImageData(0, {row * ROW_HEIGHT}, canvas.width,
                                                            {ROW_HEIGHT - 1});
        for (let at = 0; at < data.length / 4; at++) sums[at % canvas.width] += data[4 * at + 3];
        return sums;
    }})()""")
    return [alpha / 255 / (ROW_HEIGHT - 1) for alpha in alphas]


def durations(text):
    return [float(number) * UNITS[unit] for number, unit in re.findall(r"([\d.]+) (\w?s)\b", text)]


@pytest.mark.parametrize("event, period", [
    (Event(), MS), (Event("cycles", 0), 3 * MS),
    (Event("cycles", 0, flags="sample_id_all freq", period=1000), 7)], ids=["clock", "-c", "-F"])
def test_a_lane_is_empty_while_its_thread_is_idle(page, plain, tmp_path, event, period):
    recording = Recording([event])
    app = recording.start(100, "app", plain)
    for ms in range(1200):
        runs = {100: True, 101: ms % 120 < 20, **{102 + turn: ms // 2 == 300 + 2 * turn
                                                  for turn in range(3)}}
        for tid in filter(runs.get, runs):
            recording.sample(100, app.stack("main"), tid=tid, time=START + ms * MS, period=period)
    page.open(recording.write(tmp_path / "idle.data"), at={"view": "time"})
    busy, sixth, *brief = (levels(page, "lanes", row) for row in range(5))
    assert min(busy) == 1
    assert sum(sixth) / len(sixth) == pytest.approx(1 / 6, abs=0.01)
    assert sixth.count(0) > 0.8 * len(sixth)
    pixels = [[x for x, level in enumerate(lane) if level] for lane in brief]
    assert all(len(own) <= 3 for own in pixels) and sum(pixels, []) == sorted(set(sum(pixels, [])))


def test_the_rate_and_the_flame_chart_keep_to_the_clock(page, plain, tmp_path):
    recording = Recording()
    app = recording.start(100, "app", plain)
    for number in range(1200):
        leaf = "beta" if 300 <= number < 900 else "alpha"
        recording.sample(100, app.stack("main", leaf), time=START + number * MS,
                         period=500_000 if leaf == "beta" else 250_000)
    page.open(recording.write(tmp_path / "phases.data"), at={"view": "time"})
    for across, rate, name in (0.1, 250, "alpha"), (0.5, 500, "beta"):
        page.point("#rate", across, 0.5)
        assert float(page.tip()[1].split()[1]) == pytest.approx(rate, rel=0.1)
        page.point("#lanes", across, 0.5)
        assert page.tip()[:2] == [name, "app-100/100"]
    name, span = page.walk("#flamechart", "ArrowDown")
    assert name == "beta"
    assert durations(span) == pytest.approx([300 * MS, 300 * MS, 600 * MS], abs=3 * MS)
    assert page.walk("#flamechart", "ArrowRight")[0] == "alpha"


def test_a_trace_shows_each_thread_and_function_for_as_long_as_it_ran(page, trace):
    page.open(trace.path, at={"view": "time"})
    assert len(page.texts(".lanes a")) == len(stats(trace.path, "--by", "tid")["rows"]) > 1

    page.go(view="time", search="^leaf$")
    tid = page.texts(".lanes [aria-current]")[0].split("/")[1]
    told = stats(trace.path, "--event", "time", "--focus", "^leaf$", "--tids", tid)["total"]
    page.do("focus", "#flamechart")
    spans = page.evaluate("""(() => {
        const press = (key) => flamechart.dispatchEvent(new KeyboardEvent("keydown", {key}));
        const spans = new Set();
        for (const key of ["ArrowDown", "ArrowUp", ...Array(600).fill("ArrowRight")]) {
            press(key);
            if (key !== "ArrowDown") spans.add(tip.lastChild.textContent);
        }
        return [...spans];
    })()""")
    assert sum(durations(span.split("about")[1])[0] for span in spans) == pytest.approx(told,
                                                                                        rel=0.02)


def test_a_brush_sets_the_window(page, service):
    page.open(service, at={"view": "time"})
    assert page.texts(".lanes a") == ["server-100/100", "worker-100/101", "client-200/200"]
    page.drag("#rate", (0.6, 0.5), (0.9, 0.5))
    window = page.state()["time"]
    assert [float(end) for end in window.split(",")] == pytest.approx([0.54, 0.81], abs=0.01)
    assert page.values("#selected") == [stats(service, "--time", window)["total"]]
    page.click("#rate")
    assert "time" not in page.state()

    for window in "0.45,", ",0.2", "50%,", "10%,100%":
        page.go(view="time", time=window)
        assert page.values("#selected") == [stats(service, "--time", window)["total"]]
    page.go(time="soon")
    assert "The time range is not" in page.caveats()


def test_the_heat_map_shows_what_recurs_and_sets_the_window(page, plain, tmp_path):
    recording = Recording()
    app = recording.start(100, "app", plain)
    for ms in [0, *(1000 * second + ms for second in range(10) for ms in range(500, 520, 2))]:
        recording.sample(100, app.stack("main"), time=START + ms * MS, period=2 * MS)
    path = recording.write(tmp_path / "bursts.data")
    page.open(path, at={"view": "time"})
    for down, tip in (0.51, ["3.5 – 3.52 s", "cpu-clock: 20 ms"]), (0.53, ["3.52 – 3.54 s",
                                                                           "cpu-clock: 0"]):
        page.point("#subsecond", 0.35, down)
        assert page.tip() == tip

    page.drag("#subsecond", (0.45, 0.21), (0.25, 0.51))
    assert page.state()["time"] == "2.5,4.22"
    assert page.values("#selected") == [stats(path, "--time", "2.5,4.22")["total"]]
    page.walk("#subsecond", "ArrowDown", "Enter", "ArrowRight", "Enter")
    assert page.state()["time"] == "2.52,3.54"

    page.go(view="time", time="0.1,0.2")
    assert page.caveats() == "Nothing matches this selection."
    page.drag("#rate", (0.3, 0.5), (0.6, 0.5))
    assert page.caveats() == ""
