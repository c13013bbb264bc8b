"""`annotate`, against perf annotate, pprof -list, objdump and addr2line."""
import collections
import csv
import json
import os
import platform
import re
import shutil
from pathlib import Path

import pytest

from support.elf import Image
from support.jitdump import Jitdump
from support.product import TESTS, run, stats
from support.programs import output, unavailable
from support.writer import TEXT, USUAL_FIELDS, Event, Recording, branch

SOURCE = TESTS / "programs/annotated.c"
LINES = SOURCE.read_text().splitlines()
FLAGS = "-g -fno-omit-frame-pointer -fno-optimize-sibling-calls"


def need_x86():
    if platform.machine() != "x86_64":
        unavailable("the test depends on x86-64 code")


@pytest.fixture
def app(built):
    return built("annotated.c", FLAGS)


def line(comment):
    (number,) = (n for n, text in enumerate(LINES, 1) if f"/* {comment} */" in text)
    return number


def annotate(*arguments, **more):
    return json.loads(run("annotate", "--format", "json", *arguments, **more).out)


def costs(answer, key="line", columns=("self_samples", "total_samples")):
    return {row[key]: tuple(row[column] for column in columns) for row in answer["rows"]
            if any(row[column] for column in columns)}


def inlined_at(image):
    """An instruction of `work` that came from `mix`, according to addr2line."""
    for address, _ in image.instructions("work"):
        if output("addr2line", "-fe", image.path, hex(address - image.base)).startswith("mix\n"):
            return address
    raise AssertionError("mix was not inlined")


def write_samples(program, path, events=None, repeat=1, **more):
    """5 samples in leaf, 3 in mix, 2 in other_leaf and 1 in a recursion; the nth event n times."""
    recording = Recording(events or [Event()], **more)
    image = recording.start(100, "app", program)
    calls_leaf, calls_pointer, _ = sorted_returns(image)
    calls_work, calls_recurse = image.returns("main")[-2:]
    in_recurse = image.returns("recurse")[0]
    for event in range(len(recording.events)):
        for count, stack in ((5 * repeat, [image.inside("leaf"), calls_leaf, calls_work]),
                             (3 * (event + 1), [inlined_at(image), calls_work]),
                             (2, [image.start("other_leaf"), calls_pointer, calls_work]),
                             (1, [image.start("recurse"), in_recurse, in_recurse, calls_recurse])):
            for _ in range(count):
                recording.sample(100, stack, event=event)
    return recording.write(path)


def sorted_returns(image):
    """The return addresses of work's three calls, in the order of the source."""
    return sorted(image.returns("work"), key=lambda address: int(re.search(
        r":(\d+)", output("addr2line", "-e", image.path, hex(address - image.base - 1)))[1]))


@pytest.fixture
def written(app, data):
    return [write_samples(app, data), "--no-infer"]


def test_each_line_has_its_self_and_total_cost(written):
    answer = annotate(*written, "--function", "^work$")
    assert costs(answer) == {line("inlines"): (0, 3), line("calls leaf"): (0, 5),
                             line("calls pointer"): (0, 2)}
    assert all(row["source"] == LINES[row["line"] - 1] for row in answer["rows"])
    assert answer["rows"][0]["source"] == "APART void work(long turns)"
    assert answer["rows"][-1]["source"] == "}"
    assert costs(annotate(*written, "--function", "^mix$")) == {line("mixes"): (3, 3)}
    merged = annotate(*written, "--function", "^work$", "--no-inline")
    assert costs(merged)[line("inlines")] == (3, 3)


def test_a_recursion_counts_once(written):
    assert costs(annotate(*written, "--function", "recurse"))[line("recurses")] == (0, 1)


@pytest.mark.parametrize("ours, theirs", [("", "--top 3"), ("--sort total --top 2",) * 2,
                                          ("--asm", "--no-inline --top 3")])
def test_the_default_is_the_heaviest_functions_of_stats(written, ours, theirs):
    def summary(rows):
        return [(row["function"], row["self"], row["total"]) for row in rows]
    assert summary(annotate(*written, *ours.split())["functions"]) == summary(
        stats(*written, *theirs.split())["rows"])


def test_a_table_folds_cold_lines(written):
    table = run("annotate", *written, "--function", "^work$", "--weight", "samples").out
    assert re.search(rf"^ +5 +45.45% +{line('calls leaf')} +leaf\(\);", table, re.M)
    assert "is cold" not in table and re.search(r"^ +… 4 lines$", table, re.M)


def test_markdown_keeps_the_indentation_of_code(written):
    page = run("annotate", *written, "--function", "^mix$", "--format", "markdown").out
    assert f"{line('mixes')}  {LINES[line('mixes') - 1]}\n" in page.split("```")[1]


def objdump(program, function):
    tool = "llvm-objdump" if "AArch64" in output("readelf", "-h", program) else "objdump"
    option = "--disassemble-symbols" if tool == "llvm-objdump" else "--disassemble"
    listing = output(tool, f"{option}={function}", "--no-show-raw-insn", program)
    found = re.findall(r"^ *(\w+): *\t(.*)", listing, re.M)
    return {int(address, 16): text for address, text in found
            if int(address, 16) < Image(program).end(function)}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""), ("gcc", "-fno-plt"), ("i686-linux-gnu-gcc", "-fno-pie -no-pie"),
    ("aarch64-linux-gnu-gcc", "")])
def test_instructions_are_those_of_objdump(built, data, compiler, flags):
    need_x86()
    program = built("annotated.c", f"{FLAGS} {flags}".strip(), compiler)
    arch = "x86_64" if compiler == "gcc" else compiler.split("-")[0]
    recording = Recording(arch=arch)
    recording.sample(100, recording.start(100, "app", program).stack("work"))
    recording.write(data)
    rows = annotate(data, "--no-infer", "--asm", "--function", "^work$")["rows"]
    expected = objdump(program, "work")
    assert [int(row["address"], 16) for row in rows] == list(expected)

    for row, text in zip(rows, expected.values()):
        named = re.match(r"(call|j\w+|b|bl|b\.\w+|[ct]bn?z)\s.*<([^>]+?)(@GLIBC.*)?>", text)
        assert not named or row["target"] == named[2], text
        assert arch != "aarch64" or row["instruction"].startswith(text.split()[0])  # movz is mov
    assert {"leaf", "getenv" if flags == "-fno-plt" else "getenv@plt"} <= set(costs(
        {"rows": rows}, "target", ["address"]))

    places = output("llvm-symbolizer", "--output-style=JSON", "-e", program, *map(hex, expected))
    for row, place in zip(rows, json.loads(places), strict=True):
        assert [(frame["function"], frame["line"]) for frame in row["frames"]] == [
            (frame["FunctionName"], frame["Line"]) for frame in reversed(place["Symbol"])]


def test_a_call_has_the_cost_of_what_it_calls(written):
    answer = annotate(*written, "--asm", "--function", "^work$")
    assert costs(answer, "target") == {None: (3, 3), "leaf": (0, 5), "other_leaf": (0, 2)}
    table = run("annotate", *written, "--asm", "--function", "^work$").out
    assert " <leaf>\n" in table and " → other_leaf\n" in table
    assert re.search(rf"; annotated.c:{line('inlines')}  sink = mix.*\n(.*\n)*? +;   mix at "
                     rf"annotated.c:{line('mixes')}  return value", table)


def test_an_inlined_function_has_only_its_own_instructions(written):
    whole = annotate(*written, "--asm", "--function", "^work$")["rows"]
    own = annotate(*written, "--asm", "--function", "^mix$")["rows"]
    assert own and [row["address"] for row in own] == [
        row["address"] for row in whole if row["inlined"] == "mix"]


def test_hidden_callees_are_charged_to_their_calls(written):
    answer = annotate(*written, "--asm", "--function", "^work$", "--hide", "^leaf$")
    assert costs(answer, "target")["leaf"] == (5, 5)
    focused = annotate(*written, "--asm", "--function", "^work$", "--focus", "^mix$")
    assert costs(focused, "inlined") == {"mix": (3, 3)}


def test_a_caller_that_the_chain_skips_is_not_charged_on_its_first_line(app, data):
    """Neither leaf has a frame, so -g skips work. Only one of them is called by name."""
    need_x86()
    recording = Recording()
    image = recording.start(100, "app", app)
    for leaf in ("leaf", "leaf", "other_leaf"):
        recording.sample(100, [image.start(leaf), image.returns("main")[-2]])
    recording.write(data)
    answer = annotate(data, "--function", "^work$")
    assert costs(answer) == {line("calls leaf"): (0, 2), None: (0, 1)}
    assert "--call-graph dwarf" in answer["functions"][0]["notes"][0]
    assert costs(annotate(data, "--function", "^work$", "--asm"), "target") == {
        "leaf": (0, 2), None: (0, 1)}
    assert "(calls from an unknown place" in run("annotate", data, "--function", "^work$").out
    stacks = run("folded", "--srcline", data).out
    assert f"work:annotated.c:{line('calls leaf')};leaf" in stacks and ";work;other_leaf" in stacks


def test_several_events_and_a_ratio(app, data):
    write_samples(app, data, [Event("cycles", 0, 0), Event("instructions", 0, 1)])
    answer = annotate(data, "--function", "^mix$", "-e", "instructions", "--per", "cycles")
    assert costs(answer, columns=["self", "cycles_self", "self_ratio"]) == {
        line("mixes"): (6000, 3000, 2)}
    table = run("annotate", data, "-e", "cycles", "-e", "instructions").out
    assert "B  instructions" in table and "self B" in table


def test_a_baseline_of_the_same_build_is_compared_by_instruction(app, written):
    write_samples(app, Path("old.data"), repeat=20)
    answer = annotate(*written, "--base", "old.data", "--asm", "--function", "^work$")
    changes = costs(answer, "target", ["base_total", "total_change", "total_within_noise"])
    assert changes["leaf"] == (100_000, -95_000, False)


def test_lines_of_another_build_follow_their_function(built, written):
    write_samples(built("annotated.c", f"{FLAGS} -DMOVED"), Path("old.data"), repeat=2)
    arguments = [*written, "--base", "old.data", "--function", "^work$"]
    assert costs(annotate(*arguments), columns=["base_total", "total_change"]) == {
        line("inlines"): (3000, 0), line("calls leaf"): (10000, -5000),
        line("calls pointer"): (2000, 0)}
    answer = annotate(*arguments, "--asm")
    assert {row["base_total"] for row in answer["rows"]} == {None}
    assert answer["functions"][0]["base_total"] == 15000
    assert "a different build" in answer["functions"][0]["notes"][0]


def test_branch_stacks_give_taken_and_mispredicted_counts(app, data):
    recording = Recording([Event("cycles", 0, fields=USUAL_FIELDS + " branches", branch_type=8)])
    image = recording.start(100, "app", app)
    addresses = [address for address, _ in image.instructions("work")]
    call = addresses[addresses.index(sorted_returns(image)[0]) - 1]
    for missed in (True, False, False):
        recording.sample(100, image.stack("leaf"),
                         branches=[branch(call, image.start("leaf"), 5, missed)])
    recording.write(data)
    columns = ["taken", "mispredicted"]
    assert costs(annotate(data, "--function", "^work$"), "line", columns) == {
        line("calls leaf"): (3, 1)}
    assert costs(annotate(data, "--function", "^work$", "--asm"), "target", columns) == {
        "leaf": (3, 1)}


def test_a_trace_gives_exact_counts(traced, built, data):
    program = built("annotated.c", f"{FLAGS} -static")
    trace, image = traced(program).encode(data), Image(program)
    ran = [step for step in trace
           if image.start("leaf") <= step.address < image.end("leaf")]
    runs = collections.Counter(step.address for step in ran)
    taken = collections.Counter(step.address for step in ran if step.taken)
    expected = {hex(address): (count, taken[address]) for address, count in runs.items()}
    answer = annotate(data, "--asm", "--function", "^leaf$")
    assert costs(answer, "address", ["self", "taken"]) == expected and 150 in runs.values()
    assert sum(row["self"] for row in annotate(data, "--function", "^leaf$")["rows"]) == len(ran)
    everything = annotate(data, "--asm", "--top", "0")["rows"]
    assert annotate(data, "--asm", "--function", "^work$")["rows"] == [
        row for row in everything if row["function"] == "work"]


@pytest.mark.slow
def test_numbers_are_those_of_perf_annotate_and_pprof(app, record, pprof):
    data = record("-F 4000 --call-graph dwarf,512", app, "1500000")
    listing = output("perf", "annotate", "-f", "-i", data, "--stdio", "-n", "-s", "leaf")
    theirs = {"0x" + address: int(count) for count, address in
              re.findall(r"^ +(\d+) +: +([0-9a-f]+): +[a-z]", listing, re.M)}
    rows = annotate(data, "--asm", "--function", "^leaf$")["rows"]
    assert sum(theirs.values()) and {row["address"]: row["self_samples"] for row in rows} == theirs

    run("pprof", data, "-o", "profile.pb.gz")
    for function in ("leaf", "work"):
        listing = pprof("-list", f"^{function}$", "-unit", "ns", "profile.pb.gz")
        theirs = {int(number): (int(flat.replace(".", "0")), int(total)) for flat, total, number in
                  re.findall(r"^ *(\.|\d+)(?:ns)? +(\d+)ns +(\d+):", listing, re.M)}
        assert theirs and theirs == costs(annotate(data, "--function", f"^{function}$"),
                                          columns=["self", "total"])


@pytest.fixture
def elsewhere(built, data):
    """A recording of a program that was built in a directory that is not there."""
    program = built("annotated.c", f"{FLAGS} -fdebug-prefix-map={SOURCE.parent}=/build/app")
    return [write_samples(program, data), "--no-infer", "--function", "^work$"]


def test_a_missing_file_leaves_its_line_numbers_and_a_remedy(elsewhere):
    table = run("annotate", *elsewhere).out
    assert ("it was not found; if the source has moved, use --source-map /build/app=DIR"
            in table.replace("'", ""))
    assert re.search(rf" {line('calls leaf')}$", table, re.M)
    done = run("annotate", *elsewhere, "--format", "csv")
    assert "--source-map" in done.err
    assert [row["source"] for row in csv.DictReader(done.out.splitlines())] == [""] * 3
    mapped = run("annotate", *elsewhere, "--source-map", f"/build/app={SOURCE.parent}")
    assert "leaf();" in mapped.out


def test_a_file_that_is_not_the_compiled_one_is_flagged_and_escaped(elsewhere):
    Path("annotated.c").write_text("\t\x1b[31m|`\r\n" * line("calls leaf"))
    os.utime("annotated.c", (1, 1))
    table = run("annotate", *elsewhere, "--source-map", "/build/app=.").out
    assert "is too short" in table and f"{line('calls leaf')}          \\x1b[31m|`\n" in table
    os.utime("annotated.c", (2**31, 2**31))
    assert "is newer" in run("annotate", *elsewhere, "--source-map", "/build/app=.").out


def test_a_pprof_profile_cannot_name_files_even_beside_a_recording(written):
    run("pprof", *written, "-o", "profile.pb.gz")
    for inputs in (["profile.pb.gz"], [*written, "profile.pb.gz"]):
        answer = annotate(*inputs, "--function", "^work$")
        assert len(costs(answer)) == 3 and {row["source"] for row in answer["rows"]} == {None}
    allowed = ["profile.pb.gz", "--source-map", f"{SOURCE.parent}={SOURCE.parent}"]
    assert "mixes" in run("annotate", *allowed).out
    assert ("only a perf.data says where the machine code is"
            in run("annotate", "--asm", *allowed).out)


def test_code_comes_from_the_file_that_was_recorded(app, built, data):
    Path("old").mkdir()
    write_samples(Path(shutil.copy(app, "app")).resolve(), data)
    arguments = [data, "--no-infer", "--asm", "--function", "^work$"]
    before = annotate(*arguments)["rows"]
    os.rename("app", "old/app")
    shutil.copy(built("annotated.c", "-g -O0"), "app")
    assert "matches no function" in run("annotate", *arguments, status=1).err
    assert annotate(*arguments, "--search", "old")["rows"] == before


def test_merged_inputs_and_pipes(app, written):
    write_samples(app, Path("more.data"), repeat=2)
    arguments = ["--no-infer", "--asm", "--function", "^work$"]
    merged = annotate("more.data", "-", *arguments, input=written[0].read_bytes())
    assert costs(merged, "target")["leaf"] == (0, 15)
    assert len(merged["rows"]) == len(objdump(app, "work"))


def test_generated_code_comes_from_its_jitdump(data, tmp_path):
    start = 0x7000_0000
    recording = Recording([Event(flags="sample_id_all use_clockid", clock=1)])
    dump = Jitdump(100).lines(1, start, [(0, b"/js/a.js", 7), (4, b"/js/a.js", 8)])
    dump.load(2, start, "hot", bytes.fromhex("55 4889e5 ebfe 06 c3"))
    (tmp_path / "jit-100.dump").write_bytes(bytes(dump))
    recording.comm(100, "node", exec=True)
    recording.mmap(100, 0x1000, 0x1000, tmp_path / "jit-100.dump")
    recording.mmap(100, start, 0x1000, "//anon")
    recording.sample(100, [start + 4])
    rows = annotate(recording.write(data), "--asm")["rows"]
    assert [row["instruction"].split()[0] for row in rows] == ["push", "mov", "jmp", ".byte", "ret"]
    assert costs({"rows": rows}, "target") == {"hot+0x4": (1, 1)}


def test_without_its_code_a_function_has_its_sampled_addresses(data):
    Path("kallsyms").write_text(f"{TEXT:x} T _text\n{TEXT + 0x100:x} T schedule\n"
                                f"{TEXT + 0x200:x} T _etext\n")
    recording = Recording()
    recording.kernel()
    for offset in (0x110, 0x104, 0x110):
        recording.sample(100, kernel=[TEXT + offset])
    answer = annotate(recording.write(data), "--kallsyms", "kallsyms", "--asm")
    assert [(row["address"], row["self_samples"]) for row in answer["rows"]] == [
        (hex(TEXT + 0x104), 1), (hex(TEXT + 0x110), 2)]
    assert "--vmlinux" in answer["functions"][0]["notes"][0]


def test_what_cannot_be_annotated_is_explained(simple):
    assert "compile with -g" in run("annotate", simple).out
    assert "matches no function" in run("annotate", simple, "--function", "absent", status=1).err
    assert "folded stacks" in run("annotate", "-", input=b"main;work 3\n", status=1).err


def test_a_batch_writes_the_same(written):
    run("batch", "--to", "folded,annotate", "--asm", "-d", "out", *written)
    (path,) = Path("out").glob("*.annotate.txt")
    assert path.read_text() == run("annotate", "--asm", *written).out
