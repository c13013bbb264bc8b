"""The SVG as it is without its script. tests/browser has the rest."""
import re
from xml.etree import ElementTree

import pytest

from support.product import run
from support.writer import Event, Recording

STACKS = b"app;main;parse 30\napp;main;emit_[i];write_[k] 10\napp;main 59\napp;tiny 1\n"


class Picture:
    def __init__(self, *options, text=STACKS):
        self.svg = run("flamegraph", *options, input=text).out
        self.root = ElementTree.fromstring(self.svg)
        self.list = [(group[0].text, group[1].attrib) for group in
                     self.root.find("{*}svg[@id='frames']")]
        self.titles = {title.split(" (")[0]: title for title, _ in self.list}
        self.boxes = {title.split(" (")[0]: box for title, box in self.list}

    def span(self, name):
        return [float(self.boxes[name][key].rstrip("%")) for key in ("x", "width")]

    def y(self, name):
        return float(self.boxes[name]["y"])

    def color(self, name):
        return tuple(bytes.fromhex(self.boxes[name]["fill"][1:]))

    def text(self, identifier):
        return "".join(self.root.find(f".//{{*}}text[@id='{identifier}']").itertext())


def test_boxes_are_as_wide_as_their_totals():
    picture = Picture()
    assert [picture.span(name) for name in ("all", "main", "emit", "parse", "tiny")] == [
        [0, 100], [0, 99], [0, 10], [10, 30], [99, 1]]
    assert picture.titles["parse"] == "parse (30 samples, 30.00%)"
    assert picture.y("write") < picture.y("emit") < picture.y("main")
    assert picture.root.get("width") == "100%" and ">parse</text>" in picture.svg


def test_units_are_true(simple):
    assert "all (4.00 µs, 4 samples, 100.00%)" in run("flamegraph", simple).out
    assert "all (4 samples, 100.00%)" in run("flamegraph", simple, "--weight", "samples").out
    recording = Recording([Event("cycles", 0)])
    recording.sample(1, [1], period=1234567)
    assert "all (1,234,567 cycles, 1 sample, " in Picture(text=recording.as_file()).svg


def test_colours_are_stable_and_tell_kinds_apart():
    picture = Picture()
    assert picture.color("parse") == Picture("--hash", text=b"other;parse 1\n").color("parse")
    red, _, blue = picture.color("write")
    assert blue > red and picture.color("parse")[0] > picture.color("parse")[2]
    assert re.findall(r"\w+", picture.text("legend")) == ["user", "kernel", "inlined"]


@pytest.mark.parametrize("palette, strongest", [
    ("hot", 0), ("red", 0), ("orange", 0), ("java", 0), ("js", 0), ("perl", 0), ("yellow", 0),
    ("mem", 1), ("green", 1), ("io", 2), ("blue", 2), ("chain", 2)])
def test_palettes(palette, strongest):
    color = Picture("--color", palette).color("parse")
    assert color.index(max(color)) == strongest


def test_words_and_sizes():
    picture = Picture("--title", "A <b>", "--subtitle", "B", "--notes", "--> C", "--width", "800",
                      "--height", "30", "--fonttype", 'F"G', "--fontsize", "20", "--countname",
                      "us",
                      "--factor", "0.5", "--total", "200", "--bgcolors", "#102030")
    assert (picture.text("title"), picture.text("subtitle")) == ("A <b>", "B")
    assert picture.root.find("{*}desc").text == "--> C" and "#102030" in picture.svg
    assert [picture.root.get(key) for key in ("width", "font-family", "font-size")] == [
        "800", 'F"G', "20"]
    assert picture.y("main") - picture.y("parse") == 30
    assert picture.titles["main"] == "main (49.5 us, 49.50%)" and picture.span("all") == [0, 50]
    assert ">parse<" not in Picture("--fontwidth", "8").svg


def test_narrow_boxes_can_be_left_out():
    assert "tiny" not in Picture("--minwidth", "13").boxes
    assert "tiny" in Picture("--minwidth", "12").boxes
    assert set(Picture("--minwidth", "20%").boxes) == {"all", "app", "main", "parse"}


def test_inverted_and_reversed():
    assert Picture("--inverted").y("parse") > Picture("--inverted").y("main")
    picture = Picture("--reverse", text=b"a;leaf 1\nb;leaf 3\n")
    assert picture.span("leaf") == [0, 100] and picture.y("b") < picture.y("leaf")


def test_two_counts_make_a_differential_graph():
    text = b"a;more 10 40\na;less 50 30\na;same 30 30\n"
    picture = Picture(text=text)
    assert picture.titles["more"] == (
        "more (40 samples, 40.00%; self +33.33%, total +33.33% of the baseline)")
    assert picture.color("more")[0] > picture.color("more")[2]
    assert picture.color("less")[0] < picture.color("less")[2]
    assert Picture("--negate", text=text).color("more")[2] > picture.color("more")[2]


def test_a_tiny_change_and_noise_are_nearly_grey():
    def tint(text, name):
        red, _, blue = Picture(text=text).color(name)
        return red - blue
    tiny = b"wait 1660000000 1000000000\nidle 1000000 1149000\n"
    assert tint(tiny, "wait") < -100 and 0 < tint(tiny, "idle") < 8
    assert tint(b"work 1000 1030\n", "work") < 15 < 100 < tint(b"work 1000 1200\n", "work")


def test_a_flame_chart_keeps_each_thread_in_order_of_time(plain):
    recording = Recording()
    app = recording.start(100, "app", plain)
    recording.fork(100, 100, tid=101)
    for time, tid, names in ((5, 100, ["beta"]), (1, 100, ["beta"]), (2, 101, ["omega"]),
                             (3, 100, ["alpha"]), (2, 100, ["beta"]), (4, 100, [])):
        recording.sample(100, app.stack("main", *names), tid=tid, time=2 * 10**9 + time)
    picture = Picture("--flamechart", text=recording.as_file())
    assert [(title.split(" (")[0], round(float(box["x"][:-1]) * 0.06)) for title,
            box in picture.list] == [
        ("all", 0), ("app-100/100", 0), ("main", 0), ("beta", 0), ("alpha", 2), ("beta", 4),
        ("app-100/101", 5), ("main", 5), ("omega", 5)]
    assert [title[0] for title, _ in Picture("--flamechart", text=b"z 1\na 1\nz 1\n").list[1:]] == [
        "z", "a", "z"]


def test_a_consistent_palette(tmp_path):
    (tmp_path / "palette.map").write_text("parse->rgb(1,2,3)\n")
    first = Picture("--cp")
    second = Picture("--cp", "--colors", "blue", text=b"main;new 1\n")
    assert first.color("parse") == (1, 2, 3)
    assert second.color("main") == first.color("main") and second.color("new")[2] > 200


def test_a_huge_profile_makes_a_small_file():
    text = "".join(f"main;module{index % 300};function_number_{index} {1 + index % 97}\n"
                   for index in range(200000)).encode()
    picture = Picture(text=text)
    assert len(picture.svg.encode()) < 2 * 10**6
    assert picture.span("main") == [0, 100] and "left out" in picture.text("summary")


@pytest.mark.parametrize("line", ["main", "main->rgb(1,2)", "main->rgb(1,2,256)"])
def test_a_palette_file_with_a_bad_line_is_left_as_it_is(tmp_path, line):
    text = f"app->rgb(1,2,3)\n{line}\n"
    (tmp_path / "palette.map").write_text(text)
    assert "palette.map: line 2 " in run("flamegraph", "--cp", input=STACKS, status=1).err
    assert (tmp_path / "palette.map").read_text() == text
