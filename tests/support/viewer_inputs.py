"""The recordings that the viewers are tested with: a real one, and one that has everything."""
import struct

from . import writer
from .product import TESTS
from .tracepoints import PREEMPTED, RUNNABLE, SLEEPING, SWITCH_OUT, Traced

DEMO = TESTS / "fixtures" / "demo"
WITH_DEMO = (DEMO / "demo.data", "--search", DEMO, "--kallsyms", DEMO / "kallsyms")

CLOCK, SCHED_SWITCH, WAKING = "cpu-clock", "sched:sched_switch", "sched:sched_waking"
ENTER, EXIT, REQUEST = "raw_syscalls:sys_enter", "raw_syscalls:sys_exit", "demo:request"
PATH_OFFSET = 8 + struct.calcsize("<Qh6sQIi3s")
READ = 0


def busy_thread(plain, **form):
    """It runs until 10, sleeps to 25, waits for a CPU to 30, runs to 40, and is preempted to 50.

    The sleep is inside a system call, from 9 to 31. Another has not returned at the exit, at 52.
    """
    traced = Traced(plain, CLOCK, SCHED_SWITCH, WAKING, ENTER, EXIT, REQUEST, switch_events=True,
                    **form)
    traced.thread(100, "app")
    traced.switch(0, 100)
    traced.sample(CLOCK, 4, 100, "main;omega")
    traced.sample(CLOCK, 5, 100, "main;omega;hidden")
    traced.sample(ENTER, 9, 100, "main;alpha", READ, traced.recording.pack("QQ", 3, 4))
    traced.sched_switch(10, 100, "main;alpha", SLEEPING)
    traced.switch(10, 100, SWITCH_OUT)
    traced.waking(25, 0, "main", 100)
    traced.switch(30, 100)
    traced.sample(EXIT, 31, 100, "main;alpha", READ, -11)
    traced.sample(REQUEST, 33, 100, "main;beta", 2**64 - 1, -3, b'a"\xff', 0xffff888000000000,
                  3 << 16 | PATH_OFFSET, 77, b"\x01\xab\0", tail=b"/a\0")
    traced.sample(CLOCK, 35, 100, "main;measure")
    traced.sched_switch(40, 100, "main;beta", RUNNABLE)
    traced.switch(40, 100, SWITCH_OUT | PREEMPTED)
    traced.switch(50, 100)
    traced.sample(ENTER, 51, 100, "main", READ, traced.recording.pack("QQ", 5, 6))
    traced.task(writer.EXIT, 52, 100, 1)
    return traced
