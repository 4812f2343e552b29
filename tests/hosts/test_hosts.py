"""The awkward programs in tests/hosts: undisturbed, and counted exactly."""

import itertools
import os
import re
import subprocess
import unittest

from support import BUILD, CC, EMULATOR, EVERY_CALL, HOSTS, LIBRARY, PATCH_LIBRARY, ROOT, Case, functions, slow, total

EXPORTED = "--patch", "0"
SETTINGS = (
    (),
    EVERY_CALL,
    (*EVERY_CALL, "--unwinder", "libgcc", *EXPORTED),
    ("--unwinder", "none", "--warmup", "0"),
    ("--mode", "count", *EXPORTED),
    ("--enabled", "0"),
    ("--enabled", "0", *EXPORTED),
)
SPECIAL = {"scribbler", "steady-memory", "longjmp.archive", "longjmp.built-in"}
ONLY_PATCHED = {"signal-handler.built-in"}
NOT_UNDER_EMULATION = {
    "sudden-ends": "the kernel cannot exec a foreign program",
    "few-system-calls": "qemu has no seccomp",
    "own-rseq": "qemu has no rseq",
    "many-threads": "qemu's own memory grows with each thread",
}


def command_for(name, preload):
    if not EMULATOR:
        return [HOSTS / name]
    return [*EMULATOR, *(["-E", f"LD_PRELOAD={PATCH_LIBRARY}"] if preload else []), HOSTS / name]


def claimed_bytes(output):
    return int(re.fullmatch(r"bytes (\d+)\n", output)[1])


class Hosts(Case):
    def check(self, *command, settings=SETTINGS, **arguments):
        for options in settings:
            with self.subTest(options=options):
                # qemu is told the library itself.
                words = [str(word).replace(str(PATCH_LIBRARY), str(LIBRARY)) if "--patch" in options else word for word in command]
                profile = self.profile(*words, options=options, **arguments)
                truth = claimed_bytes(self.result.stdout)
                self.assertEqual(total(profile, "uncompressed_bytes"), 0 if "--enabled" in options else truth)
                self.assertRegex(self.result.stderr, r"\A(stack used \d+\n)?comptrace: \S+ on ")
                if "--period" in options:
                    sites = [site for site in profile["sites"] if site["direction"] == "compress"]
                    self.assertEqual(sum(site["uncompressed_bytes"] for site in sites), truth)
                    self.assertTrue(all(site["stack"] for site in sites))

    def check_host(self, name):
        if EMULATOR and name in NOT_UNDER_EMULATION:
            self.skipTest(NOT_UNDER_EMULATION[name])
        claimed_bytes(self.call(*command_for(name, preload=False)).stdout)
        self.check(*command_for(name, preload=True), settings=[each for each in SETTINGS if name not in ONLY_PATCHED or "--patch" not in each])

    def test_a_sample_takes_under_4_kib_of_stack(self):
        def used(result):
            return int(re.search(r"stack used (\d+)", result.stderr)[1])

        # zstd's hooks take their samples from deep inside the codec, which is the worst case.
        for host in "small-stack", "small-stack.built-in":
            bare = used(self.call(*command_for(host, preload=False)))
            for unwinder, depth, patch in itertools.product(("libunwind", "libgcc"), ("64", "256"), "01"):
                self.profile(*command_for(host, preload=True),
                             options=(*EVERY_CALL, "--unwinder", unwinder, "--depth", depth, "--patch", patch))
                self.assertLess(used(self.result) - bare, 4096, (host, unwinder, depth, patch))

    def test_a_host_may_exit_on_a_small_stack(self):
        self.assertIn("Costliest sites", self.preloaded(*command_for("small-stack", preload=True), "exit").stderr)
        self.preloaded(*command_for("small-stack", preload=True), "exit", output="p.json")
        self.assertTrue(self.load("p.json")["sites"])

    def test_inside_a_program_a_longjmp_costs_at_most_one_later_call(self):
        for host in "longjmp.archive", "longjmp.built-in":
            profile = self.profile(*command_for(host, preload=True))
            jumps, call_size = 3, 16384
            lost = claimed_bytes(self.result.stdout) - total(profile, "uncompressed_bytes")
            self.assertIn(lost, range(0, jumps * call_size + 1, call_size), host)

    def test_a_reloaded_plugin_never_gets_the_others_frames(self):
        profile = self.profile(*command_for("plugin-reload", preload=True), options=EVERY_CALL)
        calls = {}
        for site in profile["sites"]:
            names = functions(profile, site)
            through = names.index("call_through")
            self.assertEqual(names[through + 1], "main")
            module = profile["modules"][profile["frames"][site["stack"][through]]["module"]]["path"]
            calls[module] = calls.get(module, 0) + site["calls"]
        self.assertEqual(list(calls.values()), [90] * 4)

    def test_the_profile_names_the_unwinder(self):
        for host, option, used in (("plain", "libunwind", "libunwind"), ("plain", "libgcc", "libgcc"),
                                   ("plain.static", "libunwind", "libgcc")):
            profile = self.profile(*command_for(host, preload=True), options=("--unwinder", option))
            self.assertEqual({site["unwinder"] for site in profile["sites"]}, {used})
            self.assertFalse(any(site.get("stack_cut") for site in profile["sites"]))
            self.assertTrue(any("main" in functions(profile, site) for site in profile["sites"]))

    def test_workers_have_time_and_no_bytes(self):
        for host in "threaded-frames", "threaded-frames.own-hooks":
            profile = self.profile(*command_for(host, preload=True), options=EVERY_CALL)
            self.assert_sites_equal_totals(profile)
            workers = [site for site in profile["sites"] if site.get("worker")]
            self.assertTrue(workers)
            self.assertTrue(all(site["time_ns"] > 0 and site["uncompressed_bytes"] == 0 for site in workers))
            self.assertIn("in the codec's own threads", " ".join(self.comptrace("report", "--top", "0", "comptrace.json").stdout.split()))


@slow
@unittest.skipIf(EMULATOR, "needs the machine's own compiler and libraries")
class NativeHosts(Case):
    check = Hosts.check

    def test_memory_does_not_grow_from_1_to_10_million_calls(self):
        profile = self.profile(HOSTS / "steady-memory")
        self.assertEqual(total(profile, "calls", "decompress"), 10_000_000)

    def test_noise_in_the_live_file_crashes_nobody(self):
        for seed in range(6):
            live = self.folder / f"{seed}.live"
            self.profile(HOSTS / "scribbler", str(seed), options=(*EVERY_CALL, "--memory", "128K", "--live", live))
            self.comptrace("report", "comptrace.json")
            self.assertIn("not a comptrace", self.refused("report", live))
            self.assertRegex(self.preloaded(HOSTS / "plain", live=live).stderr, r"\Acomptrace: cannot use .*\n\Z")

    def test_jemalloc(self):
        found = subprocess.run([*CC, "-print-file-name=libjemalloc.so.2"], capture_output=True, text=True)
        if not os.path.exists(found.stdout.strip()):
            self.skipTest("libjemalloc2 is not installed")
        for host in "plain", "before-and-after", "fork-under-load":
            self.check(HOSTS / host, settings=SETTINGS[:3], env={"LD_PRELOAD": found.stdout.strip()})

    def test_sanitized_hosts(self):
        for sanitizer in "address", "undefined":
            self.call(*CC, f"-fsanitize={sanitizer}", "-g", "-D_GNU_SOURCE", '-DPLUGIN_DIRECTORY=""', "-pthread",
                      ROOT / "tests/hosts/plain.c", "-lzstd", "-o", "sanitized")
            self.check("./sanitized", settings=SETTINGS[:3])

    def test_started_through_the_loader(self):
        loader = re.search(r"interpreter: (.*)]", self.call("readelf", "-l", HOSTS / "plain").stdout)[1]
        profile = self.profile(loader, HOSTS / "plain")
        self.assertTrue(any("main" in functions(profile, site) for site in profile["sites"]))

    def test_plugins_that_link_the_library_need_no_preload(self):
        result = self.call(HOSTS / "loads-the-library", env={"COMPTRACE_LIVE": "shared.live"})
        self.assertEqual(total(self.report("shared.live"), "uncompressed_bytes"), claimed_bytes(result.stdout))

    def test_without_libunwind_libgcc_stands_in(self):
        for machine in "x86_64", "aarch64":
            (self.folder / f"libunwind-{machine}.so.8").write_text("not a library")
        profile = self.profile(HOSTS / "thread-state", env={"LD_LIBRARY_PATH": str(self.folder)})
        self.assertEqual({site["unwinder"] for site in profile["sites"]}, {"libgcc"})


def add_test(name):
    setattr(Hosts, "test_" + re.sub(r"\W", "_", name), lambda self: self.check_host(name))


for program in sorted((BUILD / "tests/hosts").iterdir()):
    if program.name not in SPECIAL:
        add_test(program.name)
