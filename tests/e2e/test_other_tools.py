"""What other profilers write is read as pprof and flamegraph.pl read it."""
import collections
import re
import shlex
import struct
from pathlib import Path

import pytest

from support.elf import Image
from support.product import folded, info, run
from support.programs import need
from support.protobuf import message
from support.writer import Recording


def profile(samples, types=("alloc_space",), drop="", keep=""):
    """A sample is a folded stack and its values. In a stack, "f+g" is g inlined in f."""
    strings = [""]

    def index(text, items=strings):
        items += [] if text in items else [text]
        return items.index(text)

    locations, functions = [None], [None]
    fields = [(1, message((1, index(name)), (2, index("bytes")))) for name in types]
    for stack, *values in samples:
        ids = [(1, index(frame, locations)) for frame in reversed(stack.split(";"))]
        fields.append((2, message(*ids, *((2, value) for value in values))))
    for number, frame in enumerate(locations[1:], 1):
        lines = [(4, message((1, index(name, functions)))) for name in reversed(frame.split("+"))]
        fields.append((4, message((1, number), *lines)))
    for number, name in enumerate(functions[1:], 1):
        fields.append((5, message((1, number), (2, index(name)))))
    fields += [(7, index(drop)), (8, index(keep))]
    Path("in.pb").write_bytes(message(*fields, *((6, text.encode()) for text in strings)))
    return "in.pb"


def traces(pprof, *arguments):
    stacks = collections.Counter()
    for trace in re.split(r"-+\+-+\n", pprof("-traces", "-unit=B", *arguments))[1:-1]:
        value, rest = trace.replace(" (inline)", "").split(maxsplit=1)
        stacks[";".join(map(str.strip, reversed(rest.splitlines())))] += int(value.rstrip("B"))
    return stacks


def test_a_negative_value_matters_only_to_its_own_event(pprof):
    path = profile([("main;churn", 1000, -50), ("main;leak", 10, 10)],
                   types=("alloc_space", "inuse_space"))
    expected = {"main;churn": 1000, "main;leak": 10}
    assert traces(pprof, "-sample_index=alloc_space", path) == expected
    assert folded(path, "--event", "alloc_space") == folded(path, "--event", "0") == expected
    assert run("folded", path, "--event", "alloc_space", "--base", path).out == (
        "main;churn 1000 1000\nmain;leak 10 10\n")
    for options in [], ["--event", "inuse_space"], ["--event", "1"]:
        done = run("folded", path, *options, status=3)
        assert done.out == "main;leak 10\n" and "negative value" in done.err
    run("stats", path, "--per", "alloc_space", status=3)
    run("pprof", path, "-o", "out.pb.gz", status=3)
    assert folded("out.pb.gz", "--event", "alloc_space") == expected


STACKS = ["main;load;malloc", "main;load;malloc;mmap", "malloc;tc_new;main;malloc;sbrk", "malloc",
          "main;load+malloc+inner;mmap", "main;tc_new+inner", "load+malloc;main;free",
          "main;.malloc", "main;malloc(unsigned long);brk", "main;malloc2", "main;tc_keep;work",
          "main;(anonymous namespace)::pool(int);work", "main;F::operator()(int);work"]


@pytest.mark.parametrize("drop, keep", [
    ("malloc", ""), (r"malloc|tc_\w+", "tc_keep"), ("(?i)MALLOC.?", ""), ("", "malloc"), (".*", ""),
    (r"\(anonymous namespace\)::pool|F::operator\(\)", ""), ("[lm][a-z]{3,5}", "main"),
    ("m?" * 999 + "alloc", ""), (r"(\b|\B)" * 9 + "malloc", "")])
def test_frames_are_dropped_as_pprof_drops_them(pprof, drop, keep):
    path = profile([(stack, 2**bit) for bit, stack in enumerate(STACKS)], drop=drop, keep=keep)
    assert folded(path) == traces(pprof, "-symbolize=none", path)


def test_the_cost_of_a_dropped_frame_goes_to_its_caller():
    path = profile([("main;load;malloc", 100), ("main;load+malloc;mmap", 1)], drop="malloc")
    assert folded(path) == folded(path, "--no-inline") == {"main;load": 101}


@pytest.mark.parametrize("drop", ["(", "((((a{99}){99}){99}){99})", "a" + "+" * 40, "(" * 10**5,
                                  "(a?){999}" * 9, "(a*)*" * 99 + "[bc]", "(a|aa)+[bc]", r"(a)\1"],
                         ids=range(8))
def test_an_expression_that_cannot_be_used_is_reported(drop):
    stack = "main;" + "a" * 90
    done = run("folded", profile([(stack, 1)], drop=drop), status=3)
    assert done.out == f"{stack} 1\n" and "no frames are dropped" in done.err


@pytest.mark.parametrize("text, expected", [
    (" 12\na;b 10\n", "[unknown] 12\na;b 10\n"), ("a 1\n\t0.5\r\n 2", "[unknown] 2.5\na 1\n"),
    ("a;b 1 2\n 3 4\n", "[unknown] 3 4\na;b 1 2\n"), (" a;b 1\n", "a;b 1\n")])
def test_a_count_without_a_stack(text, expected):
    assert run("folded", input=text.encode()).out == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_whole_wherever_the_text_is_cut_for_reading(encoding, end):
    """Lines of an odd length put each of their bytes at the end of some piece."""
    line = "é;𝄞 1" + " " * (len(end) % 2) + " " + end
    done = run("folded", input=(line * 400000 + "bad" + end).encode(encoding), status=3)
    assert done.out == "é;𝄞 400000\n" and "line 400001 is skipped" in done.err


def test_a_skipped_caller_is_neither_unnamed_nor_truncated():
    Path("in.folded").write_text("main;[skipped];memcpy 3\nmain;[libc.so.6] 1\n")
    for path in "in.folded", profile([("main;[skipped];memcpy", 3), ("main;[libc.so.6]", 1)]):
        facts = info(path)
        assert (facts["unnamed_percent"], facts["truncated_percent"]) == (25, 0)


def test_rusts_legacy_names_are_spelled_as_its_new_ones():
    Path("app.rs").write_text("""
        struct Größe<T>(T);
        impl<T> Drop for Größe<T> { #[inline(never)] fn drop(&mut self) { 大きさ() } }
        #[inline(never)] fn 大きさ() { print!("1") }
        #[inline(never)] fn größe𐐨() { print!("2") }
        fn main() { größe𐐨(); Größe(1); }""")
    run("-Awarnings", "app.rs", program=need("rustc"))
    recording = Recording()
    app = recording.start(100, "app", Path("app").resolve())
    for name in app.symbols:
        if re.search(r"\$uf6\$|\$u5927\$|3app.*u\d", name):
            recording.sample(100, [app.start(name)])
    names = {stack.split(";")[-1] for stack in folded(recording.write(Path("perf.data")))}
    assert {"app::大きさ", "app::größe𐐨"} <= names and not any("$" in name for name in names)
    assert any(re.fullmatch(r"<app::Größe<\w+> as core::ops::drop::Drop>::drop", name)
               for name in names)


def cpu_profile(layout, is_java=0):
    def write(leaf, caller, names):
        # pprof takes a caller that all the samples share for the signal handler, and drops it.
        words = [0, 3, is_java, 10000, 0, 5, 2, leaf, caller, 1, 1, caller, 0, 1, 0]
        return struct.pack(f"{layout[0]}{len(words)}{layout[1]}", *words) + names * is_java
    return write


def text(template):
    return lambda leaf, caller, names: (
        template.replace("STACK", f"{leaf:#x} {caller:#x}").encode().replace(b"NAMES", names))


LEGACY_FORMATS = {
    **{layout: cpu_profile(layout) for layout in ("<Q", ">Q", "<I", ">I")},
    "java cpu": cpu_profile("<Q", 1),
    **{kind: text(f"heap profile: 1: 64 [ 1: 64] @ {kind}\n1: 64 [ 1: 64] @ STACK\n")
       for kind in ("heapprofile", "heap_v2/524288", "heap/1048576", "growthz", "fragmentationz")},
    "go count": text("# a comment\n\ngoroutine profile: total 4\n4 @ STACK\n"),
    **{head: text(f"--- {head}\ncycles/second=1000000\nsampling period=1\n100 2 @ STACK\n")
       for head in ("mutex:", "contention:", "contentionz 1 ---")},
    "threadz": text("--- threadz 1 ---\n\n--- Thread 7f (name: main/1) stack: ---\n  STACK\n"
                    "--- Memory map: ---\n"),
    "thread": text("--- Thread 7f (name: main/1) stack: ---\n  STACK\n--- Memory map: ---\n"),
    "java heap": text("--- heapz 1 ---\nformat = java\nresolution = bytes\n64 1 @ STACK\nNAMES"),
    "java contention": text("--- contentionz 1 ---\nformat = java\nresolution = microseconds\n"
                            "sampling period = 1\n64 1 @ STACK\nNAMES"),
}


@pytest.mark.parametrize("kind", LEGACY_FORMATS)
def test_the_remedy_for_a_legacy_profile_works(built, pprof, kind):
    program = built("plain.c", "-g -no-pie")
    image = Image(program, 0)
    leaf, caller = image.start("alpha") + 1, image.start("beta") + 2
    names = f"{leaf:#x} alpha (A.java:1)\n{caller:#x} beta (A.java:2)\n".encode()
    Path("old one.prof").write_bytes(LEGACY_FORMATS[kind](leaf, caller, names))
    said = run("folded", "old one.prof", status=1).err
    assert "legacy formats" in said
    remedy = shlex.split(re.search(r"`pprof (-proto .*)`", said)[1])
    pprof(*(program if word == "PROGRAM" else word for word in remedy))
    done = run("folded", "profile.pb.gz")
    assert "beta;alpha " in done.out and "warning" not in done.err
