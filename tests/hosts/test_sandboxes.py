"""Hosts with seccomp filters, and the functions of libc through which the library learns of them."""

import signal

from support import BUILD, CC, HOSTS, LIBRARY, ROOT, Case, total
from test_hosts import claimed_bytes

SANDBOXES = BUILD / "tests/sandbox"
WRAPPERS = BUILD / "tests/plugins/liblibc-wrappers.so"
PRELOAD = {"LD_PRELOAD": str(LIBRARY)}
DYNAMIC = (("", PRELOAD), (".shared", {}), (".archive", {}), (".archive", PRELOAD))
WAYS_IN = (*DYNAMIC, (".static", {}))


class Watched(Case):
    def watch(self, *command, env):
        """Runs a host with default options and no help from the command, and checks its totals."""
        (self.folder / "host.live").unlink(missing_ok=True)
        result = self.call(*command, env={"COMPTRACE_LIVE": "host.live", **env})
        self.assertEqual(result.stderr, "")
        profile = self.report("host.live")
        self.assertEqual(total(profile, "uncompressed_bytes"), claimed_bytes(result.stdout))
        return profile

    def assert_times(self, profile, *kinds):
        sites = [site for site in profile["sites"] if not site.get("worker")]
        self.assertEqual({"elapsed" if site.get("cpu_ns") is None else "cpu" for site in sites}, set(kinds))
        self.assertTrue(all(site["time_ns"] > 0 for site in sites))
        self.assertEqual(any("seccomp" in note for note in profile["meta"].get("notes", ())), "elapsed" in kinds)


class Sandboxes(Watched):
    def check(self, way, *kinds, ways_in=WAYS_IN, env=None):
        for variant, preload in ways_in:
            with self.subTest(way=way, variant=variant, preload=preload):
                profile = self.watch(SANDBOXES / f"filtered{variant}", way, env={**preload, **(env or {})})
                self.assert_times(profile, *kinds)

    def test_without_a_filter_there_is_cpu_time(self):
        self.check("none", "cpu")

    def test_the_filters_do_kill_for_the_cpu_clock(self):
        for way in "prctl", "libseccomp", "all-threads", "workers", "before-exec", "before-constructors":
            self.preloaded(SANDBOXES / "filtered", way, status=-signal.SIGSYS, clock="cpu", live=f"{way}.live")

    def test_a_filter_is_noticed_however_it_is_installed(self):
        for way in "prctl", "syscall", "prctl-through-syscall", "listener", "libseccomp", "before-constructors":
            self.check(way, "elapsed")

    def test_a_filter_is_noticed_after_fork_and_exec(self):
        self.check("before-fork", "elapsed")
        self.check("before-exec", "elapsed")

    def test_a_childs_filter_leaves_its_parent_the_cpu_clock(self):
        self.check("in-child", "cpu", "elapsed")
        self.check("strict-child", "cpu")

    def test_a_filter_for_all_threads_comes_while_they_compress(self):
        self.check("all-threads", "cpu", "elapsed", ways_in=WAYS_IN * 3)
        self.check("workers", "cpu", "elapsed", ways_in=DYNAMIC)

    def test_a_failed_install_changes_nothing(self):
        self.check("fails", "cpu")
        self.check("fails-for-all-threads", "cpu")

    def test_only_an_option_says_that_a_filter_allows_the_clock(self):
        self.check("allows-clock", "elapsed")
        self.check("allows-clock", "cpu", env={"COMPTRACE_CLOCK": "cpu"})

    def test_a_filter_is_noticed_through_another_preload(self):
        orders = [("", {"LD_PRELOAD": order}) for order in (f"{WRAPPERS} {LIBRARY}", f"{LIBRARY} {WRAPPERS}")]
        self.check("none", "cpu", ways_in=orders)
        self.check("libseccomp", "elapsed", ways_in=orders)

    def test_a_library_that_could_miss_a_filter_does_without_the_cpu_clock(self):
        for variant, plugin in ("", "library"), ("", "archive"), (".linked", "library"):
            with self.subTest(variant=variant, plugin=plugin):
                host = SANDBOXES / f"filtered-with-plugin{variant}"
                self.assert_times(self.watch(host, f"user-with-{plugin}", env={}), "elapsed")
        self.check("libseccomp", "elapsed", ways_in=[(".hidden", {})])
        self.check("prctl", "elapsed", ways_in=[(".own-functions", {}), (".own-functions", PRELOAD)])

    def test_calls_that_are_not_samples_make_no_system_call(self):
        warmup, calls = 10_000, 200_000
        for kind in "whole", "streamed":
            profile = self.profile(SANDBOXES / "counts-system-calls", kind)
            system_calls, preemptions = map(int, self.result.stdout.split())
            samples = sum(site["samples"] for site in profile["sites"]) - warmup
            self.assertEqual(total(profile, "calls"), warmup + calls)
            self.assertTrue(all(site["cpu_ns"] for site in profile["sites"]))
            self.assertLess(samples, calls / 5)
            self.assertLess(system_calls - 2 * preemptions, calls / 200, kind)


class FunctionsOfLibc(Watched):
    def test_another_preload_wraps_them_in_either_order(self):
        for variant, preloads in (("", f"{WRAPPERS} {LIBRARY}"), ("", f"{LIBRARY} {WRAPPERS}"),
                                  (".archive", f"{WRAPPERS}"), (".archive", f"{LIBRARY} {WRAPPERS}")):
            with self.subTest(variant=variant, preloads=preloads):
                self.watch(HOSTS / f"libc-functions{variant}", env={"LD_PRELOAD": preloads, "MUST_BE_WRAPPED": "1"})

    def test_sanitized_hosts(self):
        for sanitizer in "address", "thread":
            for flags, preload in ((), PRELOAD), (self.flags("comptrace"), {}), (self.flags("comptrace-static"), {}):
                with self.subTest(sanitizer=sanitizer, flags=flags):
                    self.call(*CC, f"-fsanitize={sanitizer}", "-D_GNU_SOURCE", '-DPLUGIN_DIRECTORY=""',
                              ROOT / "tests/hosts/libc-functions.c", *flags, "-lzstd", "-o", "sanitized")
                    self.watch("setarch", "-R", "./sanitized", env={"ASAN_OPTIONS": "verify_asan_link_order=0", **preload})

    def test_only_a_later_archive_starts_threads(self):
        (self.folder / "threads.c").write_text(
            "#include <pthread.h>\nstatic void *run(void *p) { return p; }\n"
            "int main(void) { pthread_t t; return pthread_create(&t, 0, run, 0) || pthread_join(t, 0); }\n")
        self.call(*CC, "-c", "threads.c")
        self.call("ar", "qcs", "threads.a", "threads.o")
        self.call(*CC, *self.flags("comptrace-static"), "threads.a", "-o", "threads")
        self.call("./threads")

    def test_a_host_has_rseq_to_itself_if_glibc_leaves_it(self):
        env = {**PRELOAD, "GLIBC_TUNABLES": "glibc.pthread.rseq=0"}
        self.assert_times(self.watch(HOSTS / "own-rseq", env=env), "cpu")
        self.assert_times(self.watch(SANDBOXES / "filtered", "prctl", env=env), "elapsed")
