"""Debug information that describes code which the linker discarded, or folded into other code."""
import re
import subprocess
from pathlib import Path

import pytest

from support.product import counts, folded
from support.programs import need_compiler
from support.writer import USUAL_FIELDS, Event, Recording

INLINE = "static inline __attribute__((always_inline))"
LIVE = f"""volatile long sink;
{INLINE} void step(void) {{ sink++; }}
int main(void) {{ step(); step(); return 0; }}
"""
TWIN = """{inline} void in_{name}(void)
{{ for (volatile int i = 0; i < 9; i++) continue; }}
{storage} __attribute__((noinline)) void {name}(void)
{{ in_{name}(); }}
void (*volatile to_{name})(void) = {name};
"""
MAIN = """extern void (*volatile to_first)(void), (*volatile to_second)(void);
int main(void) { to_first(); to_second(); return 0; }
"""


@pytest.fixture
def build(tmp_path):
    def with_compiler(command, sources, name="app"):
        for file, text in sources.items():
            Path(file).write_text(text)
        compiler, *flags = need_compiler(command)
        subprocess.run([compiler, "-O1", "-g", "-Wl,--build-id", *flags, *sources, "-o", name],
                       check=True)
        return tmp_path / name
    return with_compiler


def stacks_in(program, pattern, *options):
    """The stacks of a sample at each byte of the first function that matches."""
    recording = Recording([Event(fields="ip tid time period")])
    app = recording.start(100, "app", program, with_id=True)
    name = next(name for name in app.symbols if re.search(pattern, name))
    for address in range(app.start(name), app.end(name)):
        recording.sample(100, [address])
    return counts(recording.write(Path("perf.data")), *options)


def dead_functions(count, size):
    """They are long enough to reach over the live code, and have a line every few bytes."""
    body = 'asm("nop; nop; nop; nop; nop; nop; nop; nop");\n' * (size // 8)
    return f"{INLINE} void in_dead(void) {{\n{body}}}\n" + "".join(
        f"void dead{number}(void) {{ volatile char frame[99]; frame[0] = 0; in_dead(); }}\n"
        for number in range(count))


# Without -ffunction-sections, GCC at -O2 still gives main a section of its own. gold then leaves
# each dead function at its offset in the discarded .text.
LAYOUTS = [("gcc -ffunction-sections", 1, 9000), ("clang -ffunction-sections", 1, 9000),
           ("gcc -O2 -fno-ipa-icf", 30, 300)]


@pytest.mark.parametrize("compiler, count, size", LAYOUTS)
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("version", [4, 5])
def test_discarded_functions_lend_no_lines(build, compiler, count, size, linker, version):
    command = f"{compiler} -gdwarf-{version} -fuse-ld={linker} -Wl,--gc-sections"
    expected = stacks_in(build(command, {"a.c": LIVE}, "alone"), "^main$", "--srcline")
    assert "app;main:a.c:3;step:a.c:2" in expected
    program = build(command, {"a.c": LIVE + dead_functions(count, size)})
    assert stacks_in(program, "^main$", "--srcline") == expected


@pytest.mark.parametrize("compiler, count, size", LAYOUTS)
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_discarded_functions_lend_no_unwind_rules(build, data, compiler, count, size, linker):
    program = build(f"{compiler} --target=x86_64-linux-gnu" * compiler.startswith("clang")
                    + f"x86_64-linux-gnu-{compiler}" * compiler.startswith("gcc")
                    + f" -fuse-ld={linker} -Wl,--gc-sections -fno-asynchronous-unwind-tables"
                    " -mno-red-zone", {"a.c": dead_functions(count, size) + LIVE})
    recording = Recording([Event(fields=USUAL_FIELDS + " regs stack", regs_mask=0x1c0)])
    app = recording.start(100, "app", program, with_id=True)
    ip = app.start("main") + 1
    recording.sample(100, ip=ip, regs=[0, 0x7000, ip],
                     stack=recording.words([app.start("_start") + 9] + [1] * 64))
    assert counts(recording.write(data), "--no-inline") == {"app;_start;main": 1}


def twins(across, storage="", suffix="c"):
    first, second = (TWIN.format(inline=INLINE, storage=storage, name=name)
                     for name in ("first", "second"))
    if across:
        return {f"a.{suffix}": first, f"b.{suffix}": "\n" * 5 + second + MAIN}
    return {f"a.{suffix}": first + second + MAIN}


def assert_one_twin(program):
    """`first` has lines 1 to 4, and `second` lines 6 to 9."""
    stacks = stacks_in(program, "^(_ZL?.)?(first|second)", "--srcline")
    patterns = [r"app;first:a\.c+:[34](;in_first:a\.c+:[12])?",
                r"app;second:[ab]\.c+:[89](;in_second:[ab]\.c+:[67])?"]
    assert any(all(re.fullmatch(each, stack) for stack in stacks) for each in patterns), stacks
    assert any(";in_" in stack for stack in stacks)


@pytest.mark.parametrize("compiler, storage, suffix", [
    ("gcc -gdwarf-4", "", "c"), ("gcc", "", "c"), ("gcc", "static", "c"), ("clang", "", "c"),
    ("g++", "", "cc"), ("g++", "static", "cc")])
@pytest.mark.parametrize("linker", ["gold", "lld"])
@pytest.mark.parametrize("across", [False, True])
def test_folded_functions_do_not_mix(build, compiler, storage, suffix, linker, across):
    assert_one_twin(build(f"{compiler} -ffunction-sections -fuse-ld={linker} -Wl,--icf=all",
                          twins(across, storage, suffix)))


def test_functions_that_the_compiler_folded(build):
    source = "".join(TWIN.format(inline=INLINE, storage="static", name=name)
                     .replace(f"void (*volatile to_{name})(void) = {name};", "")
                     for name in ("first", "second"))
    assert_one_twin(build("gcc -fipa-icf", {"a.c": source + "int main() { first(); second(); }"}))


@pytest.mark.parametrize("linker", ["gold", "lld"])
def test_folded_instances_of_a_template(build, linker):
    body = "{ volatile int i = 0; i = i + 1; }"
    source = "".join(f"struct {name} {{ {INLINE} void in() {body} }};\n"
                     for name in ("A", "Bb", "C"))
    source += ("template <class T> __attribute__((noinline)) void run() { T::in(); }\n"
               "int main() { run<A>(); run<Bb>(); run<C>(); }\n")
    program = build(f"g++ -ffunction-sections -fuse-ld={linker} -Wl,--icf=all", {"a.cc": source})
    (stack,) = (stack for stack in stacks_in(program, "3run", "--srcline") if "::in" in stack)
    assert stack in [f"app;run<{name}>:a.cc:4;{name}::in:a.cc:{line}"
                     for line, name in enumerate(("A", "Bb", "C"), 1)]


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_an_alias_is_no_twin_and_keeps_its_name(build, linker):
    source = TWIN.format(inline=INLINE, storage="", name="__work") + (
        'void work(void) __attribute__((alias("__work")));\n'
        "void dead(void) {}\nint main(void) { work(); }\n")
    program = build(f"gcc -ffunction-sections -fuse-ld={linker} -Wl,--gc-sections", {"a.c": source})
    assert set(stacks_in(program, "^work$")) == {"app;work", "app;work;in___work"}


@pytest.mark.parametrize("linker", ["gold", "lld"])
@pytest.mark.parametrize("across", [False, True])
def test_a_trace_of_folded_functions(build, traced, data, linker, across):
    """Only `second` has an inlined call, so the two are cut into different runs."""
    sources = twins(across)
    sources["a.c"] = sources["a.c"].replace(
        "{ in_first(); }", "{ for (volatile int i = 0; i < 9; i++) continue; }")
    sources["a.c"] += dead_functions(1, 9000)
    program = build(f"gcc -ffunction-sections -fuse-ld={linker} -Wl,--icf=all,--gc-sections,-z,now",
                    sources)
    recording = traced(program, from_entry=True).encode(data)
    ends = {stack.split(";main;")[1] for stack in folded(recording) if ";main;" in stack}
    assert ends in ({"first"}, {"second", "second;in_second"})
