"""Inline frames and source lines, checked against llvm-symbolizer."""
import ctypes
import json
import os
import random
import re
import shutil
import subprocess
from collections import Counter
from itertools import takewhile
from pathlib import Path

import pytest

from support.product import TESTS, counts, folded, parse_folded, run, stats
from support.programs import need, output, unavailable
from support.writer import Event, Recording


def sampled_everywhere(program, pattern, path, as_path=None):
    """A sample at every byte of the matching functions. Gives those addresses too.

    Most of them start no instruction, so only the build id shows that this is the right binary.
    """
    recording = Recording([Event(fields="ip tid time period")])
    app = recording.start(100, "app", program, as_path=as_path, with_id=True)
    addresses = [address for name in app.symbols if re.search(pattern, name)
                 for address in range(app.start(name), app.end(name))]
    for address in addresses:
        recording.sample(100, [address])
    return recording.write(path), [address - app.base for address in addresses]


def place_of(section, program):
    """Its offset and size."""
    found = re.search(rf" {section} +\w+ +\w+ (\w+) (\w+)", output("readelf", "-SW", program))
    return [int(number, 16) for number in found.groups()]


def llvm_stacks(program, addresses, lines=True):
    times = Counter(addresses)
    answers = json.loads(output("llvm-symbolizer", "--output-style=JSON", "--no-demangle", "-e",
                                program, *map(hex, times)))

    def spell(frame):
        place = f":{os.path.basename(frame['FileName'])}:{frame['Line']}" if frame["Line"] else ""
        return frame["FunctionName"] + place * lines
    stacks = Counter()
    for answer, count in zip(answers, times.values(), strict=True):
        stacks[";".join(["app", *map(spell, reversed(answer["Symbol"]))])] += count
    return stacks


def assert_as_llvm(program, tmp_path, pattern="^leaf|^recurse", instead=None):
    """With `instead`, perfconv is given that file and llvm-symbolizer the original."""
    path, addresses = sampled_everywhere(program, pattern, tmp_path / "perf.data", instead)
    expected = llvm_stacks(program, addresses)
    assert max(stack.count(";") for stack in expected) >= 3
    assert counts(path, "--srcline", "--names", "mangled") == expected
    return path


@pytest.mark.parametrize("compiler, flags", [
    *((compiler, f"-gdwarf-{version}") for compiler in ("gcc", "clang") for version in range(2, 6)),
    ("gcc", "-g -flto"), ("clang", "-g -flto -fuse-ld=lld"), ("gcc", "-g -gz=zlib"),
    ("gcc", "-g -gz=zlib-gnu"), ("gcc", "-g -ffunction-sections -Wl,--gc-sections"),
    ("gcc", "-gdwarf-4 -gsplit-dwarf"), ("aarch64-linux-gnu-gcc", "-g"),
    ("i686-linux-gnu-gcc", "-g")])
def test_compilers_and_versions(built, tmp_path, compiler, flags):
    assert_as_llvm(built("nest.c", flags, compiler), tmp_path)


def test_a_unit_that_debug_aranges_leaves_out(tmp_path):
    (tmp_path / "listed.c").write_text("int listed(void) { return 1; }\n")
    for command in (["gcc", "-O2", "-g", "-D_GNU_SOURCE", "-c", TESTS / "programs/nest.c"],
                    [need("llvm-objcopy"), "--remove-section=.debug_aranges", "nest.o"],
                    ["gcc", "-g", "-pthread", "listed.c", "nest.o", "-o", "nest"]):
        subprocess.run(command, check=True)
    assert_as_llvm(tmp_path / "nest", tmp_path, "^leaf|^listed")


def system_libc():
    return Path(output("gcc", "-print-file-name=libc.so.6").strip()).resolve()


def write_large_local_recording(recording, data):
    """With such a file and several threads, perfconv starts early on this system's libc."""
    recording.host = os.uname().nodename
    for _ in range(1100):
        recording.mmap(200, 0x10000, 0x1000, "/unused" * 570)
    return recording.write(data)


def test_a_right_guess_about_libc_changes_nothing(data):
    recording = Recording([Event(fields="ip tid time period")])
    libc = recording.start(100, "app", system_libc())
    if not Path(f"/usr/lib/debug/.build-id/{libc.build_id.hex()[:2]}",
                f"{libc.build_id.hex()[2:]}.debug").exists():
        unavailable("libc's debug file is not installed")
    (start, size, _), *_ = libc.code_mappings()
    for address in range(start, start + size, 5000):
        recording.sample(100, [address])
    path = write_large_local_recording(recording, data)
    found = counts(path, "--srcline", "-j", 2)
    assert found == counts(path, "--srcline", "-j", 1)
    assert any("malloc.c:" in stack for stack in found)


def test_a_wrong_guess_about_libc_is_not_used(built, data):
    program = built("nest.c", "-g -gz=zlib")
    recording = Recording([Event(fields="ip tid time period")])
    app = recording.start(100, "app", program, as_path=system_libc(), with_id=True)
    addresses = range(app.start("leaf"), app.end("leaf"))
    for address in addresses:
        recording.sample(100, [address])
    path = write_large_local_recording(recording, data)
    assert (counts(path, "--srcline", "--search", program.parent, "-j", 2)
            == llvm_stacks(program, [address - app.base for address in addresses]))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_split_dwarf_5(built, tmp_path, compiler):
    def stacks(flags):
        program = built("nest.c", flags, compiler)
        return counts(sampled_everywhere(program, "^leaf", tmp_path / "perf.data")[0], "--srcline")
    assert stacks("-gdwarf-5 -gsplit-dwarf") == stacks("-gdwarf-5")


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-g"), ("g++", "-g -flto"), ("g++", "-gdwarf-4 -gsplit-dwarf"), ("clang++", "-g")])
def test_a_trace_has_the_frames_of_each_instruction(built, traced, data, compiler, flags):
    program = built("sorts.cc", flags + " -Wl,-z,now", compiler)
    recording = traced(program, from_entry=True).encode(data, interrupt_period=300)
    found = folded(recording, "--inline", "--names", "mangled")

    offsets = [each.offset for each in recording if each.path == str(program)]
    expected = Counter(";".join(stack.split(";")[2:])
                       for stack in llvm_stacks(program, offsets, lines=False).elements())
    inlined_ends = Counter()
    for stack, weight in found.items():
        end = list(takewhile(lambda name: name.endswith("_[i]"), reversed(stack.split(";"))))
        inlined_ends[";".join(name.removesuffix("_[i]") for name in reversed(end))] += weight
    del expected[""]
    assert len(expected) > 30 and {end: inlined_ends[end] for end in expected} == expected

    # A pprof profile has every address, so there the callers too are named one by one.
    run("pprof", recording, "--names", "mangled", "-o", "each.pb.gz")
    for event in ("instructions", "calls"):
        assert (folded(recording, "--inline", "--names", "mangled", "--event", event)
                == folded("each.pb.gz", "--inline", "--names", "mangled", "--event", event))


def test_a_trace_outlives_dwarf_that_cannot_be_opened(built, traced, data, tmp_path):
    program = tmp_path / "sorts"
    shutil.copy(built("sorts.cc", "-g -gz -Wl,-z,now", "g++"), program)
    recording = traced(program, from_entry=True).encode(data)
    image = bytearray(program.read_bytes())
    offset, size = place_of(".debug_info", program)
    image[offset + size // 2:offset + size] = bytes(size - size // 2)
    program.write_bytes(image)

    done = run("folded", recording)
    assert f"the debug information in {program} is corrupt" in done.err
    assert parse_folded(done.out).total() == len(recording) and ";main;" in done.out


def test_rust(built, tmp_path):
    assert_as_llvm(built("names.rs", "-g", "rustc"), tmp_path, "names.*Engine.*work")


def test_sections_compressed_by_zstd(nest, tmp_path):
    subprocess.run(["objcopy", "--compress-debug-sections=zstd", nest, "packed"], check=True)
    assert "ZSTD" in output("readelf", "-t", "packed")
    assert_as_llvm(nest, tmp_path, instead=tmp_path / "packed")


def test_debug_information_shared_by_dwz(nest, tmp_path):
    for name in ("one", "two"):
        shutil.copy(nest, name)
    subprocess.run([need("dwz"), "-m", "shared.debug", "-M", "shared.debug", "one", "two"],
                   check=True)
    path = assert_as_llvm(nest, tmp_path, instead=tmp_path / "one")
    os.remove("shared.debug")
    os.mkfifo("shared.debug")
    assert "shared.debug, which is missing" in run("folded", path).err


@pytest.mark.parametrize("form", ["plain", "zlib-gnu", "dwz", "split"])
def test_threads_that_share_a_binary_find_what_one_thread_does(data, form):
    """DWARF has no mangled name for a static function. That comes from its out-of-line copy, which
    may be in another thread's share of the addresses."""
    numbers = range(10, 100)
    Path("many.cc").write_text("\n".join([
        "volatile long sink;",
        *(f"static inline void f{n}(long by) {{ sink = sink * by + {n}; }}" for n in numbers),
        *(f"void g{n}(long by) {{ f{n}(by); f{109 - n}(by); }}" for n in numbers),
        *(f"auto copy{n} = f{n};" for n in numbers), "int main() {}"]))
    flags = {"zlib-gnu": ["-gz=zlib-gnu"], "split": ["-gdwarf-4", "-gsplit-dwarf"]}.get(form, [])
    subprocess.run([need("g++"), "-O2", "-g", "-Wl,--build-id", *flags, "many.cc", "-o", "one"],
                   check=True)
    if form == "dwz":
        shutil.copy("one", "two")
        subprocess.run([need("dwz"), "-m", "shared.debug", "-M", "shared.debug", "one", "two"],
                       check=True)
    path, addresses = sampled_everywhere(Path("one").resolve(), "^_Z", data)
    assert len(addresses) > 4 * 1024  # enough for four threads
    assert {f"app;_Z3g{n}l;_ZL3f{109 - n}l" for n in numbers} < set(
        counts(path, "--names", "mangled", "-j", 4))
    assert counts(path, "--srcline", "-j", 4) == counts(path, "--srcline", "-j", 1)


def libdw_version():
    """As (0, 191), from the shared library that perfconv loads too."""
    version = ctypes.CDLL("libdw.so.1").dwfl_version
    version.restype = ctypes.c_char_p
    return tuple(map(int, version(None).split(b".")))


def test_a_package_of_split_dwarf_is_read_if_libdw_is_new_enough(tmp_path):
    subprocess.run(["gcc", "-O2", "-gdwarf-4", "-gsplit-dwarf", "-D_GNU_SOURCE", "-Wl,--build-id",
                    TESTS / "programs/nest.c", "-o", "nest"], check=True)
    subprocess.run([need("dwp"), "-e", "nest"], check=True)
    path = sampled_everywhere(tmp_path / "nest", "^leaf", tmp_path / "perf.data")[0]
    os.rename("nest.dwp", "aside")
    from_dwo = folded(path)
    assert "app;leaf;inlined;innermost" in from_dwo

    os.rename("aside", "nest.dwp")
    (dwo,) = tmp_path.glob("*.dwo")
    dwo.unlink()
    done = run("folded", path)
    if libdw_version() >= (0, 191):
        assert parse_folded(done.out) == from_dwo and "inlined frames" not in done.err
    else:
        assert set(parse_folded(done.out)) == {"app;leaf"}
        assert "nest.dwp, so inlined frames are missing" in done.err

    os.remove("nest.dwp")
    os.mkfifo(dwo)
    done = run("folded", path)
    assert set(parse_folded(done.out)) == {"app;leaf"} and dwo.name in done.err


def test_they_can_be_left_out_or_marked(nest, tmp_path):
    path = sampled_everywhere(nest, "^leaf", tmp_path / "perf.data")[0]
    assert set(counts(path, "--no-inline")) == {"app;leaf"}
    assert set(counts(path, "--inline")) >= {"app;leaf", "app;leaf;inlined_[i];innermost_[i]"}
    rows = {row["function"]: row for row in stats(path)["rows"]}
    assert rows["innermost"]["self"] <= rows["inlined"]["total"] < rows["leaf"]["total"]


def test_cost_by_line_and_address(nest, tmp_path):
    path, addresses = sampled_everywhere(nest, "^middle", tmp_path / "perf.data")
    lines = Counter(output("addr2line", "-e", nest, *map(hex, addresses)).split())
    assert {row["line"]: row["self_samples"] for row in stats(path, "--by",
                                                              "line")["rows"]} == lines
    assert sorted(int(row["address"], 16) for row in stats(path, "--by", "address")["rows"]) == \
        addresses


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line", ".eh_frame",
                                     ".debug_rnglists", ".symtab", ".rela.plt", ".shstrtab"])
def test_corrupt_sections_cost_only_their_own_names(nest, plain, tmp_path, section):
    offset, size = place_of(section, nest)
    recording = Recording()
    recording.events[0].fields += " regs stack"
    recording.events[0].regs_mask = 0x1c0  # bp, sp, ip
    other = recording.start(200, "other", plain)
    recording.sample(200, other.stack("alpha"))
    app = recording.start(100, "app", nest, as_path=tmp_path / "broken", with_id=True)
    for address in range(app.start("leaf"), app.end("recurse"), 3):
        recording.sample(100, ip=address, regs=[0x1010, 0x1000, address],
                         stack=recording.words([address] * 64))
    path = recording.write(tmp_path / "perf.data")

    chance = random.Random(section)
    for _ in range(12):
        image = bytearray(nest.read_bytes())
        for _ in range(8):
            image[offset + chance.randrange(size)] = chance.randrange(256)
        (tmp_path / "broken").write_bytes(image)
        assert counts(path, "--srcline")["other;alpha"] == 1
