"""Shuts down as many times as the argument says, in children whose daemon threads are compressing."""

import os
import sys
import threading
import zlib


def pack(levels, started):
    if levels:
        pack(levels - 1, started)
    while True:
        zlib.compress(b"order", 1)
        started.set()


for _ in range(int(sys.argv[1])):
    if not os.fork():
        events = [threading.Event() for _ in range(4)]
        for event in events:
            threading.Thread(target=pack, args=(40, event), daemon=True).start()
        for event in events:
            event.wait()
        break
    if status := os.wait()[1]:
        sys.exit(f"a child ended with status {status}")
