"""Branch stacks: their edges, the callers that they prove, and their chains by category."""
import collections
import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest

from support.product import counts, run, stats
from support.programs import need, output
from support.writer import GUEST_KERNEL, KERNEL, TEXT, Event, Recording, branch

FIELDS = "ip tid time period branches"
ANY, CALLS_AND_RETURNS = 1 << 3, 1 << 4 | 1 << 5


def answer(command, *arguments, **more):
    return json.loads(run(command, "--format", "json", *arguments, **more).out)


def instructions(program, objdump="objdump"):
    """Maps a function and a mnemonic to the address of the first such instruction in it."""
    found, function = {}, None
    for line in output(objdump, "-d", "--no-show-raw-insn", program).splitlines():
        heading = re.match(r"\w+ <(.*)>:", line)
        instruction = re.match(r" +(\w+):\t(\S+) *(\*?)", line)
        function = heading[1] if heading else function
        if instruction:
            found.setdefault((function, instruction[2] + instruction[3]), int(instruction[1], 16))
    return found


class Program:
    """A recording of nest.c, with entries made of its real calls and returns."""

    def __init__(self, nest, branch_type=CALLS_AND_RETURNS, **form):
        self.recording = Recording([Event("cycles", 0, fields=FIELDS, branch_type=branch_type)],
                                   **form)
        self.app = self.recording.start(100, "app", nest)
        self.code = instructions(nest)

    def call(self, caller, callee, **flags):
        site = self.code.get((caller, "call")) or self.code[caller, "call*"]
        return branch(self.app.base + site, self.app.start(callee), **flags)

    def back(self, callee, caller, **flags):
        return branch(self.app.base + self.code[callee, "ret"], self.call(caller, callee)[0] + 2,
                      **flags)

    def sample(self, leaf, *entries):
        """The entries are given oldest first."""
        self.recording.sample(100, ip=self.app.start(leaf) + 1, branches=entries[::-1])


@pytest.fixture
def program(nest):
    program = Program(nest)
    for missed in (True, False, False, False):
        program.sample("leaf", program.call("outer", "middle", cycles=10, missed=False),
                       program.call("middle", "leaf", cycles=5, missed=missed),
                       program.back("leaf", "middle", cycles=100, missed=False), (0, 0),
                       program.call("middle", "leaf", cycles=5, missed=False))
    program.sample("outer", program.back("middle", "outer", cycles=20, missed=True))
    return program


@pytest.mark.parametrize("endian", "<>")
def test_edges_by_address_are_perfs(nest, tmp_path, endian):
    program = Program(nest, endian=endian)
    program.recording.kernel()
    for index in range(50):
        program.sample("leaf", program.call("middle", "leaf", cycles=index, missed=index % 3 == 0),
                       branch(TEXT + index % 4, 0x1234, cycles=7, missed=False))
    path = program.recording.write(tmp_path / "perf.data")
    theirs = collections.defaultdict(lambda: [0, 0, 0])
    for source, target, prediction, cycles in re.findall(
            r"(0x\w+)/(0x\w+)/(.)/./\S/(\d+)", output(need("perf"), "script", "-F", "brstack")):
        for place, amount in enumerate((1, prediction == "M", int(cycles))):
            theirs[source, target][place] += amount
    rows = answer("branches", path, "--by", "address")["rows"]
    assert {(row["from"], row["to"]): [row["count"], row["mispredicted"], row["cycles"]]
            for row in rows} == theirs
    assert (rows[1]["from_function"], rows[1]["to_function"]) == ("[kernel.kallsyms]", "[unknown]")


def test_edges_by_function(program):
    text = run("branches", "--format", "csv", input=program.recording.as_file()).out
    header, first, *rest = csv.reader(io.StringIO(text))
    assert header[:5] == ["from", "to", "count", "mispredicted", "cycles"]
    assert first[:7] == ["middle", "leaf", "8", "1", "40", "12.50", "indirect_call"]
    assert re.search(r"nest\.c:\d+$", first[7])
    assert [(row[0], row[2], row[6]) for row in rest] == [
        ("leaf", "4", "return"), ("outer", "4", "call"), ("middle", "1", "return")]


def test_what_the_hardware_did_not_give_is_left_empty(nest):
    program = Program(nest, ANY)
    program.recording.mmap(100, 0x1000, 0x1000, "/gone")
    program.sample("leaf", branch(0x1010, 0x1020), branch(0x1010, 0x5000, kind=6))
    rows = answer("branches", input=program.recording.as_file())["rows"]
    assert [[row[key] for key in ("count", "mispredicted", "cycles", "mispredict_percent", "kind")]
            for row in rows] == [[1, None, None, None, None], [1, None, None, None, "return"]]


@pytest.mark.parametrize("compiler, kinds", [
    ("gcc", {"call": "call", "call*": "indirect_call", "ret": "return", "jne": "conditional",
             "jmp": "jump", "jmp*": "indirect_jump", "mov": None}),
    ("i686-linux-gnu-gcc", {"call": "call", "call*": "indirect_call", "ret": "return"}),
    ("aarch64-linux-gnu-gcc", {"bl": "call", "blr": "indirect_call", "ret": "return", "b": "jump",
                               "b.ne": "conditional", "cbz": "conditional", "br": "indirect_jump",
                               "mov": None})])
def test_kinds_come_from_the_code(built, compiler, kinds):
    path = built("nest.c", "", compiler)
    recording = Recording([Event(fields=FIELDS, branch_type=ANY)],
                          arch="aarch64" if "aarch64" in compiler else "x86_64")
    base = recording.start(100, "app", path, base=0x10000000).base
    expected = {hex(base + address): kinds[mnemonic] for (_, mnemonic), address in
                instructions(path, compiler.replace("gcc", "objdump")).items() if mnemonic in kinds}
    recording.sample(100, ip=1, branches=[(int(address, 16), 1) for address in expected])
    rows = answer("branches", "--by", "address", input=recording.as_file())["rows"]
    assert {row["from"]: row["kind"] for row in rows} == expected
    assert set(expected.values()) == set(kinds.values())


def test_stats_gains_calls_and_mispredictions(program):
    rows = stats(input=program.recording.as_file())["rows"]
    assert {row["function"]: (row["calls_in"], row["calls_out"], row["mispredict_percent"])
            for row in rows if row["object"]} == {
        "leaf": (8, 0, 0), "middle": (4, 8, 22.22), "outer": (0, 4, 0)}


def test_calls_not_yet_returned_from_are_callers(program):
    assert counts(input=program.recording.as_file()) == {
        "app;[truncated];outer;middle;leaf": 4, "app;[truncated];outer": 1}


def test_without_the_code_a_call_is_known_by_its_target(tmp_path):
    (tmp_path / "symbols").write_text("".join(
        f"{TEXT + 0x100 * place:x} T {name}\n"
        for place, name in enumerate(["_text", "f", "g", "h"])))
    recording = Recording([Event(fields=FIELDS, branch_type=CALLS_AND_RETURNS)])
    recording.kernel()
    f, g, h = TEXT + 0x100, TEXT + 0x200, TEXT + 0x300
    recording.sample(0, ip=g + 30, mode=1, branches=[(h + 9, g + 25), (g + 20, h), (f + 8, g)])
    assert counts("--kallsyms", "symbols", input=recording.as_file()) == {
        "swapper;[truncated];f;g": 1}


def test_a_recording_without_them_says_how_to_make_them(simple):
    assert "perf record -b" in run("branches", simple, status=1).err


def test_the_event_with_branches_is_the_default(nest):
    recording = Recording([Event(), Event("cycles", 0, fields="identifier " + FIELDS)])
    recording.sample(1, [1])
    recording.sample(1, ip=1, event=1, branches=[(1, 2)])
    assert answer("branches", input=recording.as_file())["event"] == "cycles"


def categories_of(names, *options):
    text = "".join(f"{name} 1\n" for name in names).encode()
    rows = stats("--by", "function,category", *options, input=text)["rows"]
    return [next(row["category"] for row in rows if row["function"] == name.replace("_[k]", ""))
            for name in names]


def test_the_built_in_categories():
    expected = {"_int_malloc": "memory", "free": "memory", "freeze": "application",
                "pthread_mutex_lock": "synchronisation", "grpc::Server::Wait": "rpc",
                "google::protobuf::Message::Parse": "serialization", "deflate": "compression",
                "aesni_gcm_encrypt": "encryption", "XXH3_64bits": "hashing",
                "strlen": "C libraries",
                "_raw_spin_lock_[k]": "kernel", "main": "application",
                "Parser<std::allocator<char>, Hash<int> >::operator<": "application",
                "std::allocator<int>::allocate": "memory"}
    assert categories_of(list(expected)) == list(expected.values())


def test_the_built_in_categories_match_whole_words_and_libraries():
    guessed = {"longest_match.isra.0": "compression", "free@plt": "memory",
               "cfree@GLIBC_2.2.5": "memory", "sync.(*Mutex).Unlock": "synchronisation",
               "py::JSONDecoder.decode:/lib/json/decoder.py": "serialization",
               "py::_iterencode:/lib/json/encoder.py": "serialization",
               "nlohmann::json_abi_v3::detail::lexer<int>::get": "serialization",
               "int java.lang.String.hashCode()": "hashing", "sha256_compress": "hashing"}
    left_alone = ["py::SequenceMatcher.find_longest_match:/lib/difflib.py", "find_longest_match",
                  "v8::internal::compiler::MoveOptimizer::CompressGaps", "py::free:/a.py",
                  "ObjectSynchronizer::inflate", "py::main:/home/json-rpc/zlib/hash.py",
                  "JS:*f /srv/mutex/a.js:1:2", "Mutex app.Pool.take(app.Cipher)", "caesar_shift",
                  "versatile", "tls_get_addr_tail", "smalloc_like"]
    assert categories_of(list(guessed)) == list(guessed.values())
    assert categories_of(left_alone) == ["application"] * len(left_alone)


def test_words_and_scripts_in_a_file_of_categories(tmp_path):
    (tmp_path / "mine").write_text("[a]\n@word XML\n@word ^get\n@word all$\n[b]\n@script /orm/\n")
    expected = {"XMLParser": "a", "toXml2": "a", "read_xml": "a", "getName": "a", "dropAll<T>": "a",
                "xmlish": "application", "f<xml>": "application", "to_get": "application",
                "all_of": "application", "call": "application", "py::f:/orm/xml.py": "b"}
    assert categories_of(list(expected), "--categories", "mine") == list(expected.values())


@pytest.mark.parametrize("view", ["stats --by category", "stats --unmatched", "chains",
                                  "chains --format markdown", "chains --format svg"])
def test_only_the_built_in_categories_are_called_guesses(tmp_path, view):
    (tmp_path / "mine").write_text("[a]\nmalloc\n")
    stacks = b"main;malloc 1\nmain 1\n"
    assert re.search("guess.*your own with --categories", run(*view.split(), input=stacks).out)
    assert "guesses" not in run(*view.split(), "--categories", "mine", input=stacks).out


def test_a_file_of_categories(tmp_path):
    (tmp_path / "mine").write_bytes(
        b"\xef\xbb\xbf# mine\r\n[ io ]\r\n\r\n  ^read$  # exactly\r\n   \r\n"
        b"[text]\r\nread\r\n@kernel")
    assert categories_of(["read", "thread", "Read", "sys_[k]"], "--categories", "mine") == [
        "io", "text", "application", "text"]
    for text, fault in (("read\n", "line 1 comes before"), ("[a]\n^\n", "line 2 has no keyword"),
                        ("[a]\n@objects\n@what\n", "line 3 is neither"), ("[a]\n", "no keywords")):
        (tmp_path / "mine").write_text(text)
        assert fault in run("chains", "--categories", "mine", input=b"a 1\n", status=1).err


def test_a_folder_of_keywords_and_its_order(tmp_path):
    (tmp_path / "words").mkdir()
    (tmp_path / "words/sync_keywords").write_bytes(b"\xef\xbb\xbflock \r\n\r\n# all\r\n")
    (tmp_path / "words/mem_keywords").write_text("\n  \nalloc # any\n^x\n")
    (tmp_path / "words/README").write_text("main\n")
    names, options = ["alloc_lock", "lock", "main", "x"], ["--categories", "words"]
    assert categories_of(names, *options) == ["mem", "sync", "application", "application"]
    assert categories_of(names, *options, "--category-order", "sync")[0] == "sync"
    run("chains", *options, "--category-order", "none", input=b"a 1\n", status=2)


def test_the_heaviest_unmatched_functions():
    text = b"main;malloc 9\nmain;parse 5\nmain;emit 7\n"
    assert [row["function"] for row in stats("--unmatched", input=text)["rows"]] == [
        "emit", "parse", "main"]
    assert [row["function"] for row in answer("chains", "--unmatched", input=text)["shares"]] == [
        "emit", "parse", "main"]


def test_categories_as_colours():
    svg = run("flamegraph", "--colors", "categories", input=b"main;malloc 1\nmain;crc32 1\n").out
    legend = ElementTree.fromstring(svg).find(".//{*}text[@id='legend']")
    assert re.findall(r"\w+", "".join(legend.itertext())) == ["application", "hashing", "memory"]
    assert len({swatch.get("fill") for swatch in legend}) == 3


def test_chains_worked_out_by_hand(program, tmp_path):
    """Four chains are outer, middle, leaf, middle, and one is middle alone."""
    (tmp_path / "mine").write_text("[inner]\nleaf\n[between]\nmiddle\n")
    report = answer("chains", "--categories", "mine", input=program.recording.as_file())
    keys = "category cycles entries containing newest mispredicted mispredict_percent".split()
    assert [[row[key] for key in keys] for row in report["shares"]] == [
        ["inner", 400, 4, 4, 0, 0, 0], ["between", 60, 9, 5, 5, 2, 22.22],
        ["application", 40, 4, 4, 0, 0, 0]]
    assert [side["cycles_percent"] for side in report["sides"]] == [8, 92]
    assert {(row["first"], row["then"]): (row["chains"], row["mean_distance"])
            for row in report["pairs"]} == {
        ("application", "between"): (4, 1), ("application", "inner"): (4, 2),
        ("between", "inner"): (4, 1), ("between", "between"): (4, 2), ("inner", "between"): (4, 1)}
    assert [report["curve"][percent]["cycles_percent"] for percent in (0, 10, 80, 100)] == [
        0, 12, 96, 100]
    assert [(row["chain"], row["count"]) for row in report["frequent"]] == [
        ("application > between > inner > between", 4), ("between", 1)]


def test_without_branch_stacks_chains_are_call_stacks(simple):
    done = run("chains", simple, "--by", "function", "--format", "csv")
    assert "call stacks" in done.err
    rows = list(csv.DictReader(io.StringIO(done.out)))
    assert [(row["function"], row["cycles"], row["containing"], row["mispredicted"])
            for row in rows] == [("alpha", "3000", "3", ""), ("beta", "1000", "1", ""),
                                 ("main", "0", "4", "")]
    pairs = run("chains", simple, "--by", "function", "--format", "csv", "--part", "pairs").out
    assert pairs.splitlines()[1] == "main,alpha,3,75.00,1.00"
    curve = run("chains", simple, "--by", "function", "--format", "csv", "--part", "curve").out
    assert "50.00,75.00" in curve.splitlines()  # one of the two distinct chains


def test_the_charts(program, tmp_path):
    (tmp_path / "mine").write_text("[<in&ner>]\nleaf\n")
    run("chains", "--categories", "mine", "-o", "charts.svg", input=program.recording.as_file())
    picture = ElementTree.parse("charts.svg")
    texts = [text.text for text in picture.iterfind(".//{*}text")]
    assert {"<in&ner>", "application 20.0%", "80.0%", "What follows what"} <= set(texts)
    assert "application, then <in&ner>: 4 chains (80.0%)" in [
        title.text for title in picture.iterfind(".//{*}title")]


def test_output_is_the_same_for_any_number_of_threads(program, tmp_path):
    program.recording.records += program.recording.records[-5:] * 8000
    path = program.recording.write(tmp_path / "perf.data")
    for command in ("branches", "chains"):
        assert len({run(command, path, "-j", threads).out for threads in (1, 5)}) == 1


def test_visits_to_the_kernel_and_skid_invent_no_callers(nest):
    def stack(leaf, branch_type, last):
        program = Program(nest, CALLS_AND_RETURNS | branch_type)
        program.recording.kernel()
        program.sample(leaf, program.call("main", "outer"), program.call("outer", "middle"),
                       *last(program))
        (only,) = counts(input=program.recording.as_file())
        return only.removeprefix("app;[truncated];")

    def way_back(program):
        return branch(TEXT + 9, program.app.start("middle") + 1)

    def interrupt(program):
        return branch(program.back("middle", "outer")[0], TEXT + 5), way_back(program)

    assert stack("middle", 1, lambda program: [way_back(program)]) == "main;outer;middle"
    assert stack("middle", 3, interrupt) == "main;outer;middle"
    assert stack("outer", 1, lambda program: [program.call("middle", "leaf")]) == "main;outer"


def test_what_is_not_known_is_said(nest):
    program = Program(nest)
    program.recording.mmap(100, 0x1000, 0x1000, "/gone")
    program.sample("leaf", (0x1010, 0x1020), (program.call("middle", "leaf")[0], 0x1020),
                   (TEXT, TEXT + 8), program.call("middle", "leaf"))
    program.sample("leaf")
    data = program.recording.as_file()
    assert {row["function"]: row["calls_in"] for row in stats(input=data)["rows"]}["[gone]"] is None
    assert "50.0%  /gone: not found" in run("branches", input=data).err
    report = answer("chains", input=data)
    assert report["samples_without_chain"] == 1
    assert {row["category"]: row["entries"] for row in report["shares"]}["kernel"] == 1


@pytest.mark.parametrize("bit, kind", [
    (3, None), (4, "call"), (5, "return"), (6, "indirect_call"), (10, "conditional"),
    (12, "indirect_jump"), (13, "call")])
def test_without_the_code_a_filter_for_one_kind_gives_the_kind(bit, kind):
    recording = Recording([Event("cycles", 0, fields=FIELDS, branch_type=1 << bit)])
    recording.mmap(100, 0x1000, 0x1000, "/gone/app")
    recording.sample(100, ip=0x1020, branches=[branch(0x1010, 0x1020)])
    assert [row["kind"] for row in answer("branches", input=recording.as_file())["rows"]] == [kind]


def test_a_guests_branches_are_not_named_from_the_hosts_code(nest):
    program = Program(nest)
    program.recording.sample(100, ip=TEXT, mode=GUEST_KERNEL,
                             branches=[branch(program.app.start("leaf"), TEXT)])
    rows = answer("branches", input=program.recording.as_file())["rows"]
    assert [(row["from"], row["to"]) for row in rows] == [("[guest.user]", "[guest.kernel]")]


def test_the_last_user_branch_says_from_where_the_kernel_was_entered(nest):
    program = Program(nest, CALLS_AND_RETURNS | 1)  # of user code only
    program.recording.kernel()
    program.recording.sample(100, ip=TEXT + 1, mode=KERNEL,
                             branches=[program.call("middle", "leaf")])
    assert counts("--no-inline", input=program.recording.as_file()) == {
        "app;[truncated];middle;leaf;[kernel.kallsyms]": 1}
