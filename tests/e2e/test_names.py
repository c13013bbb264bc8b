"""Names from symbol tables: layouts, aliases, PLT stubs, and the languages' mangling."""
import re
import subprocess

import pytest

from support.perf import script_stacks
from support.product import TESTS, counts, folded, share
from support.programs import need, output
from support.writer import NO_CHAIN_FIELDS, Event, Recording

TOOLCHAINS = [
    ("gcc", "-pie"), ("gcc", "-no-pie"), ("gcc", "-fcf-protection -Wl,-z,ibtplt"),
    ("gcc", "-Wl,-z,now"), ("clang", "-fuse-ld=lld"), ("i686-linux-gnu-gcc", "-pie"),
    ("i686-linux-gnu-gcc", "-no-pie"), ("aarch64-linux-gnu-gcc", "-pie"),
    ("aarch64-linux-gnu-gcc", "-no-pie -mbranch-protection=standard -Wl,-z,force-bti")]


def without_chains(**more):
    return Recording([Event(fields=NO_CHAIN_FIELDS)], **more)


def names_at(program, addresses, tmp_path, *options):
    """What perfconv calls each address that `addresses` picks from the loaded program."""
    machine = int.from_bytes(program.read_bytes()[18:20], "little")
    arch = {40: "armv7l", 183: "aarch64", 243: "riscv64"}.get(machine, "x86_64")
    recording = without_chains(arch=arch)
    app = recording.start(100, "app", program)
    picked = addresses(app)
    for position, address in enumerate(picked):
        recording.sample(100, [address], period=2**position)
    stacks = folded(recording.write(tmp_path / "perf.data"), *options)
    return [next(stack[4:] for stack, weight in stacks.items() if weight >> position & 1)
            for position in range(len(picked))]


def starts_of(pattern):
    return lambda app: [app.start(name) for name in sorted(app.symbols) if re.search(pattern, name)]


@pytest.mark.parametrize("compiler, flags", TOOLCHAINS)
def test_first_and_last_bytes_of_functions(built, tmp_path, compiler, flags):
    names = names_at(built("plain.c", flags, compiler),
                     lambda app: [app.start("alpha"), app.end("beta") - 1, app.start("hidden")],
                     tmp_path)
    assert names == ["alpha", "beta", "hidden"]


@pytest.mark.parametrize("compiler, flags", TOOLCHAINS)
def test_plt_stubs_are_named_as_objdump_names_them(built, tmp_path, compiler, flags):
    program = built("plain.c", flags, compiler)
    objdump = compiler.replace("gcc", "objdump").replace("clang", "objdump")
    stubs = re.findall(r"^(\w+) <(\w+@plt)>:", output(objdump, "-d", program), re.M)
    assert {"strlen@plt", "getenv@plt"} <= {name for _, name in stubs}
    names = names_at(program, lambda app: [app.base + int(at, 16) + 4 for at, _ in stubs], tmp_path)
    assert names == [name for _, name in stubs]


def test_a_return_address_is_looked_up_less_one(plain, tmp_path):
    recording = Recording()
    app = recording.start(100, "app", plain)
    assert app.end("ends_in_a_call") == app.start("follows")
    recording.sample(100, [app.start("follows"), app.start("follows")])
    assert counts("--no-infer", input=recording.as_file()) == {"app;ends_in_a_call;follows": 1}


def test_a_stripped_program_has_its_exported_names_and_no_others(built, tmp_path):
    program = built("plain.c", "-rdynamic")
    subprocess.run(["strip", program, "-o", "stripped"], check=True)
    recording = Recording()
    app = recording.start(100, "app", program, as_path=tmp_path / "stripped")
    recording.sample(100, app.stack("omega", "hidden"))
    assert counts(recording.write(tmp_path / "perf.data")) == {"app;omega;[stripped]": 1}


def test_an_exported_name_without_a_size_does_not_spread_over_stripped_code(tmp_path):
    (tmp_path / "two.s").write_text(".globl open\n.type open, @function\nopen: ret\nclosed: ret\n")
    subprocess.run("gcc -shared -nostdlib two.s -o two && strip two -o stripped", shell=True,
                   check=True)
    recording = Recording()
    app = recording.start(100, "app", tmp_path / "two", as_path=tmp_path / "stripped")
    recording.sample(100, [app.start("closed")])
    assert counts(recording.write(tmp_path / "perf.data")) == {"app;[stripped]": 1}


def test_the_choice_among_aliases_is_perfs(tmp_path):
    groups = [["weak:a_weak", "global:a_global", "local:a_local"], ["weak:b_weak", "local:b_local"],
              ["global:__c", "global:_c_longer", "global:c"], ["global:d", "global:d_longer"],
              ["local:e1", "local:e2"], ["bare:f_first", "bare:f"], ["bare:g_bare", "local:g"]]
    lines = [".text", ".globl _start", "_start: nop", ".size _start, 1"]
    for group in groups:
        aliases = [alias.split(":") for alias in group]
        for kind, name in aliases:
            lines += [{"weak": f".weak {name}", "global": f".globl {name}"}.get(kind, ""),
                      f".type {name}, @function", f"{name}:"]
        lines += [".fill 16, 1, 0x90", *(f".size {name}, 16" for kind, name in aliases
                                         if kind != "bare")]
    (tmp_path / "aliases.s").write_text("\n".join(lines) + "\n")
    subprocess.run(["gcc", "-nostdlib", "-static", "aliases.s", "-o", "aliases"], check=True)

    names = names_at(tmp_path / "aliases",
                     lambda app: [app.start(group[0].split(":")[1]) + 3 for group in groups],
                     tmp_path)
    assert names == ["a_global", "b_local", "c", "d_longer", "e1", "f", "g"]
    need("perf")
    # perf 6.12 would demangle "c" as the C++ type "char".
    assert script_stacks(tmp_path / "perf.data", "--no-demangle") == folded(tmp_path / "perf.data")


def test_cxx_names_come_out_whole(built, tmp_path):
    program = built("names.cc", "-fno-ipa-sra", "g++")
    pick = starts_of(r"^_Z.*(Functor|Holder|with_lambda)")
    assert names_at(program, pick, tmp_path) == [
        "shop::with_lambda", "shop::Holder<void (int)>::call",
        "(anonymous namespace)::Functor::operator()",
        "shop::with_lambda(int)::{lambda(int)#1}::operator()"]
    mangled = names_at(program, pick, tmp_path, "--names", "mangled")
    assert all(name.startswith("_Z") for name in mangled)
    assert names_at(program, pick, tmp_path, "--names", "full") == output(
        "c++filt", *mangled).splitlines()


def test_an_inlined_function_without_a_mangled_name_gets_its_scope(built, tmp_path):
    names = names_at(built("names.cc", "-g", "g++"), starts_of("holds_inlined"), tmp_path)
    assert names == ["holds_inlined;(anonymous namespace)::folded_in"]


@pytest.mark.parametrize("flags, expected", [
    ("", "<names::Engine<T> as names::Work>::work"),
    ("-C symbol-mangling-version=v0",
     "<names::Engine<names::main::{closure#0}> as names::Work>::work")])
def test_rust_names(built, tmp_path, flags, expected):
    program = built("names.rs", flags, "rustc")
    names = names_at(program, starts_of("names.*Engine.*work"), tmp_path)
    assert names == [expected] or not flags and names[0].endswith(" as names::Work>::work")


@pytest.mark.parametrize("stacks", ["fp", "dwarf"])
def test_go_names(record, tmp_path, stacks):
    subprocess.run([need("go"), "build", "-o", "names", TESTS / "programs/names.go"], check=True)
    recording = record(f"--call-graph {stacks}", tmp_path / "names")
    assert share(folded(recording), ";runtime.main;", "main.(*engine).work") > 0.8


def test_inlined_lambdas_stay_apart_and_a_function_has_one_name(built, tmp_path):
    recording = without_chains()
    app = recording.start(100, "app", built("names.cc", "-g", "g++"))
    for name in app.symbols:
        if re.search("holds_lambdas|both_ways", name):
            for address in range(app.start(name), app.end(name)):
                recording.sample(100, [address])
    leaves = {stack.split(";")[-1] for stack in folded(recording.write(tmp_path / "perf.data"))}
    assert len([leaf for leaf in leaves if "holds_lambdas::{lambda(int)#" in leaf]) == 2
    assert [leaf for leaf in leaves if "both_ways" in leaf] == ["both_ways<long const volatile>"]


def test_a_local_function_has_its_symbols_name_where_it_is_inlined(built, tmp_path):
    def names(flags):
        recording = without_chains()
        app = recording.start(100, "app", built("local_names.cc", flags, "g++"))
        for name in app.symbols:
            if re.match("_Z(?!L4sink)|main$", name):
                for address in range(app.start(name), app.end(name)):
                    recording.sample(100, [address])
        stacks = folded(recording.write(tmp_path / "perf.data"))
        return {frame for stack in stacks for frame in stack.split(";")}

    from_symbols = names("-O0 -DPLACED=noinline")
    assert {"main::{lambda(long)#1}::operator()", "(anonymous namespace)::at<long>"} < from_symbols
    assert names("-g -DPLACED=always_inline") == from_symbols


@pytest.mark.parametrize("target", ["armv7a-linux-gnueabihf", "riscv64-linux-gnu -mno-relax"])
def test_stubs_whose_code_is_not_read_are_counted_off(tmp_path, target):
    """Each function calls one stub, and the disassembly says where that is."""
    callees = ["one", "two", "three"]
    (tmp_path / "calls.c").write_text("".join(
        f"int {name}(void); int calls_{name}(void) {{ return {name}() + 1; }}" for name in callees))
    subprocess.run([need("clang"), *f"--target={target}".split(), "-O2", "-fPIC", "-shared",
                    "-nostdlib", "-fuse-ld=lld", "calls.c", "-o", "calls"], check=True)
    code = output("llvm-objdump", "-d", "--no-show-raw-insn", "-j", ".text", "calls")
    stubs = [int(address, 16) for address in re.findall(r"\tbl\t(\w+)", code)]
    stubs += [int(at, 16) + 4096 * int(high, 0) + int(low, 0) for at, high, low in
              re.findall(r"(\w+):\s+auipc\tra, (\w+)\n.*jalr\t(-?\w+)", code)]
    assert names_at(tmp_path / "calls", lambda app: [app.base + stub for stub in stubs],
                    tmp_path) == [f"{name}@plt" for name in callees]
