"""Stacks through a JIT's code, and its names from /tmp/perf-PID.map."""

import json
import os
import shutil
import time
from pathlib import Path

from support import EVERY_CALL, LIBRARY, NOBODY, PROGRAMS, Case, functions, needs_root

JIT = PROGRAMS / "jit"


class GeneratedCode(Case):
    def remember_maps(self, output):
        """The programs print the paths of their maps."""
        self.maps = [Path(line) for line in output.split() if line.startswith("/tmp/perf-")]
        for path in self.maps:
            self.addCleanup(path.unlink, missing_ok=True)

    def jit(self, *steps, options=EVERY_CALL):
        profile = self.profile(JIT, *steps, options=options)
        self.remember_maps(self.result.stdout)
        return profile

    def raw(self, *steps, **options):
        """The profile as the host has it."""
        self.remember_maps(self.preloaded(JIT, *steps, output="raw.json", mode="calls", period=1, **options).stdout)
        return self.load("raw.json")

    def assert_generated(self, profile, expected, note=None):
        """`expected` has the calls for each name of the generated frame."""
        stacks = [functions(profile, site) for site in profile["sites"]]
        self.assertEqual([(stack[0], stack[2], stack[3]) for stack in stacks], [("compress", "enter", "main")] * len(expected))
        self.assertEqual({stack[1]: site["calls"] for stack, site in zip(stacks, profile["sites"])}, expected)
        self.assertFalse(any(site.get("stack_cut") for site in profile["sites"]))
        self.assertEqual([note in each for each in profile["meta"]["notes"]], [True] if note else [])

    def test_names_are_saved_and_outlast_the_map(self):
        for unwinder in "libunwind", "libgcc":
            profile = self.jit("name", "first", "call", "new", "name", "void Second.run(int)", "call", "call",
                               options=(*EVERY_CALL, "--unwinder", unwinder))
            self.assert_generated(profile, {"first": 1, "void Second.run(int)": 2})
        self.maps[0].unlink()
        self.assertEqual(self.report("comptrace.json"), profile)

    def test_one_function_is_one_site_wherever_and_in_whichever_process_it_was_compiled(self):
        profile = self.jit("name", "JS:~save /my app/a.js:3:9", "call", "new", "name", "JS:^save /my app/a.js:3:9", "call",
                           "fork", "new", "name", "LazyCompile:*save file:///my app/a.js:3", "call")
        self.assert_generated(profile, {"save": 3})
        frame = profile["frames"][profile["sites"][0]["stack"][1]]
        self.assertEqual([frame.get(key) for key in ("language", "file", "line", "module")], ["javascript", "/my app/a.js", 3, None])

    def test_each_call_of_a_recording_and_of_the_ring_finds_its_joined_site(self):
        steps = "name", "same", "call", "new", "name", "same", "call", "call"
        self.jit(*steps, options=("--live", "live"))
        samples = [json.loads(line) for line in self.comptrace("tail", "live").stdout.splitlines()]
        self.assertEqual([sample["stack"][1] for sample in samples], ["same"] * 3)

        self.remember_maps(self.comptrace("record", "-o", "calls", "--", JIT, *steps).stdout)
        self.assert_generated(self.report("calls"), {"same": 3})
        # One that is cut off is counted call by call.
        os.truncate(self.folder / "calls", (self.folder / "calls").stat().st_size - 1)
        self.assert_generated(self.report("calls"), {"same": 3}, "was cut off")

    def test_a_forked_child_does_not_use_its_parents_map(self):
        self.assert_generated(self.jit("name", "parent", "call", "fork", "call", "call"), {"parent": 1, None: 2})

    def test_a_later_line_wins_and_bad_lines_are_passed_over(self):
        bad = "", "nonsense", "1000", "0 ffffffffffffffff", "-1 -1 negative", "ffffffffffffffff ffffffffffffff wraps", "x" * 5000
        self.assert_generated(self.jit("name", "dropped", "call", "name", "latest", *(word for line in bad for word in ("line", line))), {"latest": 1})
        self.assert_generated(self.jit("line", "0x0 0xffffffffffffff\tall\r", "call"), {"all": 1})

    def test_names_are_the_users_text(self):
        profile = self.jit("name", os.fsdecode(b"\x1b[2J\xff" + b"n" * 5000), "call")
        self.assertRegex(functions(profile, profile["sites"][0])[1], r"\A\x1b\[2J\\xffn{900,1024}\Z")
        self.assertNotIn("\x1b", self.result.stderr)

    def test_without_a_map_the_host_keeps_no_addresses(self):
        self.assertEqual(len(self.raw("flood", "300")["sites"]), 1)
        self.assert_generated(self.report("raw.json"), {None: 300})

    def test_a_map_that_comes_later_is_used_from_then_on(self):
        self.assert_generated(self.jit("call", "name", "late", "call", "call"), {None: 1, "late": 2})

    def test_code_that_the_map_lacks_is_one_site(self):
        self.assert_generated(self.jit("name", "known", "call", "flood", "300"), {"known": 1, None: 300})

    def test_endless_new_code_does_not_fill_the_table(self):
        started = time.monotonic()
        raw = self.raw("line", "0 ffffffffffff anything", "flood", "4000")
        self.assertLessEqual(len(raw["sites"]), 2048 + 2 + time.monotonic() - started)
        named = len(raw["sites"]) - 1
        self.assert_generated(self.report("raw.json"), {"anything": named, None: 4000 - named}, "more places in generated code")

    def check_distrust(self, spoil):
        self.assert_generated(self.jit("name", "wrong", "shell", spoil, "call"), {None: 1}, "another user's, or older")
        self.assert_generated(self.jit("name", "wrong", "call", "shell", spoil), {None: 1}, "was not written by the process")
        # The host then makes no system call to look, and leaves it to the command.
        self.assert_generated(self.jit("name", "wrong", "shell", spoil, "call", options=("--clock", "cpu")), {None: 1}, "was not written by the process")

    def test_a_map_of_an_earlier_process_is_not_trusted(self):
        self.check_distrust('touch -d "1 minute ago" $MAP')

    def test_a_link_is_not_trusted(self):
        self.check_distrust("mv $MAP elsewhere && ln -s $PWD/elsewhere $MAP")

    @needs_root
    def test_a_map_of_another_user_is_not_trusted(self):
        self.check_distrust(f"chown {NOBODY} $MAP")

    def test_a_host_that_may_not_look_for_its_map_still_gets_names(self):
        self.assert_generated(self.jit("name", "right", "call", options=("--clock", "cpu")), {"right": 1})

    def test_a_map_of_a_later_process_is_not_trusted_but_the_users_copy_is(self):
        self.raw("name", "right", "call")
        self.assert_generated(self.report("raw.json"), {"right": 1})
        (self.folder / "copies").mkdir()
        shutil.copy(self.maps[0], self.folder / "copies")
        self.maps[0].write_text(self.maps[0].read_text().replace("right", "wrong"))
        os.utime(self.maps[0], (time.time() + 1,) * 2)
        self.assert_generated(self.report("raw.json"), {None: 1}, "was not written by the process")
        self.assert_generated(self.report("--debug-dir", "copies", "raw.json"), {"right": 1})

    def test_a_running_process_may_add_to_its_map_after_the_profile_was_taken(self):
        host = self.start(JIT, "name", "right", "call", "shell", "echo called; read go",
                          env={"LD_PRELOAD": str(LIBRARY), "COMPTRACE_LIVE": "live"})
        self.remember_maps(host.stdout.readline())
        host.stdout.readline()
        os.utime(self.maps[0], (time.time() + 100,) * 2)
        self.assert_generated(self.report("live"), {"right": 1})

    def test_a_containers_map(self):
        self.raw("name", "inside", "call")
        (self.folder / "root/tmp").mkdir(parents=True)
        shutil.move(self.maps[0], self.folder / "root/tmp")
        self.assert_generated(self.report("--sysroot", "root", "raw.json"), {"inside": 1})
