"""Small files that stand for huge ones get a clear answer within a gigabyte."""
import gzip
import os
import random
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import pytest

from support import hpctoolkit, specimens, writer
from support.limits import MIB, bomb, is_instrumented, make_huge, packed, run_limited
from support.product import TESTS, parse_folded, run
from support.programs import need, output
from support.writer import TEXT, Recording

CODECS = ["gzip", "xz", "zstd"]
WORDCOUNT = TESTS / "fixtures/demo/wordcount"
PID = 4190001  # which no process has
STACK = "app;main;sort_by_count;merge"
XML_HEAD = hpctoolkit.experiment(["cycles"], "|").split(b"|")[0]


def sampled(program=WORDCOUNT, **how):
    recording = Recording()
    app = recording.start(PID, "app", program, **how)
    recording.sample(PID,
                     [app.inside("merge"), app.returns("sort_by_count")[-1], app.inside("main")],
                     period=1)
    return recording


@pytest.mark.parametrize("codec", CODECS)
def test_a_recording_in_a_pipes_form_keeps_what_came_before(codec):
    recording = sampled()
    data = bomb(codec, recording.as_pipe(), recording.record(200, bytes(65000)))
    done = run_limited("folded", input=data, status=3)
    assert done.out == f"{STACK} 1\n" and "bomb" in done.err


def test_a_recording_that_would_fill_the_temporary_directory():
    data = bomb("gzip", sampled().as_file(), b"\0")
    assert "bomb" in run_limited("folded", input=data, status=1).err


def test_compressed_records():
    recording = sampled()
    stream = bomb("zstd", b"", recording.records[-1] + recording.record(200, bytes(4000)))
    data = recording.as_pipe() + b"".join(recording.record(writer.COMPRESSED, stream[at:at + 60000])
                                          for at in range(0, len(stream), 60000))
    done = run_limited("folded", input=data, status=3)
    assert set(parse_folded(done.out)) == {STACK} and "bomb" in done.err


@pytest.mark.parametrize("record", [0, 1], ids=["comm", "mmap"])
def test_side_band_records(record):
    recording = sampled()
    data = bomb("zstd", recording.as_pipe(), recording.records[record])
    assert "bomb" in run_limited("folded", input=data, status=1).err


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("head, filling", [
    (b"", b"a_name_without_end"), (b"\x0a\x02\x08\x01\x32\x00" * 2, b"\x22\x02\x08\x01"),
    (XML_HEAD, b"<S/>".ljust(64))], ids=["folded", "pprof", "hpctoolkit"])
def test_an_input_that_is_held_in_memory(codec, head, filling):
    Path("input").write_bytes(bomb(codec, head, filling))
    message = run_limited("folded", "input", status=1).err
    assert "input: " in message and "bomb" in message and "decompress it first" in message


def test_elements_that_never_end():
    done = run_limited("folded", input=XML_HEAD + b"<x>" * 3 * 10**6, status=1)
    assert "nested more than two million deep" in done.err


def test_a_profile_with_endless_sample_types():
    data = b"\x32\x00" + b"\x0a\x02\x08\x00" * 10**5
    assert "sample types" in run_limited("folded", input=data, status=1).err


def test_large_honest_inputs_are_read():
    chance = random.Random(1)
    lines = [f"app;{'a_long_name;' * 9}f{chance.randrange(9)} 1\n" for _ in range(10**4)]
    piece = "".join(lines).encode()
    copies = (40 if is_instrumented() else 300) * MIB // len(piece)
    done = run_limited("folded", input=gzip.compress(piece) * copies)
    assert parse_folded(done.out).total() == len(lines) * copies

    statements = "".join(f'<S l="{chance.randrange(99)}" pad="{"." * 200}"><M n="0" v="1"/></S>'
                         for _ in range(5000)).encode()
    tail = hpctoolkit.experiment(["cycles"], "|").split(b"|")[1]
    data = gzip.compress(XML_HEAD) + gzip.compress(statements) * 40 + gzip.compress(tail)
    assert parse_folded(run_limited("folded", input=data).out).total() == 5000 * 40


@pytest.mark.parametrize("codec", CODECS)
def test_folded_text_may_expand_without_limit(codec):
    line = b"app;" + b"a_long_name" * 400 + b";leaf 1\n"
    size = (40 if is_instrumented() else 1200 if codec == "zstd" else 280) * MIB
    per_piece = 8 * MIB // len(line)
    count = size // (per_piece * len(line)) * per_piece
    done = run_limited("folded", input=bomb(codec, b"", line, size))
    assert (done.out, done.err) == (f"{line.decode()[:-3]} {count}\n", "")


def test_folded_text_in_a_pipe_is_not_copied_for_a_batch(monkeypatch):
    monkeypatch.setenv("TMPDIR", "missing")
    run("batch", "--to", "folded,pprof", "-d", "out", "-", input=gzip.compress(b"a;b 1\n"))
    assert [path.read_text() for path in Path("out").glob("*.folded")] == ["a;b 1\n"]


def test_short_lines_take_no_memory():
    count = 10**5 if is_instrumented() else 10**7
    assert run_limited("folded", input=b"a 1\n" * count).out == f"a {count}\n"


def change_section(path, name, **changes):
    """Rewrites fields of a section's header in a 64-bit file."""
    names = [line.split("]")[1].split()[0] for line in
             output("llvm-readelf", "--sections", path).splitlines() if line.startswith("  [")]
    layouts = {"flags": (8, "<Q"), "offset": (24, "<Q"), "size": (32, "<Q")}
    with open(path, "r+b") as file:
        (table,) = struct.unpack_from("<Q", file.read(64), 40)
        for field, value in changes.items():
            file.seek(table + 64 * (names.index(name) - 1) + layouts[field][0])
            file.write(struct.pack(layouts[field][1], value))


def zlib_bomb(size):
    """Its blocks stand alone, so one is repeated."""
    deflater = zlib.compressobj(wbits=-15)
    block = deflater.compress(bytes(MIB)) + deflater.flush(zlib.Z_FULL_FLUSH)
    checksum = size % 65521 << 16 | 1
    return b"\x78\x9c" + block * (size // MIB) + deflater.flush() + struct.pack(">I", checksum)


def put_bomb_in(path, section, form):
    size, flags = 3 * 2**30, 0x800
    if form == "gnu":
        data, flags = b"ZLIB" + struct.pack(">Q", size) + zlib_bomb(size), 0
    elif form == "zlib":
        data = struct.pack("<IIQQ", 1, 0, size, 1) + zlib_bomb(size)
    else:
        data = struct.pack("<IIQQ", 2, 0, size, 1) + bomb("zstd", b"", b"\0", size)
    with open(path, "ab") as file:
        file.write(bytes(-file.tell() % 8))
        offset = file.tell()
        file.write(data)
    change_section(path, section, flags=flags, offset=offset, size=len(data))


def is_refused(name="program"):
    Path("perf.data").write_bytes(sampled(as_path=Path(name).resolve(), with_id=True).as_file())
    done = run_limited("folded", "perf.data")
    return done.out == f"app{f';[{name}]' * 3} 1\n" and "not a valid ELF file" in done.err


@pytest.mark.parametrize("section, form", [
    (".debug_info", "zlib"), (".debug_info", "zstd"), (".zdebug_info", "gnu"), (".strtab", "zlib"),
    (".shstrtab", "zlib")])
def test_a_compressed_section(section, form):
    renaming = ["--rename-section=.debug_info=.zdebug_info"] * (form == "gnu")
    subprocess.run([need("llvm-objcopy"), *renaming, WORDCOUNT, "program"], check=True)
    assert not is_refused()
    put_bomb_in("program", section, form)
    assert is_refused()


def test_split_debug_information(tmp_path):
    subprocess.run(["gcc", "-O2", "-g", "-gsplit-dwarf", "-D_GNU_SOURCE", TESTS / "programs/nest.c",
                    "-o", "nest"], check=True)
    (dwo,) = tmp_path.glob("*.dwo")
    put_bomb_in(dwo, ".debug_str.dwo", "zlib")
    recording = Recording()
    recording.sample(PID, recording.start(PID, "app", tmp_path / "nest").stack("leaf"))
    done = run_limited("folded", "--no-infer", input=recording.as_file())
    assert done.out == "app;leaf 1000\n" and dwo.name in done.err


@pytest.mark.parametrize("codec", CODECS)
def test_a_binary_that_is_compressed_as_a_whole(codec):
    Path("program").write_bytes(packed(codec, WORDCOUNT.read_bytes()))
    assert not is_refused()
    Path("program").write_bytes(bomb(codec, WORDCOUNT.read_bytes(), b"\0"))
    assert is_refused()


def test_a_binary_that_is_huge():
    make_huge("program", b"\x1f\x8b\x08")
    assert is_refused()
    shutil.copy(WORDCOUNT, "program")
    change_section("program", ".symtab", size=24 * 2**35)
    os.truncate("program", 2**40)
    assert is_refused()


def test_a_huge_debug_file_is_not_read_for_its_checksum(tmp_path):
    shutil.copy(WORDCOUNT, "program.debug")
    subprocess.run([need("llvm-objcopy"), "--strip-debug", "--remove-section=.note.gnu.build-id",
                    "--add-gnu-debuglink=program.debug", WORDCOUNT, "program"], check=True)
    os.truncate("program.debug", 2**40)
    assert run("folded", input=sampled(tmp_path / "program").as_file()).out == f"{STACK} 1\n"


SPOILERS = {"FIFO": os.mkfifo, "device": lambda path: os.symlink("/dev/zero", path),
            "directory": os.mkdir, "huge": make_huge}


@pytest.mark.parametrize("kind", SPOILERS)
def test_every_file_that_a_recording_leads_to(kind, tmp_path):
    os.makedirs("perf.data/kcore_dir")
    subprocess.run([need("llvm-objcopy"), "--strip-debug", f"--add-gnu-debuglink={WORDCOUNT}",
                    WORDCOUNT, "stripped"], check=True)
    recording = sampled(tmp_path / "stripped")
    recording.kernel()
    recording.mmap(-1, specimens.MODULE, 0x1000, tmp_path / "module.ko", mode=writer.KERNEL)
    recording.mmap(PID, 0x1000, 0x1000, tmp_path / "library.so")
    recording.mmap(PID, 0x2000, 0x1000, tmp_path / f"jit-{PID}.dump")
    recording.mmap(PID, 0x3000, 0x1000, "//anon")
    recording.sample(PID, [0x3001, 0x1001], [specimens.MODULE + 1, TEXT + 1], period=1)
    recording.write(Path("perf.data/data"))
    spoiled = ["wordcount", "module.ko", "library.so", f"jit-{PID}.dump",
               f"perf.data/perf-{PID}.map", "perf.data/kcore_dir/kallsyms"]
    for path in [*spoiled, "perf.data/kcore_dir/kcore"]:
        SPOILERS[kind](path)

    done = run_limited("folded", "-v", "perf.data")
    assert parse_folded(done.out) == {
        STACK: 1, "app;[library.so];[anon];[kernel.kallsyms];[module]": 1}
    assert all(path in done.err for path in spoiled)
    assert run_limited("report", "--source", "perf.data").out


@pytest.mark.parametrize("kind", SPOILERS)
@pytest.mark.parametrize("name", ["data", "experiment.xml"])
def test_the_file_within_a_directory(kind, name):
    os.mkdir("input")
    SPOILERS[kind](f"input/{name}")
    assert f"input/{name}: " in run_limited("folded", "input", status=1).err


def test_a_perf_map_that_is_mostly_a_hole():
    with open(f"perf-{PID}.map", "wb") as file:
        file.seek(40 * MIB)
        file.write(b"3000 10 generated\n")
    recording = Recording()
    recording.mmap(PID, 0x3000, 0x1000, "//anon")
    recording.sample(PID, [0x3001])
    assert "generated" in run_limited("folded", recording.write(Path("perf.data"))).out
