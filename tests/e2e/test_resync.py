"""Reading goes on after a corrupt part, without any name that its records could have changed."""
import random
import shutil
import subprocess

import pytest

from support import writer
from support.product import counts, gap_codes, info, run
from support.writer import USUAL_FIELDS, Event, Recording

# Where ASLR might put things, and where they go without it.
PROGRAM, LIBC, PLUGIN, ELSEWHERE = 0x5612a4c00000, 0x7f3c81200000, 0x7f3c80100000, 0x563f17700000
FIXED = 0x400000


@pytest.fixture
def libc(plain, tmp_path):
    return shutil.copy(plain, tmp_path / "libc.so.6")


@pytest.fixture
def plugin(plain, tmp_path):
    return shutil.copy(plain, tmp_path / "plugin.so")


def lose(recording, first):
    """Zeroes the records from this one to the last so far."""
    recording.records[first:] = [bytes(len(record)) for record in recording.records[first:]]


def sample(recording, count, user, pid=100, **more):
    for _ in range(count):
        recording.sample(pid, user, **more)


def lose_samples(recording, count, stack, **more):
    sample(recording, count, stack, **more)
    lose(recording, -count)


def salvaged(recording, **how):
    found = counts(input=recording.as_file(**how), status=3)
    assert counts(input=recording.as_pipe(**how), status=3) == found
    return found


@pytest.mark.parametrize("how", [{}, {"compress": writer.COMPRESSED, "piece": 50}])
@pytest.mark.parametrize("endian", "<>")
def test_a_program_that_aslr_placed_keeps_its_names(plain, endian, how):
    recording = Recording(endian=endian)
    app = recording.start(100, "app", plain, base=PROGRAM)
    sample(recording, 10, app.stack("main", "alpha"))
    lose_samples(recording, 5, app.stack("omega"))
    sample(recording, 20, app.stack("main", "beta"))
    assert salvaged(recording, **how) == {"app;main;alpha": 10, "app;main;beta": 20}


@pytest.mark.parametrize("event", [Event(), Event(flags=""), Event(fields="ip tid period")])
@pytest.mark.parametrize("lost", ["exec", "fork"])
@pytest.mark.parametrize("old_base, new_base", [(FIXED, FIXED), (PROGRAM, ELSEWHERE)])
def test_a_lost_exec_or_reuse_of_a_pid_gives_no_old_name(plain, event, lost, old_base, new_base):
    recording = Recording([event])
    old = recording.start(100, "old", plain, base=old_base)
    sample(recording, 10, old.stack("alpha"))
    first = len(recording.records)
    if lost == "fork":
        recording.exit(100)
        recording.fork(100, 1)
    new = recording.start(100, "new", plain, base=new_base, as_path="/another")
    lose(recording, first)
    sample(recording, 20, new.stack("alpha"))
    assert salvaged(recording) == {"old;alpha": 10, ":100;[unknown]": 20}
    assert gap_codes(input=recording.as_file(), status=3) == {"mapping_in_doubt"}


def test_a_library_that_dlopen_may_have_replaced_loses_its_names(plain, libc, plugin, tmp_path):
    recording = Recording()
    app = recording.start(100, "app", plain, base=PROGRAM)
    linked = recording.load(100, shutil.copy(plain, tmp_path / "linked.so"), base=LIBC + 2**24)
    recording.load(100, libc, base=LIBC)
    opened = recording.load(100, plugin, base=PLUGIN)
    stack = [opened.inside("beta"), linked.inside("omega"), app.inside("main")]
    sample(recording, 10, stack)
    lose_samples(recording, 2, stack)
    sample(recording, 20, stack)
    recording.load(100, plugin, base=PLUGIN)
    sample(recording, 40, stack)
    assert salvaged(recording) == {"app;main;omega;beta": 50, "app;main;omega;[unknown]": 20}


@pytest.mark.parametrize("padding", [0, 60000])  # too much to hold, so it is read again
def test_a_later_sample_in_libc_proves_a_program_at_a_fixed_address(plain, libc, padding):
    recording = Recording([Event(fields=USUAL_FIELDS + " stack")])
    app = recording.start(100, "app", plain, base=FIXED)
    library = recording.load(100, libc, base=LIBC)
    sample(recording, 10, app.stack("alpha"))
    lose_samples(recording, 2, app.stack("omega"))
    recording.fork(200, 100)
    sample(recording, 5, app.stack("beta"))
    sample(recording, 1, library.stack("main"))
    sample(recording, 450, app.stack("beta"), stack=bytes(padding))
    sample(recording, 3, app.stack("omega"), pid=200)
    assert salvaged(recording) == {"app;alpha": 10, "app;beta": 455, "app;main": 1, "app;omega": 3}


def test_a_recorded_exec_ends_the_doubt(plain):
    recording = Recording()
    app = recording.start(100, "old", plain, base=FIXED)
    lose_samples(recording, 2, app.stack("omega"))
    sample(recording, 5, app.stack("alpha"))
    recording.fork(200, 100)
    sample(recording, 6, app.stack("alpha"), pid=200)
    recording.start(100, "new", plain, base=FIXED)
    sample(recording, 7, app.stack("beta"))
    assert salvaged(recording) == {":100;[unknown]": 5, ":200;[unknown]": 6, "new;beta": 7}


def test_a_lost_mapping_may_be_older_than_the_samples_before_it(plain, plugin):
    """Each round has one CPU's buffer and then the other's."""
    recording = Recording()
    recording.start(100, "app", plain, base=PROGRAM)
    opened = recording.load(100, plugin, base=PLUGIN)
    main = Recording().load(1, plain, base=PROGRAM).inside("main")
    for second in range(2, 10):
        sample(recording, 5, [opened.inside("alpha"), main], time=second * 10**9 + 500)
        if second == 6:
            recording.load(100, plugin, base=PLUGIN, as_path="/other.so", time=6 * 10**9, cpu=1)
            lose(recording, -1)
        recording.sample(200, [1], time=second * 10**9 + 100, cpu=1)
        recording.round()
    found = salvaged(recording)
    assert (found["app;main;alpha"], found["app;main;[unknown]"]) == (15, 25)


def test_kernel_code_that_may_have_been_replaced_loses_its_name():
    recording = Recording()
    recording.kernel()
    recording.kernel_code(writer.TEXT - 0x1000, 64, "bpf_prog")
    for is_lost in (False, True, False):
        sample(recording, 5, [], pid=0, kernel=[writer.TEXT - 0x1000])
        if is_lost:
            lose(recording, -5)
    assert salvaged(recording) == {"swapper;bpf_prog": 5, "swapper;[unknown]": 5}


def test_what_one_file_of_a_directory_lost_puts_the_others_in_doubt(plain, tmp_path):
    recording = Recording()
    app = recording.start(100, "app", plain, base=FIXED)
    start, recording.records = recording.records, []
    for number in range(2):
        for step in range(20):
            recording.sample(100, app.stack("alpha"), time=10**10 + 10 * step + number, cpu=number)
            if number and step == 9:
                lose(recording, -2)
        (tmp_path / f"data.{number}").write_bytes(recording.data())
        recording.records = []
    recording.records, recording.more_features[24] = start, recording.words([1])
    recording.write(tmp_path / "data")
    assert counts(tmp_path, status=3) == {"app;alpha": 16, ":100;[unknown]": 22}


@pytest.mark.parametrize("size", [0, 16, 200])
def test_records_within_a_stack_copy_are_not_read(plain, size):
    recording = Recording([Event(fields=USUAL_FIELDS + " stack")])
    app = recording.start(100, "app", plain, base=PROGRAM)
    sample(recording, 300, app.stack("omega"))
    recording.records, copy = recording.records[:-300], b"".join(recording.records[-300:])
    sample(recording, 10, app.stack("alpha"), stack=copy)
    damaged = recording.records[-7]
    recording.records[-7] = damaged[:6] + recording.pack("H", size) + damaged[8:]
    assert salvaged(recording) == {"app;alpha": 9}


def test_a_record_whose_end_is_overwritten_is_not_used(plain):
    recording = Recording([Event(fields="ip tid time period")])
    app = recording.start(100, "app", plain, base=PROGRAM)
    sample(recording, 10, app.stack("alpha"))
    recording.records[-1] = recording.records[-1][:-8] + b"\xa7" * 100
    sample(recording, 10, app.stack("alpha"))
    assert info(input=recording.as_file(), status=3)["events"][0]["period"] == 19000


def test_group_reads_do_not_give_the_lost_weight_to_the_next_sample(plain):
    recording = Recording([Event(fields=USUAL_FIELDS + " read", read_format=0b1100)])
    app = recording.start(100, "app", plain, base=PROGRAM)
    for step in range(1, 31):
        recording.sample(100, app.stack("alpha"), read=[1, 1000 * step, 500])
        if step == 20:
            lose(recording, -10)
    assert info(input=recording.as_file(), status=3)["events"][0]["period"] == 20000


def test_after_corrupt_zstd_come_plain_records_and_new_frames(plain):
    recording, frames = Recording(), []
    app = Recording().load(100, plain, base=PROGRAM)
    for leaf in ("alpha", "omega", "beta"):
        sample(recording, 50, app.stack(leaf))
        frames.append(recording.data(writer.COMPRESSED, piece=60))
        recording.records = []
    recording.records = [frames[0], bytes(30) + frames[1][30:], frames[2]]
    recording.comm(100, "app", time=0)
    recording.load(100, plain, base=PROGRAM, time=0)
    assert salvaged(recording) == {"app;alpha": 50, "app;beta": 50}


def test_what_zstd_gives_after_corrupt_bytes_is_counted_without_names(plain):
    """It copies from what it gave before, and perf's frames have no checksum to clear it by."""
    recording = Recording()
    app = recording.start(100, "app", plain, base=PROGRAM)
    sample(recording, 10, app.stack("alpha"))
    lose_samples(recording, 5, app.stack("omega"))
    sample(recording, 20, app.stack("beta"))
    assert salvaged(recording, compress=writer.COMPRESSED, checksum=False) == {
        "app;alpha": 10, ":-1;[unknown]": 20}


def test_the_libc_of_a_lost_exec_is_no_proof_of_the_old_program(plain, libc):
    recording = Recording()
    recording.start(100, "static", plain, base=FIXED)
    first = len(recording.records)
    new = recording.start(100, "new", plain, base=FIXED, as_path="/another")
    lose(recording, first)
    library = recording.load(100, libc, base=LIBC)
    sample(recording, 10, [new.start("alpha"), library.start("main") + 1])
    assert salvaged(recording) == {":100;main;[unknown]": 10}


def test_a_pipe_that_has_lost_an_event_is_not_guessed_at(plain):
    recording = Recording([Event(), Event("faults", config=2)])
    sample(recording, 20, [1], event=1)
    data = bytearray(recording.as_pipe())
    data[16 + 144:16 + 152] = bytes(8)
    assert "corrupt; used everything before" in run("folded", input=bytes(data), status=1).err


def test_runs_that_all_break_take_linear_time():
    """Trying each of these 600,000 records afresh would decode billions."""
    recording = Recording([Event(fields="tid raw")])
    recording.sample(1, [1])
    recording.records += [bytes(8) + recording.record(writer.ROUND) * 8000] * 75
    assert counts(input=recording.as_file(), status=3) == {":1;[unknown]": 1}


class Workload:
    """Processes that exec, give way to others and swap plug-ins, on two CPUs.

    Each sample has a tid of its own, for which `truth` has the object that was sampled.
    """

    def __init__(self, rng):
        self.rng = rng
        self.recording = Recording([Event(fields=rng.choice(
            [USUAL_FIELDS, "ip tid time period callchain", USUAL_FIELDS + " stack"]))])
        self.has_aslr, self.truth, self.processes = rng.random() < 0.7, {}, {}
        self.recording.kernel()
        written, self.recording.records = self.recording.records, []
        for _ in range(12):
            buffers = [[], []]
            for _ in range(40):
                cpu = rng.randrange(2)
                self.step(rng.randrange(100, 103), cpu)
                buffers[cpu] += self.recording.records
                self.recording.records = []
            written += [*buffers[0], *buffers[1], self.recording.record(writer.ROUND)]
        self.recording.records = written

    def map(self, pid, role, name, base, cpu):
        self.recording.mmap(pid, base, 0x1000, f"/no/{name}", cpu=cpu)
        self.processes[pid][role] = base, name

    def place(self, base):
        return base + (self.rng.randrange(1, 2**19) << 20 if self.has_aslr else 0)

    def step(self, pid, cpu):
        rng, choice, number = self.rng, self.rng.random(), len(self.truth) + 1
        if pid not in self.processes or choice < 0.02:
            if choice < 0.01:
                self.recording.fork(pid, 1, cpu=cpu)
            name = f"app{number}"
            self.recording.comm(pid, name, exec=True, cpu=cpu)
            self.processes[pid] = {}
            self.map(pid, "program", name, rng.choice([FIXED, self.place(0x555555554000)]), cpu)
            self.map(pid, "libc", "libc.so.6", self.place(0x7f0000000000), cpu)
        elif choice < 0.08:
            self.map(pid, "plugin", f"plugin{number}.so", self.processes[pid]["libc"][0] - 4096,
                     cpu)
        else:
            base, name = rng.choice(list(self.processes[pid].values()))
            self.recording.sample(pid, [base + 8], cpu=cpu, tid=1000 + number)
            self.truth[1000 + number] = name


@pytest.mark.parametrize("seed", range(30))
def test_random_damage_gives_no_wrong_name_and_costs_little(tmp_path, seed):
    rng = random.Random(seed)
    workload = Workload(rng)
    recording = workload.recording
    data = bytearray(recording.data())
    start, size = rng.randrange(100, len(data) - 5000), rng.randrange(150, 4096)
    data[start:start + size] = rng.choice([bytes(size), b"\xff" * size, rng.randbytes(size), b""])
    if len(data) % 8 == 0 and len(data) != len(recording.data()):
        data.insert(start, 0)  # a cut that leaves whole records cannot be noticed
    recording.records = [bytes(data)]

    found = leaves_by_tid(recording.write(tmp_path / "perf.data", pipe=seed % 2))
    smallest_sample = 56
    assert len(found) >= len(workload.truth) - size // smallest_sample - 2
    for tid, leaf in found.items():
        assert leaf in ("[unknown]", f"[{workload.truth[tid]}]")


def leaves_by_tid(path):
    rows = run("stats", "--by", "tid,function", "--top", "0", "--format", "csv", path, status=3).out
    cells = [line.split(",") for line in rows.splitlines()[1:]]
    return {int(tid): leaf for tid, leaf, *_ in cells}


@pytest.mark.parametrize("stacks", ["-g", "--call-graph dwarf,2048"])
def test_a_zeroed_block_of_a_real_recording(record, nest, stacks):
    path = record(stacks, nest, "leaf", "leaf")
    whole = counts(path, "--no-inline")
    size = path.stat().st_size
    subprocess.run(["dd", "if=/dev/zero", f"of={path}", "bs=4096", "count=1", "conv=notrunc",
                    f"seek={size // 4096 // 3}", "status=none"], check=True)
    found = counts(path, "--no-inline", status=3)
    assert sum(found.values()) >= sum(whole.values()) - 4096 // 56 - 2
    hottest, count = whole.most_common(1)[0]
    assert count >= found[hottest] >= count - 4096 // 56 - 2
