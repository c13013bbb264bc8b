"""The report keeps the reader's place, and leaves no dead ends."""
import pytest

from support.product import stats
from support.writer import Event, Recording


def test_each_table_keeps_its_sort_at_any_width(page, service, slower):
    page.open(service, slower, at={"view": "functions"})
    page.click_slowly("#functions-Total-samples")
    page.click_slowly("#functions-Total-samples")
    order = [row["function"] for row in sorted(stats(slower)["rows"],
                                               key=lambda row: row["total_samples"])]
    page.click_slowly("#functions >> text=omega")
    page.click_slowly("#callers-Function")
    for width in 1280, 800:
        page.reopen(width)
        assert page.texts("[aria-sort] a") == ["Total samples", "Function"]
        assert page.texts("#functions .function") == order


def test_the_click_after_a_search_counts_and_so_does_the_search(page, service):
    page.open(service, at={"view": "functions"})
    page.press("/", "b", "e", "t")
    page.click_slowly("#functions >> text=beta")
    assert page.state() == {"view": "functions", "search": "bet", "fn": "beta"}
    page.do("fill", "#search", "omega")
    page.click_slowly("#pick-threads summary")
    assert page.values("#selected") == [stats(service, "--focus", "omega")["total"]]
    assert len(page.texts("#pick-threads[open] label")) == 3


def test_the_focus_is_never_lost_or_trapped(page, service):
    page.open(service, at={"view": "functions", "fn": "omega"})
    page.walk("text=Keep only its stacks", "Enter")
    assert page.evaluate("document.activeElement.textContent") == "Keep only its stacks"
    page.press("/", "x", "Escape")
    assert (page.focused(), page.evaluate("search.value")) == ("main", "^omega$")
    page.press("2")
    assert page.state() == {"view": "flame", "fn": "omega", "search": "^omega$"}


def test_a_zoom_stays_under_the_mouse_and_a_link_opens_on_it(page):
    names = [f"f{depth}" for depth in range(200)]
    page.open(input=f"{';'.join(names)} 1\n{';'.join(names[:120])};leaf 1\n".encode(),
              at={"view": "flame"})
    page.evaluate("document.querySelector('main').scrollTop = 2100")
    y = page.box("#flamegraph")["y"] + 121 * 18
    page.do("mouse.click", 1000, y + 9, {"delay": 90})
    assert page.texts("aside .subject") == ["leaf"]
    assert page.box(".picture .anchor")["y"] == pytest.approx(y, abs=1)
    for width in 1280, 700:
        page.reopen(width)
        assert page.box("main")["y"] < page.box(".picture .anchor")["y"] < 750
    page.press("Escape", "Escape")
    assert page.box("main")["y"] <= page.box("#flamegraph")["y"] < 750


def test_the_code_map_keeps_its_scroll_and_its_open_cell(page, tmp_path):
    recording = Recording()
    recording.comm(100, "app")
    recording.mmap(100, 0x400000, 0x400000, "/gone/app")
    for row in [*range(300), *[250] * 9]:
        recording.sample(100, [0x400000 + row * 8192])
    page.open(recording.write(tmp_path / "wide.data"), at={"view": "code"})

    def scroll():
        return page.evaluate("document.querySelector('.code-map').scrollTop")

    page.evaluate("document.querySelector('.code-map').scrollTop = 1003")
    page.evaluate("new Promise(function wait(done) {"
                  "location.hash.includes('top=') ? done() : setTimeout(wait, 20, done) })")
    page.click_slowly("#object-sets-Hits")
    assert scroll() == 1003
    page.reopen()
    assert scroll() == 1003

    page.click_slowly("#hottest")
    assert "10 samples" in page.texts("aside")[0]
    for button in "#zoom-in", "#zoom-in", "#zoom-out":
        page.click(button)
        before = scroll()
        assert page.walk("#code-map", "ArrowRight", "ArrowLeft")[1] == "10 samples"
        assert scroll() == before

    def brightness_from_cold_to_hot():
        return page.each(".scale i", r"(e) => e.style.background.match(/\d+, \d+, \d+/g)"
                         ".map((rgb) => rgb.split(',').reduce((sum, part) => sum + +part, 0))")[0]
    light = brightness_from_cold_to_hot()
    page.click("#theme")
    dark = brightness_from_cold_to_hot()
    page.click("#theme")
    assert light == sorted(light, reverse=True) and dark == sorted(dark)


@pytest.fixture
def alike(plain, tmp_path):
    """alpha and beta have the same costs, half in each second, and omega has only page faults."""
    recording = Recording([Event(), Event("page-faults", config=2)])
    app = recording.start(100, "app", plain)
    for second in 2, 3:
        for name, event in ("alpha", 0), ("alpha", 1), ("beta", 0), ("beta", 1), ("omega", 1):
            recording.sample(100, app.stack("main", name), event=event, time=second * 10**9)
    return recording.write(tmp_path / "alike.data")


def test_the_chosen_points_outlast_a_change_of_window(page, alike):
    page.open(alike, at={"view": "scatter"})
    page.click_slowly("#points tr:has-text('beta') >> text=app-100")
    one = page.state()
    page.drag("#scatter", (0.05, 0.01), (0.99, 0.7))
    for state, names, whole in (one, ["beta"], 1), (page.state(), ["alpha", "beta"], 2):
        page.go(**state, time="0.5,")
        assert sorted(page.texts("#points .function")) == names
        assert page.walk("#flamegraph", "ArrowDown")[1].startswith(f"cpu-clock: {whole} µs")


def test_a_point_with_only_the_second_event_has_a_graph(page, alike):
    page.open(alike, at={"view": "scatter"})
    page.click("#points tr:has-text('omega') >> text=app-100")
    name, figures = page.walk("#flamegraph", "ArrowDown", "ArrowDown")
    assert name == "omega" and figures.startswith("page-faults: 2,000")


def test_a_search_brings_up_the_function_itself(page):
    callees = "".join(f"main;compile;pass{number} 1\n" for number in range(100))
    page.open(input=callees.encode(), at={"view": "functions", "search": "compile"})
    assert page.texts("main .function")[0] == "compile"
    assert page.rows("#matches", "Total") == [(100,)]


def test_a_function_that_vanished_leads_to_the_reference(page, tmp_path):
    (tmp_path / "old").write_text("main;gone 5\nmain;kept 5\n")
    (tmp_path / "new").write_text("main;kept 5\n")
    page.open("old", "new", at={"view": "flame", "fn": "gone"})
    page.click("text=Keep only its stacks")
    assert page.texts("#color-total, #inverted-1") == ["Leaves (inverted)", "Change in total"]
    page.click("text=Show it in the baseline")
    assert page.walk("#flamegraph", "ArrowDown", "ArrowDown")[0] == "gone"
    page.click("#tab-functions")
    assert page.rows("#matches", "Self change") == [(-5,)]
    page.click("main .chip")
    assert page.caveats() == "" and "search" not in page.state()


def test_every_empty_view_offers_a_way_on(page, service, slower):
    page.open(service, slower, at={"search": "nothing", "per": "page-faults", "fn": "beta"})
    for key in "12345678":
        page.press(key)
        assert page.texts("main .chip") == ["Search: nothing ✕"]
        assert "NaN" not in page.texts("body")[0]


def test_the_detail_has_room_for_its_costs(page, service, slower):
    page.open(service, slower, at={"fn": "beta", "per": "page-faults", "normalize": "1"})
    for width in 1280, 800:
        page.reopen(width)
        assert page.each(".table:has(#costs, #compared)",
                         "(e) => e.scrollWidth - e.clientWidth") == [0, 0]
