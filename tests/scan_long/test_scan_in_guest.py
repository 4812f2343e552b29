"""`scan --all`, and the kernel's settings. They reach a whole machine, so they are tried in a guest."""

import json
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from scanning import TOLERANCE, build_go, cpu_ns
from support import BUILD, COMMAND, PROGRAMS


class Guest(unittest.TestCase):
    cpus, emulation, kernel_words = 2, (), ""

    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        root, results = folder / "root", BUILD / f"guest/{cls.__name__}.txt"
        programs = [COMMAND, PROGRAMS / "mixed", build_go(folder / "service"), *map(shutil.which, ("busybox", "gzip", "setpriv"))]
        libraries = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
        for source, target in (*((path, "/bin/" + Path(path).name) for path in programs), (Path(__file__).with_name("init"), "/init"),
                               *((path, path) for path in set(re.findall(r"(/\S+) \(0x", libraries)))):
            (root / target[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, root / target[1:])
        subprocess.run("find . | cpio --quiet -o -H newc >../initrd", shell=True, cwd=root, check=True)
        console = subprocess.run(["qemu-system-x86_64", "-accel", "tcg", *cls.emulation, "-smp", str(cls.cpus), "-m", "1024", "-nic", "none", "-no-reboot",
                                  "-display", "none", "-serial", "stdio", "-serial", f"file:{results}", "-kernel", BUILD / "guest/vmlinuz",
                                  "-initrd", "initrd", "-append", f"console=ttyS0 quiet panic=-1 {cls.kernel_words}"],
                                 cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=1800)
        cls.results = dict(re.findall(r"(?ms)^==> (\S+) <==\n(.*?)(?=^==> |\Z)", results.read_text()))
        assert "done" in cls.results, console.stdout + console.stderr

    def profile(self, name):
        return json.loads(self.results[f"{name}.json"])

    def said(self, name):
        return " ".join(self.results[f"{name}.txt"].split())


class CountingInstructions(Guest):
    """An instruction takes a nanosecond of this guest's time, whatever the machine and its load.

    Linux spins while it starts a second CPU or the APIC's timer, which then takes too long.
    """
    cpus, emulation, kernel_words = 1, ("-icount", "shift=0,sleep=off"), "noapictimer no_timer_check -- only-root"

    def test_root_finds_true_shares_at_little_cost(self):
        profile = self.profile("root")
        for program in "mixed", "service":
            first, last = ([int(word) for word in line.split()] for line in self.results[f"{program}.truth"].split("\n")[1:3])
            truth, found = (last[0] - first[0]) / profile["meta"]["cpu_ns"], cpu_ns(profile, program=program, direction="compress") / profile["meta"]["cpu_ns"]
            print(f"{program}: {found:.3f} of the machine's busy time, and in truth {truth:.3f}")
            self.assertAlmostEqual(found, truth, delta=TOLERANCE)
        self.assertNotIn("lost_samples", profile["dropped"])
        elapsed, user, system, kilobytes = map(float, self.results["root.cost"].split())
        print(f"--all on a busy CPU: {100 * (user + system) / elapsed:.1f}% of one CPU, {kilobytes / 1000:.0f} MB")
        self.assertLess((user + system) / elapsed, 0.05)
        self.assertLess(kilobytes, 300_000)


class OnTwoCpus(Guest):
    def test_root_sees_brief_and_contained_processes(self):
        profile = self.profile("root")
        self.assertGreater(cpu_ns(profile, program="gzip"), 0)
        self.assertGreater(cpu_ns(profile, "pack", program="contained"), 0)

    def test_root_has_one_event_and_one_buffer_for_each_cpu(self):
        self.assertEqual(self.results["root.descriptors"].count("perf_event"), 2 * self.cpus)

    def test_idle_time_is_not_counted(self):
        self.assertLess(self.profile("idle")["meta"].get("cpu_ns", 0), 0.2e9)

    def test_a_plain_user_sees_their_own_and_is_told_of_the_rest(self):
        self.assertEqual({site["program"] for site in self.profile("user")["sites"]}, {"mixed"})
        self.assertRegex(self.said("user"), r"Not seen: \d+ of \d+ threads, which are other users'.*CAP_PERFMON")

    def test_a_plain_user_is_told_what_the_limits_left_out(self):
        self.assertGreater(cpu_ns(self.profile("limited"), "pack"), 0)
        self.assertRegex(self.said("limited"), r"Not seen: \d+ of \d+ threads, those that had used least.*`ulimit -n`.*locked memory")
        self.assertIn("cannot scan: too little memory may be locked. Raise `ulimit -l`", self.said("unlockable"))

    def test_debians_default_is_named(self):
        self.assertIn("cannot scan: kernel.perf_event_paranoid is 3. `sysctl kernel.perf_event_paranoid=2`", self.said("paranoid"))

    def test_the_capabilities_that_are_advised_are_enough(self):
        self.assertGreater(cpu_ns(self.profile("capable"), "main.pack"), 0)
