"""Our pprof files, read by the real `go tool pprof`."""

import json
import re

import test_pprof
from profiles import java, with_stacks
from support import EVERY_CALL, log_text, total
from test_titles import SHOP


class GoPprof(test_pprof.PprofCase):
    def pprof(self, *words):
        result = self.call("go", "tool", "pprof", *words, env={"PPROF_TMPDIR": str(self.folder), "no_proxy": "127.0.0.1"})
        self.assertNotRegex(result.stderr, "(?i)fail|error|not available")
        return result.stdout

    def top(self, index, *words):
        """Returns the total, and each function's cumulative value."""
        unit = {0: [], 3: ["-unit=ns"], 4: ["-unit=ns"]}.get(index, ["-unit=B"])
        output = self.pprof("-top", "-nodefraction=0", f"-sample_index={index}", *unit, *words)
        rows = re.findall(r"(?m)^ *\d+\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*?)(?: \(inline\))?$", output)
        return int(re.search(r"of (\d+)\w* total", output)[1]), {name: int(value) for value, name in rows}

    def totals(self, *words):
        return [self.top(index, *words)[0] for index in range(5)]

    def convert(self, source, name="p.pprof"):
        self.comptrace("report", "--format", "pprof", "-o", name, source)
        return name

    def test_a_real_program(self):
        (self.folder / "log").write_bytes(log_text(3 << 20, 1))
        saved = self.profile("bsdtar", "--zstd", "-cf", "a.tar.zst", "log", options=EVERY_CALL)
        totals = self.totals(self.convert("comptrace.json"))
        self.assert_sums(totals, saved)
        self.assertEqual(totals[:3], [total(saved, value) for value in test_pprof.VALUES[:3]])
        self.assertIn("File: bsdtar", self.pprof("-top", "p.pprof"))

    def test_both_kinds_of_a_sampled_profile(self):
        saved = self.run_host(env=test_pprof.SAMPLED)
        for name in "own.pprof", self.convert("own.json"):
            self.assert_sums(self.totals(name), saved)

    def test_pprof_finds_the_names_that_the_library_leaves_out(self):
        for flags in ["-pie"], ["-no-pie"], ["-fuse-ld=lld"]:
            self.run_host(*flags)
            calls = self.top(0, "own.pprof")[1]
            self.assertEqual([calls[name] for name in ("send_replies", "store_pages")], [3000, 70], flags)

    def test_the_commands_file_needs_no_binary(self):
        self.run_host()
        self.convert("own.json")
        (self.folder / "host").unlink()
        calls = self.top(0, "p.pprof")[1]
        self.assertEqual([calls[name] for name in ("pack", "send_replies", "store_pages")], [3070, 3000, 70])
        self.assertRegex(self.pprof("-top", "-lines", "p.pprof"), r"pack .*pprof_host\.c:11 \(inline\)")

    def test_other_languages_keep_their_names_and_lines(self):
        (self.folder / "p.json").write_text(json.dumps(with_stacks(SHOP, [java("shop.Shop.<init>")])))
        output = self.pprof("-top", "-lines", "-symbolize=local", self.convert("p.json"))
        for frame in "<module> /srv/app/shop.py:9", "Shop.send /srv/app/shop.py:4", "shop.Shop.<init> shop/Shop.java:7":
            self.assertIn(frame, output)

    def test_labels_select_samples(self):
        self.run_host()
        for name in "own.pprof", self.convert("own.json"):
            for focus, calls in ("tenant=b", 70), ("level=^1$", 3000), ("codec=zstd", 3070), ("direction=^compress", 3070), ("program=host", 3070):
                self.assertEqual(self.top(0, f"-tagfocus={focus}", "-relative_percentages", name)[0], calls, focus)

    def test_profiles_of_different_modes_merge(self):
        self.run_host(env={"COMPTRACE_MODE": "count"})
        self.convert("own.json")
        self.run_host()
        self.assertEqual(self.top(0, "p.pprof", "own.pprof")[0], 2 * 3070)

    def test_the_example_service_by_its_url(self):
        url = self.start_example()
        self.assert_sums(self.totals(url), json.loads(self.get("/profile.json")))
