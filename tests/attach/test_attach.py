"""`comptrace attach`: what it counts, that the host does not notice, and what it refuses."""

import os
import re
import shutil
import signal
import sys
import time
import unittest
from collections import Counter
from pathlib import Path

from attaching import BRIEFLY, BUSY, INPUT_SIZE, PROGRAMS, AttachCase, children, holds_lease, mappings, needs_ptrace, virtual_size
from support import COMMAND, LIBRARY, NOBODY, PATCH_LIBRARY, ROOT, functions, needs_root, total


def calls(profile):
    return total(profile, "calls")


def notes(profile):
    return " ".join(profile["meta"]["notes"])


def copies_of_library(pid):
    return sum("libcomptrace" in line and " r-xp " in line for line in mappings(pid))


@needs_ptrace
class Counting(AttachCase):
    def test_only_the_calls_meanwhile_are_counted_and_each_attach_starts_afresh(self):
        host = self.host(BUSY)
        sizes = []
        for count in 7, 11, 2, 5:
            self.ask(host, 100)
            with self.attached(host.pid) as profile:
                self.ask(host, count)
            self.assertFalse(holds_lease(host.pid))
            self.assertEqual((calls(profile), total(profile, "uncompressed_bytes", "decompress")), (count, count * INPUT_SIZE))
            self.assert_sites_equal_totals(profile)
            self.assertEqual({functions(profile, site)[0] for site in profile["sites"]}, {"zstd_round_trip"})
            self.assertEqual(profile["meta"]["notes"], [])
            self.assertTrue(all(site["cpu_ns"] for site in profile["sites"]))
            sizes.append(virtual_size(host.pid))
        self.assertTrue(self.summary.startswith("comptrace: busy on "), self.summary)
        self.assertEqual(sizes[1:], sizes[1:2] * 3)
        self.assertEqual(copies_of_library(host.pid), 1)
        self.assert_unharmed(host)

    def test_an_idle_process_is_not_said_to_be_out_of_reach(self):
        host = self.host(BUSY)
        text = " ".join(self.comptrace(*BRIEFLY, str(host.pid)).stderr.split())
        self.assertRegex(text, rf"It has loaded .*zstd.*, but made no call meanwhile.* comptrace scan --duration 10 --pid {host.pid} ")
        self.assertNotIn("LD_PRELOAD", text)

    def test_calls_and_streams_that_were_under_way(self):
        host = self.host(PROGRAMS / "midway")
        # The library follows streams while it is off, so the second attach knows their levels.
        for stream_level, file_level in (None, None), (2, 1):
            self.ask(host, "begin")
            with self.attached(host.pid) as profile:
                self.ask(host, "end")
            sizes = Counter()
            for site in profile["sites"]:
                caller = next((name for name in functions(profile, site) if name in ("use_zlib", "use_zstd", "feed", "gzwrite")), None)
                sizes[site["codec"], caller, site["level"]] += site["uncompressed_bytes"]
            self.assertEqual(+sizes, {("zlib", "use_zlib", 3): 1000, ("zstd", "use_zstd", None): 1000, ("zlib", "feed", stream_level): 1000,
                                      ("zlib", "gzwrite", file_level): 1 << 20, ("zstd", "feed", 3): 1 << 20})
            self.assert_sites_equal_totals(profile)
        self.assert_unharmed(host)

    def test_codecs_that_are_built_in(self):
        for name in "busy.built-in", "busy.stripped":
            with self.subTest(name):
                host = self.host(PROGRAMS / name)
                with self.attached(host.pid) as profile:
                    self.ask(host, 5)
                self.assertEqual((calls(profile), {site["level"] for site in profile["sites"]}), (5, {1, None}))
                self.assert_unharmed(host)

    def test_a_plugin_that_is_loaded_meanwhile(self):
        host = self.host(BUSY)
        for _ in range(2):
            self.ask(host, "plugin")
            with self.attached(host.pid) as profile:
                self.ask(host, "plugin")
            self.assertEqual([(row["codec"], row["calls"]) for row in profile["totals"]], [("lz4", 1)])
        self.assert_unharmed(host)

    def test_options_and_a_live_file(self):
        host = self.host(BUSY)
        with self.attached(host.pid, "--live", "live", "--mode", "count", "--tag", "a=b", "--memory", "1M") as profile:
            self.ask(host, 4)
            self.assertEqual(calls(self.report("live")), 4)
        self.ask(host, 9)
        self.assertEqual((calls(profile), profile["sites"], profile["meta"]["tags"], calls(self.report("live"))), (4, [], {"a": "b"}, 4))
        with self.attached(host.pid, "--threads", "1") as profile:
            self.ask(host, 1)
        self.assertEqual(profile["sites"][0]["labels"], {"thread": "busy"})
        self.assert_unharmed(host)

    def test_it_ends_with_the_host(self):
        host = self.host(BUSY)
        command = self.start_attach(host.pid, on=[host.pid])
        self.ask(host, 6)
        self.assert_unharmed(host)
        command.communicate(timeout=60)
        self.assertEqual((command.returncode, calls(self.load())), (0, 6))

    def test_pythons_lines(self):
        (self.folder / "app.py").write_text('import sys, zlib\ndef pack():\n    zlib.compress(b"x" * 9999)\nprint("ready", flush=True)\n'
                                            'for line in sys.stdin:\n    pack()\n    print(flush=True)\n')
        host = self.host(sys.executable, "app.py")
        with self.attached(host.pid) as profile:
            self.ask(host, "")
        frames = [profile["frames"][frame] for frame in profile["sites"][0]["stack"]]
        self.assertEqual([(frame["function"], frame["line"]) for frame in frames if frame.get("language") == "python"],
                         [("pack", 3), ("<module>", 6)])

    def test_a_process_that_was_started_with_comptrace_is_only_read(self):
        for env in {"LD_PRELOAD": str(LIBRARY), "COMPTRACE_OUTPUT": "/dev/null"}, {"LD_PRELOAD": str(PATCH_LIBRARY), "COMPTRACE_LIVE": "live"}:
            with self.subTest(env):
                host = self.host(BUSY, env=env)
                self.ask(host, 100)
                before = mappings(host.pid)
                command = self.start(COMMAND, "attach", str(host.pid))
                self.await_true(lambda: "poll" in Path(f"/proc/{command.pid}/wchan").read_text(), command)
                self.ask(host, 8)
                profile = self.finish_attach(command)
                self.assertEqual((calls(profile), mappings(host.pid)), (8, before))
                self.assertIn("was started with comptrace", notes(profile))
                self.assert_unharmed(host)

    def test_a_servers_workers_and_those_that_it_forks_later(self):
        host = self.host(PROGRAMS / "server", "3")
        with self.attached(host.pid, workers=children(host.pid)) as profile:
            self.ask(host, 10)
            self.ask(host, "fork")
            self.ask(host, 1)
        self.assertEqual((calls(profile), len(profile["sites"])), (34, 2))
        self.assertFalse(any(map(holds_lease, children(host.pid))))
        with self.attached(children(host.pid)[0], children(host.pid)[3], workers=children(host.pid)[3:]) as profile:
            self.ask(host, 10)
        self.assertEqual(calls(profile), 20)
        with self.attached(host.pid, "--children", "none") as profile:
            self.ask(host, 10)
        self.assertEqual(calls(profile), 0)
        self.assert_unharmed(host)

    def test_other_programs_below_it_are_named_or_attached(self):
        host = self.host("sh", "-c", f"{BUSY}; exit")
        self.assertRegex(notes(self.attach_briefly(host.pid)), r"Not seen: sh \(\d+\) had started other programs, in 1 process\.")
        with self.attached(host.pid, "--children", "all", workers=children(host.pid)) as profile:
            self.ask(host, 3)
        self.assertEqual(calls(profile), 3)
        self.assert_unharmed(host)


@needs_ptrace
class Unharmed(AttachCase):
    def test_a_host_with_one_thread_that_is_busy_or_waits(self):
        for activity in "malloc", "dlopen", "fork", "epoll", "compute", "entries-under-signals":
            with self.subTest(activity):
                host = self.host(BUSY, "alone", activity)
                self.attach_briefly(host.pid)
                self.assert_unharmed(host)

    def test_the_borrowed_thread_may_be_inside_the_bytes_that_change(self):
        for _ in range(10):
            host = self.host(BUSY, "alone", "entries")
            self.attach_briefly(host.pid)
            self.assert_unharmed(host)

    def test_hosts_with_busy_threads(self):
        for activities in ("malloc", "dlopen", "epoll", "entries", "signals"), ("fork-and-load", "threads", "setuid", "codecs"):
            with self.subTest(activities):
                host = self.host(BUSY, *activities)
                for _ in range(2):
                    self.attach_briefly(host.pid)
                self.assert_unharmed(host)

    def test_a_wait_ends_only_for_the_hosts_own_signal(self):
        for way in "epoll", "masked":
            with self.subTest(way):
                host = self.host(PROGRAMS / "waiter", way)
                self.attach_briefly(host.pid)
                self.assertIsNone(host.poll())
                host.send_signal(signal.SIGUSR1)
                self.assertEqual(host.wait(60), 0)

    def test_a_sleep_does_not_begin_again(self):
        host = self.host(PROGRAMS / "waiter", "sleep")
        time.sleep(1)
        self.attach_briefly(host.pid)
        self.attach_briefly(host.pid)
        host.send_signal(signal.SIGUSR1)
        self.assertLess(float(host.communicate()[0]), 0.9)

    def test_no_thread_is_borrowed_inside_a_handler_or_a_function_of_libc(self):
        for way in "handler", "callback":
            with self.subTest(way):
                host = self.host(PROGRAMS / "waiter", way)
                command = self.start(COMMAND, "attach", str(host.pid))
                switches = lambda: int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", Path(f"/proc/{host.pid}/status").read_text())[1])
                self.await_true(lambda: switches() > 60, command)
                self.assertEqual(copies_of_library(host.pid), 0)
                host.communicate("\n")
                self.assertEqual((host.returncode, command.wait(60)), (0, 2))


@needs_ptrace
class Killed(AttachCase):
    def test_the_library_switches_itself_off(self):
        host = self.host(BUSY)
        command = self.start_attach("--live", "live", host.pid, on=[host.pid])
        self.ask(host, 5)
        command.kill()
        command.communicate()
        self.ask(host, 50)
        self.assertEqual(calls(self.report("live")), 5)
        self.assert_unharmed(host)

    def test_at_some_of_the_steps(self):
        """`make soak-attach` tries them all. Most steps in the middle write a patch."""
        words = "epoll", "sleep"
        steps = self.attach_killed_at(0, self.host(BUSY, *words).pid)
        for step in *range(2, 60, 5), steps // 2, *range(steps - 20, steps, 4):
            with self.subTest(step):
                self.survive_kill(step, *words)

    def test_patching_that_was_cut_short_is_completed(self):
        steps = self.attach_killed_at(0, self.host(BUSY).pid)
        host = self.host(BUSY)
        self.assertIsNone(self.attach_killed_at(steps * 2 // 3, host.pid))
        self.ask(host, 1)
        with self.attached(host.pid) as profile:
            self.ask(host, 3)
        self.assertEqual((calls(profile), total(profile, "calls", "decompress"), profile["meta"]["notes"]), (3, 3, []))
        self.assertFalse(any(site.get("whole_frames") for site in profile["sites"]))
        self.assert_unharmed(host)


@needs_ptrace
@needs_root
class Apart(AttachCase):
    def test_workers_of_another_user_who_cannot_read_the_library(self):
        private = self.folder / "private"
        private.mkdir(0o700)
        for file in COMMAND, PATCH_LIBRARY:
            shutil.copy(file, private)
        host = self.host(PROGRAMS / "server", "2", str(NOBODY))
        for options in (), ("--live", "live"):
            command = self.start(private / "comptrace", "attach", *options, str(host.pid))
            self.await_attached([host.pid, *children(host.pid)], command)
            self.ask(host, 4)
            self.assertEqual(calls(self.finish_attach(command)), 8)
        self.assertTrue(any("memfd:libcomptrace" in line for line in mappings(children(host.pid)[0])))
        self.assert_unharmed(host)

    def contained(self, *steps):
        """The host, in namespaces of its own, in a root that has only it and its libraries."""
        namespaces = "unshare", "--mount", "--pid", "--net", "--fork", "--kill-child"
        if self.start(*namespaces, "true").wait() != 0:
            self.skipTest("the kernel refuses namespaces")
        libraries = re.findall(r"(/\S+) \(", self.call("ldd", BUSY).stdout)
        (self.folder / "root").mkdir(exist_ok=True)
        script = " && ".join(("mount -t tmpfs none root", f"cp -L --parents {' '.join(libraries)} root", f"cp {BUSY} root/app",
                              "mkdir root/proc root/tmp", *steps, f"exec chroot --userspec={NOBODY}:{NOBODY} root /app epoll"))
        host = self.host(*namespaces, "sh", "-c", script)
        return host, children(host.pid)[0]

    def test_a_container(self):
        for steps in ("mount -t proc none root/proc", "mount -o remount,ro root"), ():
            with self.subTest(steps):
                host, pid = self.contained(*steps)
                with self.attached(pid) as profile:
                    self.ask(host, 3)
                self.assertEqual((calls(profile), functions(profile, profile["sites"][0])[0]), (3, "zstd_round_trip"))
                self.assertEqual(os.listdir(f"/proc/{pid}/root/tmp"), [])
                self.assert_unharmed(host)

    def test_a_live_file_must_be_inside_the_container(self):
        host, pid = self.contained()
        self.assertIn(f"Name a file under /proc/{pid}/root", self.refused("attach", "--live", "live", str(pid)))
        self.assertEqual((copies_of_library(pid), self.files()), (0, ["root"]))
        with self.attached(pid, "--live", f"/proc/{pid}/root/tmp/live", "--memory", "1M") as profile:
            self.ask(host, 3)
        self.assertEqual(calls(profile), 3)
        self.assert_unharmed(host)

    def test_a_root_that_the_library_cannot_get_into(self):
        host, pid = self.contained("mount -o remount,ro root")
        self.assertIn("cannot reach the library", self.refused("attach", str(pid)))
        self.assert_unharmed(host)

    def test_without_the_right(self):
        shutil.copy(COMMAND, self.folder)
        shutil.copy(PATCH_LIBRARY, self.folder)
        host = self.host(BUSY)
        result = self.call("./comptrace", "attach", "-o", "/dev/null", str(host.pid), user=NOBODY, status=2)
        self.assertRegex(result.stderr, "no permission: it belongs to user 0. Run comptrace as root")
        self.assert_unharmed(host)


def listed_system_calls():
    paragraph = re.search(r"(?s)The calls are (.*?)\n\n", (ROOT / "doc/attach.md").read_text())[1]
    return re.findall(r"`(\w+)`", paragraph)


def can_read_filters():
    return os.geteuid() == 0 and "Seccomp:\t0" in Path("/proc/self/status").read_text()


@needs_ptrace
class Refusals(AttachCase):
    def assert_refused(self, pid, cause, *options):
        before = mappings(pid)
        self.assertRegex(self.refused("attach", *options, str(pid)), cause)
        self.assertEqual((mappings(pid), self.files().count("comptrace.json")), (before, 0))

    def test_bad_usage(self):
        for words, cause in (((), "PID"), (("x1",), "not a process id"), (("4194305",), "no such process"),
                             (("--patch", "0", "4194305"), "only by patching"), (("-o", "/no/such/folder", "4194305"), "cannot write")):
            self.assertIn(cause, self.refused("attach", *words))

    def test_a_static_program(self):
        self.assert_refused(self.host(PROGRAMS / "waiter.static").pid, "statically linked.*comptrace scan")

    @unittest.skipUnless(shutil.which("musl-gcc"), "needs musl-gcc")
    def test_a_program_that_uses_musl(self):
        self.call("musl-gcc", "-xc", "-o", "musl", "-", input='int main(){ write(1, "ready\\n", 6); pause(); }')
        self.assert_refused(self.host("./musl").pid, "musl.*comptrace scan")

    def test_a_process_that_is_traced_or_stopped(self):
        host = self.host(BUSY)
        seize = f"import ctypes; assert not ctypes.CDLL(None).ptrace(0x4206, {host.pid}, None, None); print('ready', flush=True); input()"
        tracer = self.host(sys.executable, "-c", seize)
        self.assert_refused(host.pid, rf"already traced by \S+ \({tracer.pid}\)")
        tracer.communicate("\n")
        host.send_signal(signal.SIGSTOP)
        self.await_true(lambda: "State:\tT" in Path(f"/proc/{host.pid}/status").read_text())
        self.assert_refused(host.pid, "it is stopped.*kill -CONT")
        host.send_signal(signal.SIGCONT)
        self.assert_unharmed(host)

    def test_a_second_command_and_a_library_that_is_off(self):
        host = self.host(BUSY)
        self.start_attach(host.pid, on=[host.pid])
        self.assert_refused(host.pid, "another `comptrace attach`")
        self.assert_refused(self.host(BUSY, env={"LD_PRELOAD": str(LIBRARY), "COMPTRACE_ENABLED": "0"}).pid, "switched off")

    def test_one_refusal_spares_the_other_processes(self):
        host = self.host(BUSY)
        self.assert_refused(host.pid, "statically linked", "--", str(self.host(PROGRAMS / "waiter.static").pid))

    def test_a_filter_that_might_kill(self):
        host = self.host(PROGRAMS / "filtered", "kill", "only", "mprotect")
        self.assert_refused(host.pid, "might kill it for calling mprotect" if can_read_filters() else "might kill it.*--trust-seccomp")
        self.assert_unharmed(host)

    @unittest.skipUnless(can_read_filters(), "needs root, and no filter")
    def test_the_manual_lists_the_calls_that_are_checked_and_they_are_enough(self):
        source = (ROOT / "lib/cli/launch/attach/seccomp_filters.c").read_text()
        self.assertCountEqual(listed_system_calls(), set(re.findall(r"(?:NEEDED|TRIED)\((?!name)(\w+)\)", source)))
        host = self.host(PROGRAMS / "filtered", "kill", "but", "write", "exit_group", *listed_system_calls())
        for _ in range(2):
            with self.attached(host.pid, "--threads", "1") as profile:
                self.ask(host, 3)
            self.assertEqual((calls(profile), profile["meta"]["notes"]), (3, []))
        self.assert_unharmed(host)

    def test_a_filter_that_the_user_vouches_for(self):
        host = self.host(PROGRAMS / "filtered", "errno", "only", "reboot")
        with self.attached(host.pid, "--trust-seccomp") as profile:
            self.ask(host, 3)
        self.assertEqual((calls(profile), profile["meta"]["notes"]), (3, []))
        self.assertTrue(all(site["cpu_ns"] for site in profile["sites"]))
        self.assert_unharmed(host)

    def test_a_filter_that_comes_later(self):
        for way in "later", "plugin":
            with self.subTest(way):
                host = self.host(PROGRAMS / "filtered", way, "kill", "but", "read", "write", "exit_group", "rt_sigprocmask", "futex")
                with self.attached(host.pid) as profile:
                    self.ask(host, 1)
                    self.ask(host, 20)
                self.assertEqual(calls(profile), 21)
                self.assertIn("seccomp", notes(profile))
                self.assert_unharmed(host)
