"""`comptrace scan` on C programs, and what `run` says that it could not see."""

import os
import re
import resource
import shutil
import signal
import time
from pathlib import Path

from scanning import Scanning, cpu_ns
from support import BUILD, CC, COMMAND, NOBODY, PROGRAMS, ROOT, Case, functions, log_text, needs_root

MIXED = PROGRAMS / "mixed"
WITHOUT_PERF = BUILD / "tests/scan/without-perf"
TEXT = log_text(500_000, 1)
AT_EASE = "8000"  # microseconds of rest in each round
BRIEF_THREADS = """
import threading, time, zlib
def pack(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        zlib.compress(bytes(4096))
pack(0.02)
for _ in range(1000):
    thread = threading.Thread(target=pack, args=(0.0003,))
    thread.start()
    thread.join()
"""


def words(text):
    return " ".join(text.split())


class Watching(Scanning):
    def begin(self, service, *prefix, command=COMMAND, **arguments):
        """Returns once the scan has opened its events, and has gone to sleep."""
        scan = self.start(*prefix, command, "scan", "--pid", str(service.pid), **arguments)
        while scan.poll() is None and not ("perf_event" in Path(f"/proc/{scan.pid}/maps").read_text()
                                           and "poll" in Path(f"/proc/{scan.pid}/wchan").read_text()):
            time.sleep(0.005)
        return scan

    def finish(self, scan, stop=True):
        if stop:
            scan.send_signal(signal.SIGINT)
        self.summary = words(scan.communicate(timeout=100)[1])
        self.assertEqual(scan.returncode, 0, self.summary)
        return self.load()

    def let_compress(self, service, seconds, first_line=""):
        start = now = self.ask(service, first_line)[0]
        while now - start < seconds * 1e9:
            now = self.ask(service)[0]
        return now - start


class Following(Watching):
    def test_a_running_process(self):
        service = self.serve(MIXED, "0")
        scan = self.begin(service)
        spent = self.let_compress(service, 0.15)
        profile = self.finish(scan)
        self.assertRegex(self.summary, rf"^comptrace: mixed on \S+, .* mixed {service.pid} zlib compress .* Next step: comptrace attach {service.pid} ")
        self.assertEqual((profile["totals"], profile["findings"]), ([], []))
        self.assertGreater(cpu_ns(profile, "pack", direction="compress"), spent / 2)
        self.assertLess(cpu_ns(profile), 0.85 * profile["meta"]["cpu_ns"])
        for site in profile["sites"]:
            self.assertEqual([site[field] for field in ("scanned", "calls", "uncompressed_bytes", "compressed_bytes", "time_ns", "level")],
                             [True, None, None, None, None, None])
            self.assertEqual(site["labels"], {"pid": str(service.pid), "thread": "mixed"})
            self.assertGreater(site["stderr"]["cpu_ns"], 0)
            stack = functions(profile, site)
            self.assertEqual((stack[0], stack[-1]), ("pack" if site["direction"] == "compress" else "unpack", "_start"))

    def test_new_threads_and_children_until_all_have_ended(self):
        for line in "thread", "fork":
            with self.subTest(line):
                service = self.serve(MIXED, "0")
                scan = self.begin(service)
                spent = self.let_compress(service, 0.1, line)
                service.communicate()
                profile = self.finish(scan, stop=False)
                self.assertGreater(cpu_ns(profile, "pack"), spent / 2)
                self.assertIn("Next step: comptrace run -- ", self.summary)

    def test_threads_too_brief_for_a_sample_make_the_share_a_lower_bound(self):
        text = self.comptrace("scan", "--", "/usr/bin/python3", "-c", BRIEF_THREADS).stderr
        self.assertRegex(words(text), r"by scanning: at least .* Not seen: no sample stands for .* Of the rest, codecs took \d")
        self.assertEqual({site["labels"]["thread"] for site in self.load()["sites"]}, {"python3"})

    def test_an_exec_and_a_child_that_was_there_before(self):
        for script in f"echo; read go; exec {MIXED}", f"{MIXED}; true":
            with self.subTest(script):
                service = self.serve("sh", "-c", script)
                scan = self.begin(service)
                spent = self.let_compress(service, 0.1)
                self.assertGreater(cpu_ns(self.finish(scan), "pack", program="mixed"), spent / 2)

    @needs_root
    def test_a_file_that_is_only_in_another_mount_namespace(self):
        (self.folder / "inside").mkdir()
        service = self.start("unshare", "--mount", "sh", "-c", f"mount -t tmpfs none inside && cp {MIXED} inside && exec inside/mixed")
        if not service.stdout.readline():
            self.skipTest(service.stderr.read())
        # Without these, the kernel's own link to the file is closed to us.
        scan = self.begin(service, "setpriv", "--bounding-set=-sys_admin,-checkpoint_restore")
        spent = self.let_compress(service, 0.1)
        service.communicate()
        self.assertGreater(cpu_ns(self.finish(scan, stop=False), "pack"), spent / 2)

    def test_a_file_that_is_deleted_or_overwritten(self):
        program = shutil.copy(MIXED, self.folder)
        service = self.serve(program)
        os.unlink(program)
        scan = self.begin(service)
        spent = self.let_compress(service, 0.05)
        self.assertGreater(cpu_ns(self.finish(scan), "pack"), spent / 2)
        shutil.copy(MIXED, self.folder)
        profile = self.scan("--", "sh", "-c", "sleep 0.3 | ./mixed 8000; : >mixed")
        self.assertGreater(cpu_ns(profile, codec="zlib"), 0)

    def test_lost_samples_are_counted_and_made_up_for(self):
        service = self.serve(MIXED, "0")
        scan = self.begin(service)
        os.sched_setaffinity(service.pid, {min(os.sched_getaffinity(0))})
        scan.send_signal(signal.SIGSTOP)
        spent = self.let_compress(service, 0.25)
        scan.send_signal(signal.SIGCONT)
        spent += self.let_compress(service, 0.03)
        profile = self.finish(scan)
        self.assertGreater(profile["dropped"]["lost_samples"], 100)
        self.assertIn(f"{profile['dropped']['lost_samples']} samples were lost", self.summary)
        self.assertGreater(cpu_ns(profile, "pack"), 0.6 * spent)


class Commands(Scanning):
    def test_stripped_compressors_in_both_directions(self):
        (self.folder / "in").write_bytes(TEXT)
        profile = self.scan("--", "sh", "-c", "gzip -k9 in; zstd -q12 in; xz -k1 in; for i in $(seq 16); do cat in.gz; done | gzip -d >out")
        for program, codec, direction in ("gzip", "zlib", "compress"), ("gzip", "zlib", "decompress"), ("zstd", "zstd", "compress"), ("xz", "xz", "compress"):
            self.assertGreater(cpu_ns(profile, program=program, codec=codec, direction=direction), 0, self.summary)
        self.assertGreater(cpu_ns(profile), profile["meta"]["cpu_ns"] / 2)

    def test_a_process_whose_threads_end_slowly_is_not_left_to_attach_to(self):
        profile = self.scan("--", "sh", "-c", f"sleep 0.3 | {MIXED} 4000 500")
        self.assertEqual({site["labels"].get("pid") for site in profile["sites"]}, {None})
        self.assertNotIn("comptrace attach", self.summary)

    def test_the_command_keeps_its_stdio_and_status(self):
        result = self.comptrace("scan", "-o", "p.json", "--", "sh", "-c", "cat; ls /proc/$$/fd; exit 7", input="hello\n", status=7)
        self.assertEqual(result.stdout.split(), ["hello", "0", "1", "2"])
        self.assertIn("No compression was seen", result.stderr)
        self.assertEqual(self.load("p.json")["sites"], [])
        self.comptrace("scan", "--", "./missing", status=127)
        self.assertEqual(self.files(), ["p.json"])

    def test_a_command_outlives_the_duration(self):
        scan = self.start(COMMAND, "scan", "--duration", "0.05", "--", "sh", "-c", "read line; echo $line")
        self.assertEqual(scan.wait(timeout=100), 0)
        output, errors = scan.communicate("still here\n")
        self.assertEqual(output, "still here\n")
        self.assertRegex(errors, r"sh goes on, as process \d+")


class Limits(Watching):
    def as_nobody(self, **limits):
        def lower():
            for name, value in limits.items():
                resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))
        self.folder.chmod(0o777)
        for program in COMMAND, MIXED:
            if not (self.folder / program.name).exists():
                shutil.copy(program, self.folder)
        return {"user": NOBODY, "group": NOBODY, "extra_groups": [], "preexec_fn": lower}

    def skip_unless_users_may_scan(self):
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
            self.skipTest("this kernel lets only root scan")

    def test_too_few_descriptors_leave_out_the_idlest_threads(self):
        service = self.serve(MIXED, "0", "200")
        self.let_compress(service, 0.03)
        limit = 100 + 8 * os.cpu_count()
        scan = self.begin(service, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
        spent = self.let_compress(service, 0.05)
        self.assertGreater(cpu_ns(self.finish(scan), "pack"), spent / 2)
        self.assertRegex(self.summary, r"Not seen: 1\d\d of 201 threads.* `ulimit -n`")

    @needs_root
    def test_a_plain_user_with_little_locked_memory(self):
        self.skip_unless_users_may_scan()
        service = self.serve("./mixed", "0", **self.as_nobody())
        scan = self.begin(service, command="./comptrace", **self.as_nobody(MEMLOCK=0))
        spent = self.let_compress(service, 0.05)
        self.assertGreater(cpu_ns(self.finish(scan), "pack"), spent / 2)
        self.assertRegex(self.summary, r"locked memory left room for [\d.]+ KiB of each stack.*`ulimit -l`")

    @needs_root
    def test_another_users_process_is_refused(self):
        self.skip_unless_users_may_scan()
        service = self.serve(MIXED, AT_EASE)
        errors = self.call("./comptrace", "scan", "--pid", str(service.pid), status=2, **self.as_nobody()).stderr
        self.assertRegex(errors, r"\Acomptrace: cannot scan process \d+: it belongs to another user.*CAP_PERFMON.*\n\Z")


class Refusals(Case):
    def test_bad_usage(self):
        self.assertIn("give one of", self.refused("scan"))
        self.assertIn("give one of", self.refused("scan", "--pid", "2147483647", "--", "true"))
        self.assertIn("--pid", self.refused("scan", "--pid", "0"))
        self.assertIn("--duration", self.refused("scan", "--duration", "soon", "--", "true"))
        self.assertIn("no such process", self.refused("scan", "--pid", "2147483647"))
        self.assertIn("cannot write", self.refused("scan", "-o", "missing/p.json", "--", "touch", "ran"))
        self.assertEqual(self.files(), [])

    def test_a_thread_is_not_a_process(self):
        service = self.start(MIXED, AT_EASE, "1")
        service.stdout.readline()
        thread, = set(os.listdir(f"/proc/{service.pid}/task")) - {str(service.pid)}
        self.assertIn(f"a thread of process {service.pid}", self.refused("scan", "--pid", thread))

    def test_a_filter_that_refuses_or_kills(self):
        for action in "refuse", "kill":
            errors = self.call(WITHOUT_PERF, action, COMMAND, "scan", "--", "touch", "ran", status=2).stderr
            self.assertRegex(errors, r"\Acomptrace: cannot scan: (a seccomp filter .*CAP_PERFMON|kernel.perf_event_paranoid is).*\n\Z")
            self.assertEqual(self.files(), [])


PIPELINE = "sh", "-c", "gzip -9 <in >a; zstd -15 <in >b; echo hi | xz -0 >c"
UNREACHED = "sh", "-c", f"sleep 0.3 | env -u LD_PRELOAD {MIXED} 0; sleep 0.3 | ./static 0"


class NoFalseAllClear(Scanning):
    def notes(self, *command, prefix=()):
        (self.folder / "in").write_bytes(TEXT)
        self.summary = words(self.call(*prefix, COMMAND, "run", "--", *command).stderr)
        return [note for note in self.load()["meta"]["notes"] if note.startswith("Not seen: ")]

    def test_stripped_programs_are_named_with_their_cpu_time(self):
        notes = self.notes(*PIPELINE)
        self.assertEqual([re.match(r"Not seen: (.*), with about [\d.]+ m?s of CPU time", note)[1] for note in notes], ["zlib in gzip", "zstd in zstd"])
        self.assertRegex(self.summary, "without what was not seen .* No findings in the calls that were seen.* Not seen: zstd in zstd")
        self.assertIn("in gzip", self.notes("gzip", "--version")[0])

    def test_processes_that_the_library_does_not_reach(self):
        self.call(*CC, "-O2", "-static", "-o", "static", ROOT / "tests/programs/mixed.c", "-lz", "-pthread")
        for prefix, cost in ((), "with about"), ((WITHOUT_PERF, "refuse"), "if it was used"):
            notes = "\n".join(self.notes(*UNREACHED, prefix=prefix))
            self.assertRegex(notes, rf"\ANot seen: zlib in mixed, {cost}.* without the library.*\nNot seen: zlib in static, {cost}.* is static.*\Z")

    def test_calls_that_are_seen_hide_no_other_copy_or_process(self):
        (self.folder / "plugin.c").write_text("""#include <unistd.h>
            #include <zlib.h>
            int pack(void) { static unsigned in[1 << 17], out[1 << 18]; uLongf size = sizeof out;
                for (unsigned i = 0; i < 1 << 17; i++) in[i] = i * i % 977 * i % 89;
                return usleep(200000) || compress((Bytef *)out, &size, (Bytef *)in, sizeof in); }""")
        (self.folder / "main.c").write_text("""#include <zlib.h>
            int pack(void);
            int main(int count, char **words) { Bytef out[99]; uLongf size = sizeof out;
                return compress(out, &size, (Bytef *)"hi", 2) || (count > 1 && pack()); }""")
        self.call(*CC, "-s", "-shared", "-fPIC", "-Wl,--exclude-libs,ALL", "-o", "plugin.so", "plugin.c", "-l:libz.a")
        self.call(*CC, "-o", "two", "main.c", "./plugin.so", "-lz")
        self.call(*CC, "-o", "one", "main.c", "plugin.c", "-lz")
        for prefix in (), (WITHOUT_PERF, "refuse"):
            notes = "\n".join(sorted(self.notes("sh", "-c", "./two pack & ./one; env -u LD_PRELOAD ./one pack; wait", prefix=prefix)))
            self.assertEqual(self.load()["totals"][0]["calls"], 2)
            self.assertRegex(notes, r"\ANot seen: zlib in one, .* without the library.*\nNot seen: zlib in two's plugin.so, .* stripped.*\Z")
        self.assertIn("Some compression was not seen", self.comptrace("diff", "comptrace.json", "comptrace.json").stdout)

    def test_without_perf_they_are_still_named(self):
        notes = self.notes(*PIPELINE, prefix=(WITHOUT_PERF, "kill"))
        self.assertEqual([note.split(".")[0] for note in notes], ["Not seen: zlib in gzip", "Not seen: zstd in zstd"])
        self.assertIn("is unknown, because a seccomp filter", self.summary)

    def test_what_is_seen_raises_no_alarm(self):
        for prefix in (), (WITHOUT_PERF, "refuse"):
            self.assertEqual(self.notes("sh", "-c", f"sleep 0.2 | {MIXED} 4000; xz -0 <in >c", prefix=prefix), [])
