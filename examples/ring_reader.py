#!/usr/bin/env python3
"""Prints the recent samples in a live file, through ctypes and without a callback.

    COMPTRACE_LIVE=/dev/shm/web.live LD_PRELOAD=libcomptrace.so.1 ./service &
    ring_reader.py --follow /dev/shm/web.live

A Python program that runs under LD_PRELOAD itself can use Ring(ctypes.CDLL(None)).
"""

import argparse
import ctypes
import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

SONAME = "libcomptrace.so.1"
LEVEL_UNKNOWN = -(2**31)
TIME_UNKNOWN = 1 << 2
CPU_UNKNOWN = 1 << 8


class Record(ctypes.Structure):
    """struct comptrace_record"""

    _fields_ = [
        ("sequence", ctypes.c_uint64),
        ("unix_ns", ctypes.c_uint64),
        ("site_id", ctypes.c_uint64),
        ("uncompressed_bytes", ctypes.c_uint64),
        ("compressed_bytes", ctypes.c_uint64),
        ("time_ns", ctypes.c_uint64),
        ("weight", ctypes.c_double),
        ("pid", ctypes.c_uint32),
        ("direction", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("level", ctypes.c_int32),
        ("window_log", ctypes.c_uint32),
        ("workers", ctypes.c_uint32),
        ("codec", ctypes.c_char * 24),
        ("cpu_ns", ctypes.c_uint64),
    ]


class Ring:
    """One reader's place in the ring."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self.missed = 0
        self._cursor = ctypes.c_uint64(0)
        self._read = library.comptrace_ring_read
        self._read.restype = ctypes.c_size_t
        counter = ctypes.POINTER(ctypes.c_uint64)
        self._read.argtypes = [counter, ctypes.POINTER(Record), ctypes.c_size_t, ctypes.c_size_t, counter]

    def new_records(self) -> Iterator[Record]:
        missed = ctypes.c_uint64()
        while True:
            batch = (Record * 256)()
            count = self._read(self._cursor, batch, ctypes.sizeof(Record), len(batch), missed)
            self.missed += missed.value
            yield from batch[:count]
            if count < len(batch):
                return


def attach(live: Path) -> ctypes.CDLL:
    """Loads the library, from the build tree if this script is in one, on the given live file."""
    in_build = Path(__file__).resolve().parent.parent / SONAME
    library = ctypes.CDLL(str(in_build) if in_build.exists() else SONAME)
    path = os.fsencode(live)
    error = library.comptrace_ctl(b"live", None, None, path, ctypes.c_size_t(len(path)))
    if error:
        raise OSError(-error, os.strerror(-error))
    return library


def describe(record: Record) -> dict[str, object]:
    return {
        "pid": record.pid,
        "codec": record.codec.decode(errors="replace"),
        "direction": "decompress" if record.direction else "compress",
        "level": None if record.level == LEVEL_UNKNOWN else record.level,
        "uncompressed_bytes": record.uncompressed_bytes,
        "compressed_bytes": record.compressed_bytes,
        "time_ns": None if record.flags & TIME_UNKNOWN else record.time_ns,
        "cpu_ns": None if record.flags & (TIME_UNKNOWN | CPU_UNKNOWN) else record.cpu_ns,
        "weight": record.weight,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("live", type=Path)
    parser.add_argument("--follow", action="store_true", help="keep waiting for more")
    arguments = parser.parse_args()
    try:
        arguments.live.stat()  # attaching would create it
        ring = Ring(attach(arguments.live))
    except OSError as error:
        sys.exit(f"{arguments.live}: {error.strerror or error}")

    while True:
        for record in ring.new_records():
            print(json.dumps(describe(record)), flush=True)
        if ring.missed:
            print(f"missed {ring.missed} samples", file=sys.stderr)
            ring.missed = 0
        if not arguments.follow:
            return
        time.sleep(0.2)


if __name__ == "__main__":
    main()
