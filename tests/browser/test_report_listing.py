"""The lines and instructions in a function's detail, against `perfconv annotate`."""
import base64
import gzip
import platform
import random
import re
from pathlib import Path

import pytest

from support.page import VALUE_OF, answer
from support.product import run
from support.programs import unavailable
from support.writer import USUAL_FIELDS, Event, Recording, branch

FLAGS = "-g -fno-omit-frame-pointer -fno-optimize-sibling-calls"
COSTS = {"Self": "self", "Total": "total"}
BRANCHES = {**COSTS, "Taken": "taken", "Mispredicted": "mispredicted"}
CHANGES = {**COSTS, "Self change": "self_change", "Total change": "total_change"}


def write_samples(program, path, seed=1, arch=platform.machine()):
    """Random stacks and branches of two events, in two threads, for 0.3 seconds."""
    fields = USUAL_FIELDS + " branches"
    recording = Recording([Event("cycles", 0, 0, fields=fields, branch_type=8),
                           Event("instructions", 0, 1, fields=fields, branch_type=8)], arch=arch)
    image = recording.start(100, "app", program)
    code = {name: [address for address, _ in image.instructions(name)]
            for name in ("work", "leaf", "other_leaf", "recurse")}
    in_main, in_work, in_recurse = (image.returns(name) for name in ("main", "work", "recurse"))
    chance = random.Random(seed)
    for number in range(300):
        name = chance.choice(list(code))
        callers = {"work": [], "recurse": in_recurse[:1] * chance.randrange(3)}.get(
            name, [chance.choice(in_work)])
        recording.sample(100, [chance.choice(code[name][::2]), *callers, in_main[-1]],
                         tid=chance.choice([100, 101]), event=chance.randrange(2),
                         time=2_000_000_000 + number * 1_000_000,
                         branches=[branch(chance.choice(code["work"][::3]), image.start("leaf"), 5,
                                          missed=chance.random() < 0.3)])
    return recording.write(path)


@pytest.fixture
def app(built):
    return built("annotated.c", FLAGS)


@pytest.fixture
def written(app, data):
    return [write_samples(app, data), "--no-infer"]


def shown(page, rows="tbody tr"):
    names = page.texts("aside .source th")
    cells = page.each(f"aside .source {rows}", f"(row) => Array.from(row.cells, {VALUE_OF})")
    return [dict(zip(names, row, strict=True)) for row in cells]


def check(page, function, arguments, columns, kinds=("lines", "instructions"), **state):
    for kind in kinds:
        page.go(fn=function, code=kind, **state)
        options = ["--asm"] if kind == "instructions" else []
        told = answer("annotate", *arguments, "--function", f"^{function}$", *options)["rows"]
        place, rows = ("address", ".instruction") if options else ("line", "tbody tr")
        expected = [(row[place] and str(row[place]),
                     *(row[key] or None for key in columns.values())) for row in told]
        found = [(row[place.title()], *(row.get(name) for name in columns))
                 for row in shown(page, rows)]
        assert any(any(row[1:]) for row in expected)
        assert [row for row in found if options or any(row[1:])] == [
            row for row in expected if options or any(row[1:])]


@pytest.mark.slow
def test_costs_and_branches_follow_the_selection(page, written):
    page.open(*written, "--source")
    for function in ("mix", "recurse"):
        check(page, function, written, BRANCHES)
    for state, options in (({"event": "instructions", "threads": "100/101"},
                            ["-e", "instructions", "--tids", "101"]),
                           ({"time": "0.1005,0.2005"}, ["--time", "0.1005,0.2005"]),
                           ({"search": "^(other_leaf|mix)$"}, ["--focus", "^(other_leaf|mix)$"])):
        check(page, "work", written + options, BRANCHES, **state)


def test_a_ratio(page, written):
    page.open(*written, "--source", "--per", "instructions",
              at={"fn": "leaf", "code": "instructions"})
    told = answer("annotate", *written, "--function", "^leaf$", "--asm", "--per", "instructions")
    ratios = {row["address"]: row["self_ratio"] for row in told["rows"] if row["self_ratio"]}
    assert ratios and ratios == pytest.approx(
        {row["Address"]: row["Self ratio"] for row in shown(page, ".instruction")
         if row["Self ratio"]}, rel=1e-3)


def test_transforms_apply_to_instructions(page, written):
    arguments = [*written, "--hide", "^leaf$", "--rename", "^work$=toil"]
    page.open(*arguments, "--source")
    check(page, "toil", arguments, COSTS)


@pytest.mark.parametrize("compiler", ["gcc", "aarch64-linux-gnu-gcc"])
def test_the_text_is_that_of_annotate(page, built, data, compiler):
    if platform.machine() != "x86_64":
        unavailable("the test depends on x86-64 code")
    arch = "x86_64" if compiler == "gcc" else "aarch64"
    program = built("annotated.c", FLAGS, compiler)
    arguments = [write_samples(program, data, arch=arch), "--no-infer"]
    page.open(*arguments, "--source", at={"fn": "work"})
    page.click("#code-instructions")
    table = run("annotate", *arguments, "--function", "^work$", "--asm").out
    heading, *lines = re.search(r".*address  instruction\n(?s:.*)", table)[0].splitlines()
    expected = [line[heading.index("instruction"):] for line in lines]
    found = page.texts("#instructions .code")
    # The report has no text for a line that is far from any in a stack.
    assert all(text in (line, re.sub(r"(:\d+)  .*", r"\1", line))
               for text, line in zip(found, expected, strict=True)), (found, expected)
    for part in (" <leaf>", " → ", " ↑", ";   mix at annotated.c:", "return value"):
        assert any(part in text for text in found)


@pytest.mark.slow
def test_the_reference_is_compared_by_instruction_only_in_one_build(page, built, app, written):
    old = write_samples(app, Path("old.data"), seed=2)
    page.open(*written, "--source", "--base", old)
    check(page, "work", [*written, "--base", old], CHANGES)

    moved = write_samples(built("annotated.c", "-g -O0 -DMOVED"), Path("moved.data"), seed=2)
    page.open(*written, "--source", "--base", moved)
    check(page, "leaf", [*written, "--base", moved], CHANGES, kinds=["lines"])
    page.click("#code-instructions")
    assert "ran different code" in page.caveats() and "Self change" not in page.texts(".source th")


@pytest.mark.slow
def test_a_trace_has_exact_counts_even_without_stacks(page, traced, built, data):
    traced(built("annotated.c", f"{FLAGS} -static")).encode(data)
    arguments = [data, "-e", "instructions"]
    page.open(*arguments, "--source")
    check(page, "work", arguments, COSTS, kinds=["lines"])
    check(page, "work", arguments, {**COSTS, "Taken": "taken"}, kinds=["instructions"])
    page.open(*arguments, "--source", "--limit", "4000")
    check(page, "leaf", arguments, {"Self": "self"}, kinds=["instructions"])
    assert "Total" not in page.texts(".source th")


def packed_text(path):
    packs = re.findall(r'class="job">([^<]*)<', Path(path).read_text())
    return b"".join(gzip.decompress(base64.b64decode(pack)) for pack in packs).decode("latin-1")


def test_code_that_was_not_sampled_needs_the_option(page, app, data):
    recording = Recording()
    recording.sample(100, [recording.start(100, "app", app).start("work")])
    rows = answer("annotate", recording.write(data), "--asm")["rows"]
    call = next(row["instruction"] for row in rows if row["target"] == "leaf")
    for options in ([], ["--source"]):
        run("report", data, "-o", "page.html", *options)
        assert (call in packed_text("page.html")) == bool(options)

    state = {"fn": "work", "code": "instructions"}
    page.open(data, at=state)
    assert "make the report with --source" in page.texts("aside")[0]
    page.open(data, "--source", "--limit", str(16 * len(rows) - 1), at=state)
    assert "raise --limit" in page.caveats() and not page.texts("#instructions")


@pytest.mark.slow
def test_a_long_function_folds_what_has_no_cost(page, built, data):
    recording = Recording()
    image = recording.start(100, "app", built("annotated.c", f"{FLAGS} -static"))
    addresses = [address for address, _ in image.instructions("_int_malloc")]
    recording.sample(100, [addresses[300]])
    arguments = [recording.write(data), "--no-infer"]
    page.open(*arguments, "--source", at={"fn": "_int_malloc", "code": "instructions"})
    assert len(shown(page, ".instruction")) == 7
    for _ in range(2):
        page.click("#instructions button >> nth=0")
    page.click("#heaviest-instruction")
    assert page.texts(".marked .quiet") == [hex(addresses[300] - image.base)]
    check(page, "_int_malloc", arguments, COSTS, kinds=["instructions"])


def test_a_call_from_an_unknown_place_is_on_no_line_or_instruction(page, app, data):
    """Neither leaf has a frame, so -g skips work. Only one of them is called by name."""
    if platform.machine() != "x86_64":
        unavailable("the test depends on x86-64 code")
    recording = Recording()
    image = recording.start(100, "app", app)
    for leaf in ("leaf", "leaf", "other_leaf"):
        recording.sample(100, [image.start(leaf), image.returns("main")[-2]])
    recording.sample(100, [image.returns("work")[0], image.returns("main")[-2]])
    page.open(recording.write(data), "--source")
    check(page, "work", [data], COSTS, kinds=["lines"])
    assert "unknown place" in page.texts(".source .code")[-1]
    page.click("#code-instructions")
    told = answer("annotate", data, "--function", "^work$", "--asm")["rows"]
    assert [row["Total"] or 0 for row in shown(page, ".instruction")] == [
        row["total"] for row in told if row["address"]]
    assert "unknown place in the function add" in page.caveats()
