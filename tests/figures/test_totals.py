"""The totals stay exact, although most adds take no lock."""

import lzma
import os
import platform
import signal
import struct
import time
import unittest

from support import LIBRARY, PATCH_LIBRARY, PROGRAMS, ROOT, Case

TINY_CALLS = PROGRAMS / "tiny_calls"
PACKED, PLAIN = 7, 6
IN_FLIGHT = 2 * 8 * 1001  # in tiny_calls' threads, each with a batch and a handler's call
WITHOUT_RSEQ = {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}
needs_rseq = unittest.skipUnless(tuple(map(int, platform.libc_ver()[1].split("."))) >= (2, 35), "glibc registers no rseq")


def preload(library=LIBRARY, **options):
    options = {"live": "a.live", "warmup": 0, **options}
    return {"LD_PRELOAD": str(library), **{f"COMPTRACE_{name.upper()}": str(value) for name, value in options.items()}}


class Totals(Case):
    def totals(self):
        rows = [row for row in self.report("a.live")["totals"] if row["codec"] == "lz4" and row["direction"] == "decompress"]
        return [sum(row[field] for row in rows) for field in ("calls", "compressed_bytes", "uncompressed_bytes")]

    def assert_calls(self, calls):
        self.assertEqual(self.totals(), [calls, PACKED * calls, PLAIN * calls])

    def step(self, how, calls, env):
        words = [f"{name}={value}" for name, value in env.items()]
        return list(map(int, self.call(PROGRAMS / "stepper", how, "env", *words, TINY_CALLS, "marked", str(calls)).stdout.split()))

    def start_crowd(self, batches, env):
        (self.folder / "tally").touch()
        os.truncate(self.folder / "tally", 16)
        return self.start(TINY_CALLS, "crowd", "tally", str(batches), env=env)

    def tally(self):
        return struct.unpack("<QQ", (self.folder / "tally").read_bytes())

    @needs_rseq
    def test_a_call_may_be_interrupted_after_any_instruction(self):
        for library in LIBRARY, PATCH_LIBRARY:
            with self.subTest(library.name):
                aborts, length = self.step("interrupt", 401, preload(library, period=10**12))
                self.assertGreater(length, 100, "the last interruption must come after the end of the call")
                self.assertGreaterEqual(aborts, 7)
                self.assert_calls(401)
                self.comptrace("ctl", "a.live", "reset")
                self.assert_calls(0)

    def test_processes_with_and_without_rseq_share_a_file(self):
        crowds = [self.start_crowd(500, env) for env in (preload(), preload(PATCH_LIBRARY), {**preload(), **WITHOUT_RSEQ})]
        self.assertEqual([crowd.wait() for crowd in crowds], [0, 0, 0])
        self.assertGreater(self.tally()[1], 3 * 16 * 500 * 1000, "signal handlers must have called too")
        self.assert_calls(self.tally()[1])

    def test_a_killed_process_loses_no_call_that_returned(self):
        crowd = self.start_crowd(10**9, preload())
        while self.tally()[1] < 3 * 10**6:
            time.sleep(0.001)
        os.killpg(crowd.pid, signal.SIGKILL)
        crowd.communicate()
        begun, returned = self.tally()
        calls, packed, plain = self.totals()
        self.assertLessEqual(begun - returned, IN_FLIGHT)
        self.assertTrue(returned <= packed // PACKED <= plain // PLAIN <= calls <= begun, (returned, packed, plain, calls, begun))
        self.assertLessEqual(calls - packed // PACKED, 2 * 16)
        # What comes next is counted exactly on top.
        self.assertEqual(self.start_crowd(20, preload()).wait(), 0)
        more = self.tally()[1] - returned
        self.assertEqual(self.totals(), [calls + more, packed + PACKED * more, plain + PLAIN * more])

    def test_a_reset_under_load_is_not_undone(self):
        crowd = self.start_crowd(10**9, preload(mode="count"))
        for round in range(1, 6):
            while self.tally()[1] < round * 2 * 10**6:
                time.sleep(0.001)
            _, before = self.tally()
            self.comptrace("ctl", "a.live", "reset")
            self.assertLessEqual(self.totals()[0], self.tally()[0] - before)
        self.end(crowd)

    @needs_rseq
    @unittest.skipUnless(platform.machine() == "x86_64", "looks for x86's lock prefix")
    def test_only_a_process_without_rseq_or_room_takes_locks(self):
        for env, locks in (preload(mode="count"), 0), ({**preload(mode="count"), **WITHOUT_RSEQ}, 3), (preload(mode="count", live="", memory="1M"), 3):
            self.assertEqual(self.step("count", 2, env)[1], locks)

    def test_a_stored_file_with_the_table(self):
        """It was reset once, and then had about as many calls in the table as in the stripes."""
        (self.folder / "a.live").write_bytes(lzma.decompress((ROOT / "tests/compatibility/formats/live-2-with-cpus.xz").read_bytes()))
        self.assert_calls(321053 + 321104)
        self.assertEqual(self.start_crowd(20, preload()).wait(), 0)
        self.assert_calls(321053 + 321104 + self.tally()[1])

    def test_a_file_made_without_the_table_keeps_all_in_its_stripes(self):
        """As one of an earlier release, whose readers would not look there."""
        has_table_at = 48
        self.assertEqual(self.start_crowd(0, preload()).wait(), 0)
        self.comptrace("ctl", "a.live", "reset")
        with open(self.folder / "a.live", "r+b") as file:
            self.assertEqual(os.pwrite(file.fileno(), bytes(8), has_table_at), 8)
        _, before = self.tally()
        self.assertEqual(self.start_crowd(20, preload()).wait(), 0)
        self.assert_calls(self.tally()[1] - before)
