"""record, replay and advise."""

import contextlib
import json
import os
import pty
import re
import signal
import struct
import sys
import time
import zlib

from support import BUILD, COMMAND, HOSTS, PROGRAMS, Case, log_text, slow, total

CALL = struct.Struct("<6Q2f2Q4IiH6B20s40sQQ16x")
CALL_FIELDS = ("unix_ns time_ns setup_ns site_id stream frame weight sampling_size uncompressed compressed pid thread step flags "
               "level workers codec direction window_log flush detail head_size head function cpu_ns dictionary").split()
AFTER_GAP = 1 << 20
# What the recorded Python scripts start with.
PRELUDE = """import glob, os, signal, sys, time, zlib
log = open('log', 'rb').read()
def wait_until(condition):
    while not condition(): time.sleep(0.005)
def thread_states(pid):
    return {open(path).read().rsplit(')')[-1].split()[0] for path in glob.glob(f'/proc/{pid}/task/*/stat')}
def end_of_recording():
    if not os.path.exists('a.rec'): return b''
    with open('a.rec', 'rb') as file:
        file.seek(max(0, os.path.getsize('a.rec') - (1 << 20)))
        return file.read()
"""


class RecordingCase(Case):
    def record(self, *command, options=(), **arguments):
        self.result = self.comptrace("record", "-o", "a.rec", *options, "--", *command, **arguments)
        self.said = " ".join(self.result.stderr.split())

    def python(self, script, **arguments):
        (self.folder / "log").write_bytes(log_text(1 << 20, 1))
        self.record(sys.executable, "-c", PRELUDE + script, **arguments)

    def replay(self, *words, name="a.rec"):
        return json.loads(self.comptrace("replay", "--format", "json", "--speed", "0", *words, name).stdout)

    def records(self):
        """As doc/formats.md describes them."""
        data, offset = (self.folder / "a.rec").read_bytes(), 16
        while offset + 16 <= len(data):
            size, kind = struct.unpack_from("<IH", data, offset)
            yield offset, kind, data[offset + 16:offset + 16 + size]
            offset += 16 + size

    def calls(self):
        return [{**dict(zip(CALL_FIELDS, CALL.unpack_from(body))), "payload": body[CALL.size:]} for _, kind, body in self.records() if kind == 3]


class Record(RecordingCase):
    def test_it_keeps_calls_in_order_with_their_bytes_and_says_so(self):
        (self.folder / "a.rec").write_text("old")
        self.python("import threading\nc = zlib.compressobj(2)\nc.compress(b'abc'); c.flush(zlib.Z_FULL_FLUSH)\n"
                    "t = threading.Thread(target=lambda: (c.compress(b'de'), c.flush())); t.start(); t.join(); sys.exit(7)", status=7)
        self.assertEqual([(call["payload"], call["flush"], call["thread"], call["frame"], call["step"], call["level"]) for call in self.calls()],
                         [(b"abc", 0, 1, 1, 0, 2), (b"", 2, 1, 1, 1, 2), (b"de", 0, 2, 1, 2, 2), (b"", 5, 2, 1, 3, 2)])
        self.assertEqual((self.folder / "a.rec").stat().st_mode & 0o777, 0o600)
        self.assertIn("the file holds payloads", self.said)
        self.assertEqual(total(self.report("a.rec"), "calls"), 4)
        self.assertEqual(self.files(), ["a.rec", "log"])

    def test_hosts_keep_their_promises(self):
        for host in ("close-descriptors", "signal-handler", "small-stack", "few-system-calls", "nothing-extra", "thread-state", "fork-under-load",
                     "sudden-ends", "longjmp", "plain.archive"):
            with self.subTest(host):
                out = self.comptrace("record", "--lossless", "-o", "a.rec", "--", HOSTS / host).stdout
                self.assertEqual(sum(call["uncompressed"] for call in self.calls()), int(out.split()[1]))
                self.assertLessEqual(set(self.replay()["frames"]), {"same_size", "failed", "no_bytes"})

    # The recorder stays stopped until the host sleeps: for room in the buffer, or else in os.wait.
    STOPPED_RECORDER = """
recorder = os.getppid(); c = zlib.compressobj(1); c.compress(log[:999])
os.kill(recorder, signal.SIGSTOP); wait_until(lambda: thread_states(recorder) == {'T'})
if os.fork() == 0:
    wait_until(lambda: thread_states(os.getppid()) == {'S'}); os.kill(recorder, signal.SIGCONT); os._exit(0)
for i in range(40): c.compress(log[:20000])
os.wait(); wait_until(lambda: log[:20000] in end_of_recording())
c.flush(); zlib.compress(log[:50])"""

    def test_a_full_buffer_drops_calls_and_marks_the_stream(self):
        self.python(self.STOPPED_RECORDER, options=("--buffer", "128K"))
        calls, result = self.calls(), self.replay()
        self.assertEqual(result["frames"], {"same_size": 1, "gap": 1})
        self.assertEqual(result["calls_not_recorded"]["buffer_full"], total(self.report("a.rec"), "calls") - len(calls))
        self.assertRegex(self.said, r"buffer was full.*: [1-9]\d*\. Streams that are marked as having a gap: 1\.")
        self.assertTrue(calls[-2]["flags"] & AFTER_GAP)

    def test_lossless_waits(self):
        self.python(self.STOPPED_RECORDER, options=("--buffer", "128K", "--lossless"))
        self.assertEqual(self.replay()["frames"], {"same_size": 2})

    def test_a_call_too_large_for_the_buffer_is_counted(self):
        self.python("zlib.compress(bytes(99999)); zlib.compress(b'a')", options=("--buffer", "64K"))
        self.assertIn("larger than half the buffer (try --lossless), or than 1 GiB: 1.", self.said)

    def test_lossless_keeps_calls_larger_than_the_buffer(self):
        self.python("""import threading
work = lambda i: zlib.decompress(zlib.compress(log[i:][:300000], 1), bufsize=400000)
threads = [threading.Thread(target=work, args=[i]) for i in range(4)]
[each.start() for each in threads]; [each.join() for each in threads]""", options=("--buffer", "64K", "--lossless"))
        result = self.replay()
        self.assertEqual((result["frames"], [each["uncompressed_bytes"] for each in result["results"]]), ({"same_size": 8}, [1200000] * 2))

    def test_a_host_that_cannot_open_the_buffer_in_proc_is_handed_it(self):
        self.record("env", "COMPTRACE_RECORD_BUFFER=/nonexistent", sys.executable, "-c", "import zlib; zlib.compress(b'payload')")
        self.assertEqual([call["payload"] for call in self.calls()], [b"payload"])

    def test_a_killed_recorder_leaves_a_readable_file_a_running_host_and_no_other_payload(self):
        script = """
zlib.compress(b'first' * 99); c = zlib.compressobj(); c.compress(b'last call')
wait_until(lambda: b'last call' in end_of_recording() and end_of_recording().count(b'"algorithm"') == 2)  # and both sites
os.kill(os.getppid(), 9)
for i in range(99): zlib.compress(bytes(20000))
for folder in (os.path.dirname(os.environ[name]) for name in ('COMPTRACE_RECORD_SOCKET', 'COMPTRACE_LIVE')):
    for path in glob.glob(folder + '/*'):
        assert not os.path.isfile(path) or b'last call' not in open(path, 'rb').read(), path
        os.unlink(path)
    os.rmdir(folder)
print('alive')"""
        self.python(script, options=("--lossless", "--buffer", "64K"), status=-signal.SIGKILL)
        self.assertEqual(self.result.stdout, "alive\n")
        result = self.replay()
        self.assertEqual((result["cut_off"], result["frames"]), (True, {"same_size": 1, "gap": 1}))
        sites = self.report("a.rec")["sites"]
        self.assertEqual(sum(site["calls"] for site in sites), 2)
        for key in "time_ns", "cpu_ns":
            self.assertCountEqual([site[key] for site in sites], [call[key] for call in self.calls()])
        self.assertEqual({error for site in sites for error in site["stderr"].values()}, {0})

    def test_it_passes_on_the_choice_of_clock(self):
        for clock, is_known in ("elapsed", False), ("cpu", True):
            self.python("zlib.compress(log)", env={"COMPTRACE_CLOCK": clock})
            self.assertEqual(self.report("a.rec")["sites"][0]["cpu_ns"] is not None, is_known)
            self.assertEqual(self.replay()["results"][0]["recorded_cpu_ns"] is not None, is_known)
            self.assertIn("CPU then" if is_known else "elapsed then", self.comptrace("replay", "a.rec").stdout)
        self.assertIn("COMPTRACE_CLOCK=sundial is not allowed", self.refused("record", "true", env={"COMPTRACE_CLOCK": "sundial"}))

    def test_a_site_that_a_full_table_gave_up_counts_once(self):
        self.python(f"""import subprocess
subprocess.run(['{PROGRAMS}/simulated', '50', '50', '0'])
wait_until(lambda: b'"algorithm"' in end_of_recording())
os.symlink('{PROGRAMS}/simulated', 'later'); subprocess.run(['./later', '60000', '20000', '0'])""", options=["--lossless"])
        profile = self.report("a.rec")
        self.assertTrue(any(site.get("overflow") for site in profile["sites"]))
        self.assert_sites_equal_totals(profile)

    def test_killed_writers_and_a_scribbled_buffer_hold_nobody_up(self):
        self.python("""import mmap, random
calls = mmap.mmap(-1, 1)
for i in range(20):
    calls[0] = 0
    if (child := os.fork()) == 0:
        while True: zlib.compress(log, 0); calls[0] = 1
    wait_until(lambda: calls[0]); os.kill(child, 9); os.wait()
with open(os.environ['COMPTRACE_RECORD_BUFFER'], 'r+b') as f:
    shared = mmap.mmap(f.fileno(), 0)
    shared[64:] = random.Random(1).randbytes(len(shared) - 64)
wait_until(lambda: zlib.compress(b'last' * 9) and b'last' * 9 in end_of_recording())""", options=("--buffer", "8M", "--max-size", "2G"))
        self.assertEqual(self.calls()[-1]["payload"], b"last" * 9)
        self.assertNotIn("round_trip_failed", self.replay()["frames"])

    def test_a_full_disk(self):
        os.symlink("/dev/full", self.folder / "a.rec")
        self.python("for i in range(99): zlib.compress(log[:50000], 1)\nprint('alive')", options=("--buffer", "512K", "--lossless"), status=2)
        self.assertIn("cannot write all of a.rec: No space left on device", self.said)

    def test_max_size_keeps_the_start_and_sample_a_fair_choice(self):
        script = "for i in range(3000): zlib.compress(log[i:i + 100 * 2**(i % 8)], 1)"
        self.python(script, options=("--max-size", "1M"))
        frames = [call["frame"] for call in self.calls()]
        self.assertEqual(frames, list(range(1, len(frames) + 1)))
        self.assertLessEqual((self.folder / "a.rec").stat().st_size, 1 << 20)
        self.assertEqual(self.replay()["calls_not_recorded"]["over_max_size"], 3000 - len(frames))

        self.record(PROGRAMS / "service", options=("--max-size", "1M", "--sample"), input="4000\n")
        calls = self.calls()
        self.assertLessEqual((self.folder / "a.rec").stat().st_size, 1 << 20)
        self.assertEqual(self.replay()["frames"], {"same_size": len(calls)})
        self.assertEqual(self.replay()["calls_not_recorded"]["not_chosen"], 6000 - len(calls))
        self.assertAlmostEqual(sum(call["weight"] * call["uncompressed"] for call in calls) / (4000 * 4500), 1, delta=0.2)
        self.assertAlmostEqual(sum(call["frame"] > 3000 for call in calls) / len(calls), 0.5, delta=0.15)

    def test_sample_keeps_streams_whole(self):
        self.python("for i in range(600):\n c = zlib.compressobj(1)\n for k in range(4): c.compress(log[i + k:][:3000])\n c.flush()", options=("--max-size", "1M", "--sample"))
        self.assertEqual(self.replay()["frames"], {"same_size": len(self.calls()) / 5})

    def test_what_it_refuses(self):
        (self.folder / "a.rec").write_text("precious")
        self.comptrace("record", "-o", "a.rec", "--", "no-such-command", status=127)
        for words, cause in ((["-o", "none/a.rec", "true"], "No such file"), (["--buffer", "1", "true"], "--buffer"), ([], "COMMAND"),
                             (["--sample", "-o", "/dev/null", "true"], "regular file")):
            self.assertIn(cause, self.refused("record", *words))
        self.assertEqual((self.files(), (self.folder / "a.rec").read_text()), (["a.rec"], "precious"))


@slow
class Replay(RecordingCase):
    def test_bsdtar_with_zstd(self):
        for number in range(3):
            (self.folder / str(number)).write_bytes(log_text(1 << 20, number))
        for options in "zstd:compression-level=3", "zstd:compression-level=7,zstd:threads=2":
            self.record("bsdtar", "--zstd", "--options", options, "-cf", "a.tar.zst", "0", "1", "2")
            result = self.replay()
            self.assertEqual((result["frames"], result["results"][0]["compressed_bytes"]), ({"same_size": 1}, (self.folder / "a.tar.zst").stat().st_size))
        self.record("bsdtar", "-tf", "a.tar.zst")
        self.assertEqual(self.replay()["results"][0]["direction"], "decompress")

    def test_cpu_time_includes_the_workers(self):
        (self.folder / "log").write_bytes(log_text(1 << 20, 1))
        self.record("bsdtar", "--zstd", "--options", "zstd:compression-level=12,zstd:threads=2", "-cf", "a.tar.zst", "log")
        sites, (result,) = self.report("a.rec")["sites"], self.replay()["results"]
        used = sum(site["cpu_ns"] for site in sites)
        advised, = json.loads(self.comptrace("advise", "--budget", "0.1", "--format", "json", "a.rec").stdout)["sites"]
        for recorded in result["recorded_cpu_ns"], advised["cpu_ns"]:
            self.assertAlmostEqual(recorded / used, 1, delta=0.1)
        self.assertGreater(result["cpu_ns"], used / 3)

    def test_cpu_time_leaves_out_the_time_off_the_cpu(self):
        self.python("for i in range(3): zlib.compress(log, 9)")
        process = self.start(COMMAND, "replay", "--format", "json", "--speed", "0", "a.rec")
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            for number, seconds in (signal.SIGSTOP, 0.03), (signal.SIGCONT, 0.01):
                os.kill(process.pid, number)
                time.sleep(seconds)
        result, = json.loads(process.communicate()[0])["results"]
        used = 1e9 * (ended[2].ru_utime + ended[2].ru_stime)
        self.assertLess(used / 2, result["cpu_ns"])
        self.assertLess(result["cpu_ns"], used)
        self.assertLess(used, result["time_ns"])

    def test_python_with_its_codecs(self):
        self.python("""import bz2, gzip, lzma
for level in 1, 6, 9: zlib.decompress(zlib.compress(log, level)); gzip.decompress(gzip.compress(log[:9999], level))
for settings in (5, 8, -12, 3, zlib.Z_FILTERED), (6, 8, 31, 9, zlib.Z_RLE):
    c = zlib.compressobj(*settings)
    for i, flush in enumerate((zlib.Z_SYNC_FLUSH, zlib.Z_NO_FLUSH, zlib.Z_PARTIAL_FLUSH, zlib.Z_FULL_FLUSH, zlib.Z_FINISH)): c.compress(log[i:][:70000]); c.flush(flush)
bz2.decompress(bz2.compress(log[:99999], 2)); lzma.decompress(lzma.compress(log[:99999], preset=1))""")
        self.assertEqual(self.replay()["frames"], {"same_size": 18})

    def test_every_scenario_with_every_codec(self):
        for codec, inexact in (("zlib", {"never_ended", "gap", "no_bytes"}), ("brotli", set()), ("lz4", {"other_size"}), ("snappy", {"no_bytes"}),
                               ("xz", {"other_size", "cannot_decompress"}), ("bzip2", set()), ("libdeflate", set()), ("igzip", set()), ("zstd", set())):
            with self.subTest(codec):
                # In about one process in 200, igzip's own output differs by a few bytes, with where its memory lies.
                for _ in range(3 if codec == "igzip" else 1):
                    self.record(BUILD / "tests/codec/preload" / codec, "only-run", options=["--lossless"])
                    frames = self.replay()["frames"]
                    if "other_size" not in frames:
                        break
                self.assertEqual(set(frames) - {"failed"}, {"same_size", *inexact})
                self.assertGreater(frames["same_size"], sum(frames.values()) / 3)
        self.python("c = zlib.compressobj(); p = c.compress(log[:300000]) + c.flush(zlib.Z_SYNC_FLUSH) + c.compress(log[:99]) + c.flush()\n"
                    "zlib.decompress(p); zlib.compress(b'')")
        for other in "zstd:1", "zlib:1", "lz4", "lz4:9", "brotli:1", "snappy", "xz:0", "bzip2:1", "libdeflate:1", "igzip:0", "igzip:3", "lzo", "lzo:2":
            self.assertEqual(self.replay("--with", other)["frames"], {"changed": 3}, other)

    def test_dictionaries_links_and_settings_are_kept(self):
        for choice, frames in (("zstd_parameters", 16), ("zstd_dictionaries", 10), ("lz4_links", 2001), ("xz_filters", 3), ("brotli_modes", 4),
                               ("igzip_buffer", 1), ("zlib_changes", 1)):
            with self.subTest(choice):
                self.record(PROGRAMS / "tuned", choice, options=("--lossless", "--buffer", "64K"))
                self.assertEqual(self.replay()["frames"], {"same_size": frames})
                for other in "zstd:1", "lz4:3", *["xz:0"] * (choice == "xz_filters"):
                    self.assertEqual(self.replay("--with", other)["frames"], {"changed": frames})

    def test_a_dictionary_is_stored_once_and_only_for_the_calls_that_are_kept(self):
        def dictionaries():
            return [body[:8] for _, kind, body in self.records() if kind == 6 and len(body) == 8 + 12000]
        self.record(PROGRAMS / "tuned", "many_dictionaries", options=("--buffer", "4M"))
        self.assertEqual((len(dictionaries()), self.replay()["frames"]), (30, {"same_size": 300}))
        self.record(PROGRAMS / "tuned", "many_dictionaries", options=("--buffer", "4M", "--max-size", "400K", "--sample"))
        self.assertLessEqual((self.folder / "a.rec").stat().st_size, 400 << 10)
        self.assertCountEqual(dictionaries(), {struct.pack("<Q", call["dictionary"]) for call in self.calls()})
        self.assertEqual(self.replay()["frames"], {"same_size": len(self.calls())})

    def test_a_forked_child_has_its_parents_dictionary(self):
        self.python("c = zlib.compressobj(zdict=log[:9000])\nif os.fork(): os.wait()\nc.compress(log[:9000]); c.flush()")
        self.assertEqual(self.replay()["frames"], {"same_size": 2})

    def test_of_lzo_it_knows_every_format_that_is_safe_to_read(self):
        self.record(BUILD / "tests/codec/preload/lzo", "only-run", options=["--lossless"])
        kept = [call["function"] for call in self.calls() if call["payload"]]
        unsafe = sum(bool(re.match(rb"lzo1a?_decompress", function)) for function in kept)
        frames = self.replay()["frames"]
        self.assertEqual(frames, {"same_size": len(kept) - unsafe, "cannot_decompress": unsafe, "failed": len(self.calls()) - len(kept)})

    def test_a_codec_that_is_loaded_late_may_be_missing(self):
        self.record(BUILD / "tests/codec/preload/lzo", "only-run", options=["--lossless"])
        (self.folder / "liblzo2.so.2").write_bytes(b"")
        without = {"LD_LIBRARY_PATH": str(self.folder)}
        self.assertIn("lacks their codec", self.comptrace("replay", "--speed", "0", "a.rec", env=without).stdout)
        self.assertIn("needs liblzo2.so.2", self.refused("replay", "--with", "lzo", "a.rec", env=without))

    def test_another_level_gives_that_levels_size(self):
        self.python("zlib.compress(log, 9)")
        self.assertEqual(self.replay("--with", "zlib:1")["results"][0]["compressed_bytes"], len(zlib.compress(log_text(1 << 20, 1), 1)))
        for other, cause in ("zip", "CODEC:LEVEL"), ("zlib:10", "from 0 to 9"), ("snappy:1", "no levels"), ("zstd:", "a level"):
            self.assertIn(cause, self.refused("replay", "--with", other, "a.rec"))

    def test_it_keeps_the_waits_or_scales_them(self):
        self.python("zlib.compress(b'a'); time.sleep(0.4); zlib.compress(b'b')")
        for speed, least in ("1", 0.4e9), ("0.5", 0.8e9):
            result = self.replay("--speed", speed)
            self.assertGreaterEqual(result["elapsed_ns"], least)
            self.assertGreaterEqual(result["late"]["max_ns"], 0)
        self.assertIsNone(self.replay()["late"]["max_ns"])
        self.assertRegex(self.comptrace("replay", "a.rec").stdout, r"(?s)Every round trip.*Peak memory: .*Calls started .* late")

    def test_a_cut_file_opens_and_a_damaged_one_is_refused_with_the_offset(self):
        self.python("for i in range(5): zlib.compress(log[:999])")
        good, offset = (self.folder / "a.rec").read_bytes(), [offset for offset, kind, _ in self.records() if kind == 3][3]
        for extra in 0, 5, 500:
            (self.folder / "b.rec").write_bytes(good[:offset + extra])
            result = self.replay(name="b.rec")
            self.assertEqual((result["frames"], result["cut_off"]), ({"same_size": 3}, True))

        def flipped(place):
            return good[:place] + bytes([good[place] ^ 1]) + good[place + 1:]
        for content, cause in ((flipped(offset + 300), f"checksum is wrong, at offset {offset}"), (flipped(offset + 3), f"header is damaged, at offset {offset}"),
                               (flipped(9), "format 258, at offset 8"), (b"", "empty"), (b'{"comptrace": 1, "a": 1}', "not a comptrace recording")):
            (self.folder / "b.rec").write_bytes(content)
            for command in "replay", "advise":
                self.assertIn(cause, self.refused(command, "b.rec"))


@slow
class Advise(RecordingCase):
    def advise(self, *words):
        return json.loads(self.comptrace("advise", "--budget", "3", "--format", "json", *words, "a.rec").stdout)["sites"]

    def test_its_choices_are_what_they_claim(self):
        self.python("list(map(zlib.compress, [log[i << 15:][:1 << 15] for i in range(8)], [9] * 8))")
        # A budget that is never reached, or the machine's load would decide which candidates are tried.
        site, = self.advise("--budget", "3600")
        by_name = {each["name"]: each for each in site["candidates"]}
        now, log = by_name["zlib:9"], log_text(1 << 20, 1)
        self.assertEqual((now["compressed_bytes"], now["time_ns"], now["cpu_ns"]), (total(self.report("a.rec"), "compressed_bytes"), site["time_ns"], site["cpu_ns"]))
        self.assertAlmostEqual(by_name["zlib:1"]["compressed_bytes"] / sum(len(zlib.compress(log[i << 15:][:1 << 15], 1)) for i in range(8)), 1, delta=0.01)
        self.assertEqual([by_name[name]["changes_format"] for name in ("zlib:1", "igzip:1", "lzo:1", "zstd:1", "no compression")], [False, False, True, True, True])
        for each in site["candidates"]:
            beaten = any(other["cpu_ns"] < each["cpu_ns"] and other["compressed_bytes"] <= each["compressed_bytes"] for other in site["candidates"])
            self.assertEqual(each["pareto"], not beaten, each)
        for goal, most_bytes, key in ("fastest_no_larger", 1, "cpu_ns"), ("fastest_within_tolerance", 1.05, "cpu_ns"), ("smallest_no_slower", 1, "compressed_bytes"):
            allowed = [each for each in site["candidates"] if each["compressed_bytes"] <= most_bytes * now["compressed_bytes"] and each["cpu_ns"] <= now["cpu_ns"]]
            choice = site["recommendations"][goal]
            if choice:
                self.assertEqual(choice[key], min(each[key] for each in allowed))
                self.assertRegex(choice["text"], r"^zlib:9 → .+ saves .* of .* and (adds|takes off) .*% bytes\.")
        self.assertTrue(site["recommendations"]["fastest_within_tolerance"])

    def test_small_payloads_get_a_reused_context_and_a_fair_dictionary(self):
        self.record(PROGRAMS / "wasteful", "answer_requests")
        site = next(site for site in self.advise() if "answer_requests" in site["stack"])
        by_name = {each["name"]: each for each in site["candidates"]}
        self.assertEqual(by_name["zstd:3 with a reused context"]["compressed_bytes"], site["compressed_bytes"])
        self.assertTrue(by_name["zstd:3 with a trained dictionary"]["changes_format"])
        # A dictionary that was scored on its own training data would shrink these.
        self.python("import random\nfor i in range(120): zlib.compress(random.Random(i).randbytes(100).hex().encode())")
        by_name = {each["name"]: each for each in self.advise()[0]["candidates"]}
        self.assertLess(by_name["zstd:3 with a trained dictionary"]["ratio"], 2)

    def test_another_level_is_tried_with_the_sites_dictionaries(self):
        self.record(PROGRAMS / "tuned", "many_dictionaries", options=("--buffer", "4M"))
        piece, = self.pieces("--allow", "lz4")
        by_name = {each["name"]: each for each in piece["candidates"]}
        # Each block is a part of its dictionary.
        self.assertGreater(by_name["zstd:4"]["ratio"], 50)
        self.assertLess(by_name["lz4:9"]["ratio"], 5)

    def test_a_sampled_recording_is_scaled_to_the_whole_run(self):
        self.record(PROGRAMS / "service", options=("--max-size", "1M", "--sample"), input="4000\n")
        self.assertEqual(sorted(site["uncompressed_bytes"] for site in self.advise("--budget", "1")), [2000000, 4000000, 12000000])

    def test_text_and_page_and_progress(self):
        os.symlink(PROGRAMS / "service", self.folder / "<i>&\033")
        self.record("./<i>&\033", input="4000\n")
        master, slave = pty.openpty()
        self.addCleanup(os.close, master)
        process = self.start(COMMAND, "advise", "--budget", "0.5", "--top", "1", "a.rec", stderr=slave)
        os.close(slave)
        shown = b""
        with contextlib.suppress(OSError):  # EIO is the end of a terminal's output
            while more := os.read(master, 1 << 16):
                shown += more
        self.assertIn(b"%  site 1 of 1: ", shown)
        self.assertRegex(process.communicate()[0], r"(?s)<i>&\\x1b: .*A setting:.*Another library for the same format:.*A new format, .*\(now\)")
        page = self.comptrace("advise", "--budget", "0.5", "--format", "html", "a.rec").stdout
        data = json.loads(re.search(r'<script type="application/json" id="advice">(.*)</script>', page)[1])
        self.assertEqual([site["description"].split(": ")[0] for site in data["sites"]], [r"<i>&\x1b"] * 2)
        self.assertRegex(page, r"(?s)<noscript><pre>#1 \S+ compress\n +&lt;i&gt;&amp;\\x1b: .*\(now\).*</pre></noscript>")
        self.assertNotRegex(page, "<i>|\033")
        self.record("true")
        self.assertIn("no advice", self.comptrace("advise", "a.rec").stdout)

    def pieces(self, *words):
        """With a budget that is never reached, so the machine's load does not decide what is tried."""
        return json.loads(self.comptrace("advise", "--budget", "3600", "--format", "json", *words, "a.rec").stdout)["advice"]

    def test_it_asks_more_of_the_user_only_for_a_greater_saving(self):
        self.python("import gzip\nfor i in range(4): gzip.compress(log[i << 15:][:1 << 15], 9, mtime=0)")
        piece, = self.pieces("--allow", "lz4", "--tolerance", "20")
        by_name, log = {each["name"]: each for each in piece["candidates"]}, log_text(1 << 20, 1)
        self.assertEqual([by_name[name]["change"] for name in ("zlib:9", "zlib:5", "igzip:1", "libdeflate:1", "lz4:1")],
                         [None, "setting", "library", "library", "format"])
        to_beat = by_name["zlib:9"]
        for change in "setting", "library", "format":
            fit = [each["cost_ns"] for each in piece["candidates"] if each["change"] == change and each["cost_ns"] < 0.95 * to_beat["cost_ns"] and
                   each["compressed_bytes"] <= 1.2 * piece["compressed_bytes"]]
            choice = piece["recommendations"][change]
            self.assertEqual(choice and choice["cost_ns"], min(fit, default=None))
            to_beat = choice or to_beat
        level = int(piece["recommendations"]["setting"]["name"].removeprefix("zlib:"))
        self.assertEqual(piece["recommendations"]["setting"]["compressed_bytes"],
                         sum(len(zlib.compress(log[i << 15:][:1 << 15], level, wbits=31)) for i in range(4)))

    def test_only_allowed_formats_are_tried(self):
        self.python("c = zlib.compressobj(2); c.compress(log[:3000]); c.compress(log[3000:6000]); c.flush()")
        for formats, others in ("same", set()), ("gzip,snappy", {"snappy"}), ("lz4,uncompressed", {"lz4", "no compression"}):
            codecs = {re.sub(":.*", "", each["name"]) for each in self.pieces("--allow", formats)[0]["candidates"]}
            # libdeflate cannot take a frame in parts.
            self.assertEqual(codecs - {"zlib-ng", "miniz"}, {"zlib", "igzip", *others})
        self.assertRegex(self.comptrace("advise", "--allow", "same", "a.rec").stdout, r"must learn:\s+none is allowed")
        for formats in "zip", "gzip,", "", "igzip":
            self.assertIn("gzip, deflate, zstd", self.refused("advise", "--allow", formats, "a.rec"))
        self.assertIn("--reads", self.refused("advise", "--reads", "-1", "a.rec"))

    def test_another_library_keeps_the_framing(self):
        sizes = []
        for bits in -15, 15, 31:
            self.python(f"zlib.compress(log[:5000], 1, wbits={bits})")
            sizes.append([self.replay("--with", other)["results"][0]["compressed_bytes"] for other in ("igzip:1", "libdeflate:1")])
        self.assertEqual([[size - raw for size, raw in zip(row, sizes[0])] for row in sizes], [[0, 0], [6, 6], [18, 18]])

    def test_reads_count_for_the_site_that_wrote_the_data(self):
        self.python("""
cached = [zlib.compress(log[i * 9000:][:9000], 2) for i in range(4)]
archived = [zlib.compress(log[i * 9000:][:9000], 3) for i in range(4, 8)]
for each in cached * 5:
    d = zlib.decompressobj(); d.decompress(each[:200]); d.decompress(each[200:])""")
        pieces = self.pieces("--allow", "same")
        cache, archive, reader = (next(each for each in pieces if each["algorithm"] == name) for name in ("zlib:2", "zlib:3", "zlib"))
        self.assertEqual([cache["reads"], archive["reads"], reader["direction"], pieces[reader["writer"]]], [5, 0, "decompress", cache])
        now, = (each for each in cache["candidates"] if each["current"])
        self.assertAlmostEqual(now["cost_ns"], cache["cpu_ns"] + reader["cpu_ns"], delta=2)
        self.assertEqual([each["cost_ns"] for each in archive["candidates"]], [each["cpu_ns"] for each in archive["candidates"]])
        # How the data is written is left to the writer's advice.
        self.assertEqual({each["compressed_bytes"] for each in reader["candidates"]}, {reader["compressed_bytes"]})
        self.assertIn("igzip", [each["name"] for each in reader["candidates"]])
        archive, = (each for each in self.pieces("--allow", "same", "--reads", "1000") if each["algorithm"] == "zlib:3")
        for each in archive["candidates"]:
            self.assertAlmostEqual(each["cost_ns"] / (each["cpu_ns"] + 1000e9 * 36000 / each["decompress_bytes_per_second"]), 1, delta=0.001)

    def test_a_reader_of_others_data_gets_libraries_and_formats(self):
        log = log_text(1 << 20, 1)
        (self.folder / "packed").write_bytes(zlib.compress(log[:60000], 1))
        self.python("for i in range(3): zlib.decompress(open('packed', 'rb').read(), bufsize=99999)")
        piece, = self.pieces("--allow", "lz4")
        by_name = {each["name"]: each for each in piece["candidates"]}
        self.assertEqual((piece["direction"], piece["reads"], piece["writer"], by_name["zlib"]["cpu_ns"]), ("decompress", 3, None, piece["cpu_ns"]))
        for name in "igzip", "libdeflate":
            self.assertEqual((by_name[name]["change"], by_name[name]["compressed_bytes"]), ("library", piece["compressed_bytes"]))
        # This holds only if the writer's level was guessed.
        self.assertAlmostEqual(by_name["zlib:9"]["compressed_bytes"] / (3 * len(zlib.compress(log[:60000], 9))), 1, delta=0.001)
        self.assertEqual(by_name["lz4:-7"]["change"], "format")
        self.assertGreater(by_name["zlib:9"]["cost_ns"], by_name["zlib:9"]["cpu_ns"])

    def test_sites_with_one_setting_and_like_data_get_one_piece_of_advice(self):
        self.python("""
def first(): zlib.compress(log[:20000], 1)
def second(): zlib.compress(log[20000:50000], 1)
def other_level(): zlib.compress(log[:20000], 2)
def other_bytes(): zlib.compress(bytes(255 - byte for byte in log[:20000]), 1)
def other_ratio(): zlib.compress(log[:5000] * 4, 1)
def other_size(): [zlib.compress(log[:5000], 1) for i in range(4)]
first(); second(); other_level(); other_bytes(); other_ratio(); other_size()""", env={"COMPTRACE_LANGUAGES": "python"})
        pieces = self.pieces("--allow", "same")
        self.assertEqual(sorted([site["title"]["function"] for site in piece["sites"]].count("first") for piece in pieces), [0, 0, 0, 0, 1])
        joined, = (piece for piece in pieces if len(piece["sites"]) > 1)
        self.assertCountEqual([site["title"]["function"] for site in joined["sites"]], ["first", "second"])
        self.assertEqual(joined["uncompressed_bytes"], 50000)

    def test_a_choice_that_fails_a_round_trip_is_left_out(self):
        self.python("zlib.compress(log[:20000], 9)")
        # The first two round trips are the screening. Later ones fail, and only a winner has those, so inflate is slowed.
        (self.folder / "faulty.c").write_text("""#include <dlfcn.h>
            int inflate(void *stream, int flush) {
                for (volatile int i = 0; i < 2000000; i++) {}
                return ((__typeof__(inflate) *)dlsym(RTLD_NEXT, "inflate"))(stream, flush);
            }
            int snappy_uncompress(const char *in, unsigned long size, char *out, unsigned long *room) {
                static int calls;
                int result = ((__typeof__(snappy_uncompress) *)dlsym(RTLD_NEXT, "snappy_uncompress"))(in, size, out, room);
                return *out ^= ++calls >= FIRST_FAULT, result;
            }""")
        for first_fault, is_kept in (3, False), (5, False), (999, True):
            self.call("cc", "-D_GNU_SOURCE", f"-DFIRST_FAULT={first_fault}", "-shared", "-fPIC", "-o", "faulty.so", "faulty.c")
            result = self.comptrace("advise", "--allow", "snappy", "--tolerance", "500", "--reads", "50", "--format", "json", "a.rec",
                                    env={"LD_PRELOAD": "./faulty.so", "ASAN_OPTIONS": "verify_asan_link_order=0"})
            self.assertEqual('"snappy"' in result.stdout, is_kept, first_fault)
