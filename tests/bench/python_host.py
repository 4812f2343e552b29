"""Prints pairs of nanoseconds for a call under 30 Python frames: with native frames only, and with Python's too."""

import ctypes
import sys
import time
import zlib

FRAMES, CALLS, ROUNDS = 30, 2000, 20
PACKED = zlib.compress(b"order")
ctl = ctypes.CDLL(None).comptrace_ctl


def nanoseconds(languages):
    assert ctl(b"languages", None, None, languages, ctypes.c_size_t(len(languages))) == 0
    start = time.thread_time_ns()
    for _ in range(CALLS):
        zlib.decompress(PACKED)
    return (time.thread_time_ns() - start) / CALLS


def measure():
    for _ in range(ROUNDS):
        print(nanoseconds(b"none"), nanoseconds(b"python"))


# Each function calls the next from its twentieth line, as the line is found by a search from the first.
call = {"directly": "{}()", "through C": "next(iter({}, 0))"}[sys.argv[1]]
callee = "measure"
for number in range(FRAMES - 3):
    source = f"def handle_request_{number}():\n" + "    size = len(PACKED) + FRAMES\n" * 18 + "    " + call.format(callee)
    exec(compile(source, f"/srv/shop/venv/lib/python3/site-packages/framework/layer_{number}.py", "exec"))
    callee = f"handle_request_{number}"
globals()[callee]()
