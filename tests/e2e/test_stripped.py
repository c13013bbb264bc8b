"""--split-stripped, which tells functions without symbols apart by their unwind tables."""
import re
import shutil
import subprocess

import pytest

from support.product import counts, folded, gap_codes, run
from support.programs import output
from support.writer import Recording


def named_by_addr2line(stacks, program):
    def name(found):
        return output("addr2line", "-f", "-e", program, found[1]).split()[0]
    return {re.sub(r"\[app\+(0x\w+)\]", name, stack): weight for stack, weight in stacks.items()}


@pytest.mark.parametrize("flags", ["", "-no-pie"])
def test_addr2line_names_each_part(built, tmp_path, flags):
    whole = built("plain.c", flags)
    program = shutil.copy(whole, tmp_path / "app")
    recording = Recording()
    app = recording.start(100, "app", program)
    for leaf in ("alpha", "beta"):
        for address, _ in app.instructions(leaf):
            recording.sample(100, [address, *app.stack("main")])
    path = recording.write(tmp_path / "perf.data")
    expected = counts(path, "--no-infer")
    subprocess.run(["strip", program], check=True)

    assert list(counts(path, "--no-infer")) == ["app;[app];[app]"]
    assert "--split-stripped" in run("folded", path).err
    split = counts(path, "--no-infer", "--split-stripped")
    assert f"[app+{app.start('alpha') - app.base:#x}]" in "".join(split)
    assert named_by_addr2line(split, whole) == expected
    assert counts(path, "--no-infer", "--split-stripped", "--names", "simple") == split
    assert "stripped" in gap_codes(path, "--split-stripped")


def test_code_without_an_unwind_table_stays_whole(built, tmp_path):
    program = shutil.copy(built("plain.c", "-fno-asynchronous-unwind-tables"), tmp_path / "app")
    recording = Recording()
    app = recording.start(100, "app", program)
    recording.sample(100, app.stack("beta"))
    subprocess.run(["strip", program], check=True)
    assert counts("--split-stripped", "--no-infer", input=recording.as_file()) == {"app;[app]": 1}


def test_a_trace_is_split_as_its_symbols_would_split_it(traced, built, data, tmp_path):
    whole = built("flows.c", "-static")
    program = shutil.copy(whole, tmp_path / "app")
    recording = traced(program, "recursion", "tail").encode(data)

    def own(stacks):
        return {stack[stack.index(";main;"):]: weight for stack, weight in stacks.items()
                if re.search(";main;.*(fibonacci|tail_second)$", stack)}
    expected = own(folded("--no-inline", recording))
    subprocess.run(["strip", program], check=True)
    split = folded("--split-stripped", recording)
    addresses = sorted(set(re.findall(r"\[app\+(0x\w+)\]", "".join(split))))
    answers = output("addr2line", "-f", "-e", whole, *addresses).splitlines()
    names = dict(zip(addresses, answers[::2]))
    assert expected and expected == own({
        re.sub(r"\[app\+(0x\w+)\]", lambda found: names[found[1]], stack): weight
        for stack, weight in split.items()})
