"""The report as a page: its URL, keys and themes, strange names, and inputs that lack things."""
import os
import subprocess

from support.product import run, stats
from support.service import write_service
from support.writer import Event, Recording

HOSTILE = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(2)>", "a\"b'c&amp`${d}",
           "<!--", "__proto__", "1,2#3%4+5"]
EXPERIMENT = """<?xml version="1.0"?>
<HPCToolkitExperiment version="2.2"><Header n="app"/><SecCallPathProfile i="0" n="app"><SecHeader>
<MetricTable><Metric i="0" n="WORK.[0,0] (I)" t="inclusive"/>
<Metric i="1" n="WORK.[1,0] (I)" t="inclusive"/></MetricTable>
<LoadModuleTable><LoadModule i="1" n="/bin/app"/></LoadModuleTable>
<FileTable><File i="1" n="./src/app.c"/></FileTable>
<ProcedureTable><Procedure i="1" n="main"/></ProcedureTable></SecHeader><SecCallPathProfileData>
<PF n="1" lm="1" f="1" l="1"><M n="0" v="2.5"/><M n="1" v="7.25"/><L f="1" l="2">
<M n="0" v="2.5"/><M n="1" v="7.25"/><S l="3" v="{0x10}"><M n="0" v="2.5"/><M n="1" v="7.25"/></S>
</L></PF></SecCallPathProfileData></SecCallPathProfile></HPCToolkitExperiment>"""


def visit_every_view(page):
    """No view may fail, or be wider than the window."""
    titles = page.texts("nav a")
    for number, title in enumerate(titles, 1):
        page.press(str(number))
        assert page.texts("nav [aria-current]") == [title]
        assert page.each("html, main", "(e) => e.scrollWidth - e.clientWidth") == [0, 0], title
    return titles


def test_the_controls_write_the_url_and_the_url_restores_them(page, service, slower):
    page.open(slower, service, "--base", service)
    assert page.evaluate("[job, base].map((menu) => menu.value)") == ["0", "1"]
    page.click("#tab-functions")
    page.do("selectOption", "#event", "page-faults")
    page.click("#pick-threads summary")
    page.click("text=worker-100/101")
    page.click("text=client-200/200")
    page.press("Escape", "/", "b", "e", "t", "Enter")
    page.click("#functions >> text=beta")
    assert page.state() == {"view": "functions", "event": "page-faults", "search": "bet",
                            "threads": "100/101,200/200", "fn": "beta"}
    assert page.values("#selected") == [
        stats(slower, "--event", "page-faults", "--tids", "101,200", "--focus", "^beta")["total"]]

    shown = page.texts("body")
    page.do("reload")
    assert page.texts("body") == shown
    assert page.evaluate("search.value") == "bet"
    page.do("goBack")
    assert page.texts("aside:not([hidden])") == []
    page.do("goForward")
    assert len(visit_every_view(page)) == 8


def test_a_url_that_makes_no_sense_does_no_harm(page, service):
    keys = ("job base event per time fn sort.functions points boxed more color zoom across cost "
            "lane band object size top cell between by edges").split()
    for value in "constructor", "99999,-1":
        page.open(service, at={"search": "(", **dict.fromkeys(keys, value)})
        assert page.values("#selected") == [stats(service)["total"]]
        assert "not a valid regular expression" in page.texts(".caveat")[0]
        visit_every_view(page)
    page.go(threads="7/7")
    assert page.texts(".caveat") == ["Nothing matches this selection."]


def test_the_keyboard_is_enough(page, service):
    page.open(service)
    page.press("5")
    page.walk("#rate", "ArrowUp", "ArrowRight")
    start, end = map(float, page.state()["time"].split(","))
    assert (round(start, 2), round(end, 2)) == (0.34, 0.79)
    page.press("2")
    page.do("focus", "#inverted-1")
    page.press("Tab", "ArrowDown", "Enter")
    assert page.texts("aside .subject") == ["main"] and "zoom" in page.state()
    page.press("Escape", "Escape")
    assert page.state().keys() == {"view", "time"}
    page.press("3")
    page.do("focus", "#functions .function[title=omega]")
    page.press("Enter")
    assert page.evaluate("document.activeElement.id") == "detail"
    page.press("Escape")
    assert page.evaluate("document.activeElement.title") == "omega"


def test_a_function_has_one_colour_and_the_page_two_themes(page, service):
    page.open(service)
    colors = set()
    for state in {}, {"view": "threads", "event": "page-faults"}, {"view": "code", "cpus": "1"}:
        page.go(**state)
        colors |= set(page.each(".function[title=omega] .swatch", "(e) => e.style.background"))
    assert len(colors) == 1
    assert colors.isdisjoint(page.each(".function[title=beta] i", "(e) => e.style.background"))

    def paper():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")
    light = paper()
    page.click("#theme")
    dark = paper()
    page.reopen()
    assert paper() == dark
    page.click("#theme")
    page.do("emulateMedia", {"colorScheme": "dark"})
    page.do("reload")
    assert light != dark == paper()
    page.do("emulateMedia", {"colorScheme": "light"})


def test_names_stay_text(page, tmp_path):
    named = tmp_path / "<b>.folded"
    named.write_bytes("".join(f"main;{name} 1\n" for name in HOSTILE).encode() + b"a\x01\xffb 1\n")
    page.open(named, "--title", "</title><script>alert(3)</script>", at={"view": "functions"})
    assert page.texts("title, h1") == ["</title><script>alert(3)</script>"] * 2
    assert set(page.texts("#functions .function")) == {*HOSTILE, "main", r"a\x01\xffb"}
    for place, name in enumerate(page.texts("#functions .function")):
        page.click(f"#functions .function >> nth={place}")
        assert page.texts("aside .subject") == [name]
    assert visit_every_view(page) == ["Summary", "Flamegraph", "Functions", "Chains and branches"]
    assert page.texts("body :is(img, script)") == []
    assert "default-src 'none'" in page.evaluate(
        "document.querySelector('meta[http-equiv=Content-Security-Policy]').content")


def test_source_stays_text_and_is_flagged_if_it_is_newer(page, tmp_path):
    line = "void alpha(void) {} /* </script><img src=x onerror=alert(1)> \"' \x1b\x07 */"
    others = "".join(f"void {name}(void) {{}}\n" for name in "beta omega follows measure".split())
    source = tmp_path / "app.c"
    source.write_text(f"{line}\n{others}int main(void) {{}}\n")
    subprocess.run(["gcc", "-g", source, "-o", "app"], check=True)
    recording = write_service(tmp_path / "app", tmp_path / "app.data")
    for year, caveats in (1990, 0), (2100, 1):
        os.utime(source, (0, (year - 1970) * 365 * 86400))
        page.open(recording, "--source", at={"fn": "alpha"})
        assert page.texts(".source .code")[0] == line.replace("\x07", r"\x07")
        assert len(page.texts("aside .caveat")) == caveats


def test_an_hpctoolkit_database_has_ranks_loops_and_source(page, tmp_path):
    (tmp_path / "db/src").mkdir(parents=True)
    (tmp_path / "db/experiment.xml").write_text(EXPERIMENT)
    (tmp_path / "db/src/app.c").write_text("int main() {\nfor (;;)\nwork++;\n}\n")
    page.open(tmp_path / "db", "--source", at={"view": "threads", "fn": "loop at app.c:2"})
    assert page.rows("#bars", "Name", "WORK") == [("app-1/0", 7.25), ("app-0/0", 2.5)]
    assert page.rows("aside .source")[2:] == [(9.75, 9.75, "3", "work++;"), (None, None, "4", "}")]
    assert not {"Time", "Code", "Two events"} & set(visit_every_view(page))


def test_events_that_differ_only_in_precision_are_compared(page, tmp_path):
    for name, period in ("cpu-clock", 3000), ("cpu-clock:ppp", 1000):
        recording = Recording([Event(name)])
        recording.sample(1, [1], period=period)
        recording.write(tmp_path / name)
    page.open(tmp_path / "cpu-clock", "--base", tmp_path / "cpu-clock:ppp",
              at={"view": "functions"})
    assert max(page.rows("#functions", "Self change")) == (2000,)


def test_a_recording_is_compared_with_a_pprof_profile(page, service, tmp_path):
    run("pprof", service, "-o", tmp_path / "kept.pb.gz")
    page.open(service, "--base", tmp_path / "kept.pb.gz", at={"view": "functions"})
    assert set(page.rows("#functions", "Self change", "Total change")) == {(0, 0)}
    page.go(time="0,0.1")
    assert "Nothing is compared" in page.texts(".caveat")[0]
    page.go(job=0, time="0,0.1")
    assert "Time" not in visit_every_view(page)


def test_a_very_deep_stack_is_shown(page):
    page.open(input=b"a;b;" * 100_000 + b"leaf 3\n", at={"fn": "a"})
    assert page.rows("#costs", "Weight") == [(0,), (3,)]
    page.click("text=Show 500 of 200,001 frames")
    assert len(page.texts("#chains .function")) == 500 and page.texts("#chains button") == []
    visit_every_view(page)
