"""comptrace report: its formats, adding up, and files that are not as we wrote them."""

import copy
import fcntl
import gzip
import json
import os
import pty
import struct
import termios

from profiles import profile, site
from support import COMMAND, EVERY_CALL, HOSTS, ROOT, Case, total


class Report(Case):
    def save(self, content, name="p.json"):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return name

    def text(self, content, *words):
        return self.comptrace("report", *words, self.save(content)).stdout

    def test_text_shows_estimates_and_marks_the_rough_ones(self):
        text = self.text(profile(sites=[site(), site(stack=[1], samples=29, time_ns=1e9)]))
        for expected in ("#1  75.0% of the time  zstd:3,21 compress  db", "elapsed 3.00 s ±2.0%", "calls ~50,000 ±39%",
                         "in 4.00 MiB ±1.4%", "ratio 4.00x", "      db+0x1234\n      main  main.c:1\n",
                         "#2  ~25.0%", "elapsed ~1.00 s ±5.9%", "~ marks a rough figure"):
            self.assertIn(expected, text)

    def test_an_exact_profile_has_no_marks(self):
        self.profile(HOSTS / "plain", options=EVERY_CALL)
        self.assertNotRegex(self.result.stderr, "[~±]")

    def test_sites_that_differ_in_window_alone_share_a_row(self):
        content = profile(sites=[site(), site(algorithm="zstd:3,12")])
        self.assertIn("100% of the time  zstd:3,12-21 compress", self.text(content))
        self.assertEqual(len(self.report("p.json")["sites"]), 2)

    def test_limits_on_sites_and_frames(self):
        content = profile(sites=[site(level=-level, stack=[1] * 20) for level in range(1, 13)])
        self.assertIn("Not shown: 2 more sites, with 6.00 s", self.text(content))
        self.assertIn("... 8 more frames", self.text(content))
        self.assertEqual(self.text(content, "--top", "0", "--frames", "0").count("main.c"), 240)
        self.assertEqual(self.text(content, "--top=1", "--frames=2").count("main.c"), 2)

    def test_text_fits_the_terminal(self):
        content = profile(sites=[site(program="p" * 300, labels={"k" * 90: "v"}, calls=1e15, time_ns=1e18)])
        content["frames"][1].update(function="std::vector<" * 40, file="f" * 200)
        content["totals"][0].update(calls=10**18, errors=10**17)
        self.assertEqual(max(map(len, self.text(content).splitlines())), 80)
        for width in 60, 132:
            master, slave = pty.openpty()
            fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
            self.call(COMMAND, "report", "p.json", stdout=slave)
            os.close(slave)
            self.assertEqual(max(map(len, os.read(master, 65536).decode().splitlines())), width)
            os.close(master)

    def test_folded(self):
        content = profile(sites=[site(), site(labels={"tenant": "a;b"}, time_ns=5), site(dictionary=True, time_ns=1)])
        self.assertEqual(self.text(content, "--format", "folded"),
                         "db;main;db+0x1234;zstd:3,21_compress 3000000001\ndb;tenant=a:b;main;db+0x1234;zstd:3,21_compress 5\n")
        self.assertRegex(self.text(content, "--format", "folded", "--value", "calls"), r" 100000\n.* 50000\n\Z")

    def test_profiles_add_up(self):
        other = profile(frames=profile()["frames"][::-1], sites=[site(stack=[1, 0]), site(level=9)], dropped={"samples": 4})
        other["meta"].update(host="db8", start_unix_ns=10**18 + 10**10, codec_versions={"zstd": "1.5.7"})
        merged = self.report(self.save(profile(), "a.json"), self.save(other, "b.json"))
        self.assertEqual(total(merged, "uncompressed_bytes"), 2**54 + 2)
        self.assertEqual([(each["level"], each["samples"], each["calls"]) for each in merged["sites"]], [(3, 800, 100000), (9, 400, 50000)])
        self.assertAlmostEqual(merged["sites"][0]["stderr"]["calls"], 10000 * 2**0.5, places=2)
        self.assertEqual(merged["dropped"]["samples"], 4)
        self.assertEqual(merged["meta"]["codec_versions"], {"zstd": "1.5.4, 1.5.7"})
        self.assertEqual(merged["meta"]["duration_ns"], 2 * 10**10)
        self.assertNotIn("host", merged["meta"])

    def test_a_file_that_passed_through_other_tools_reads_the_same(self):
        original = self.profile(HOSTS / "plain", options=("--mode", "calls", "--period", "3", "--warmup", "0"))
        expected = self.comptrace("report", "comptrace.json").stdout
        extended = copy.deepcopy(original)
        for part in extended, extended["meta"], extended["sites"][0], extended["frames"][0], extended["totals"][0]:
            part["from_the_future"] = {"list": [1, None]}
        as_reals = json.loads(json.dumps(original), parse_int=float)
        for content in (json.dumps(original, indent=2, sort_keys=True).replace("\n", "\r\n").encode(),
                        b"\xef\xbb\xbf" + json.dumps(original).encode() + b"\n\n", extended, as_reals):
            self.assertEqual(self.text(content), expected)
        self.assertEqual(self.comptrace("report", "-", input=json.dumps(original)).stdout, expected)

    def test_bad_files_are_refused_by_name_and_cause(self):
        good = json.dumps(profile()).encode()
        live = gzip.decompress((ROOT / "tests/compatibility/formats/live-1.gz").read_bytes())
        cases = ((b"", "empty"), (good[:-40], "truncated at line 1"), (good[:25], "truncated"),
                 (good + good, "invalid JSON"), (good.replace(b"db7", b"\xff"), "invalid JSON"),
                 (gzip.compress(good), "not a comptrace profile"), (good.decode().encode("utf-16"), "UTF-8"),
                 (b'{"name": "package"}', "not a comptrace profile"), (b"[1]", "not a comptrace profile"),
                 (b'{"a":' * 100000, "depth"), (profile(comptrace=3), "format 3; this comptrace reads formats 1 to 2"),
                 ({"comptrace": 1}, '"totals" is missing'), (profile(sites={}), '"sites" must be an array'),
                 (profile(sites=[1]), "only objects"), (profile(sites=[site(stack=[2])]), "sites[0].stack names a frame"),
                 (profile(sites=[site(), site(calls=-1)]), "sites[1].calls must be a number"),
                 (profile(sites=[site(time_ns="3 s")]), "sites[0].time_ns"),
                 (profile(sites=[site(direction="up")]), "sites[0].direction"),
                 (profile(sites=[site(stack=[0] * 20000)]), "limit of 16384 frames"),
                 (profile(sites=[site(labels={str(n): "" for n in range(300)})]), "limit of 256 labels"),
                 (profile(frames=[{"module": 1}]), "frames[0].module"),
                 (profile(modules=[{"path": "a", "build_id": "../x"}]), "hexadecimal"),
                 (live[:9000], "truncated"), (live[:8], "live file"), (live + b"x", "size"))
        self.save(good, "good.json")
        for content, cause in cases:
            with self.subTest(cause=cause):
                error = self.refused("report", "-o", "out", "good.json", self.save(content, "bad.json"))
                self.assertTrue(error.startswith("comptrace: bad.json: "), error)
                self.assertIn(cause, error)
        self.assertEqual(self.files(), ["bad.json", "good.json"])
        os.truncate(self.folder / "bad.json", 2**30 + 1)
        for words, cause in ((["bad.json"], "limit of 1 GiB"), (["/dev/zero"], "not a comptrace"), (["."], "Is a directory"),
                             (["none"], "none: No such file"), ([], "no profile"), (["--top", "-1", "good.json"], "whole number"),
                             (["--format", "xml", "good.json"], "text, json, folded, pprof, html or summary")):
            self.assertIn(cause, self.refused("report", *words))

    def test_a_module_that_is_a_pipe_is_not_opened(self):
        os.mkfifo(self.folder / "pipe")
        self.assertIn("pipe+0x1234", self.text(profile(modules=[{"path": str(self.folder / "pipe")}])))

    def test_any_bytes_in_names_stay_text(self):
        name = 'a\033[2J"\\\n\udcff\u202e;é'
        (self.folder / "a.c").write_text(r"""#include <comptrace.h>
            #include <zstd.h>
            int odd(void) __asm__("\"odd\033]0;title\377\"");
            int odd(void) { char out[99]; return ZSTD_isError(ZSTD_compress(out, 99, "abc", 3, 1)); }
            int main(int argc, char **argv) { comptrace_label_set(argv[0], argv[0]); return odd(); }""")
        self.call("gcc", "a.c", *self.flags("comptrace"), "-lzstd", "-o", name)
        saved = self.profile(f"./{name}")
        self.assertEqual(saved["sites"][0]["program"], name.replace("\udcff", r"\xff"))
        self.assertIn(r"odd\x1b]0;title\xff", self.result.stderr)
        outputs = [self.result.stderr, self.preloaded(f"./{name}").stderr, self.refused("report", name),
                   *(self.comptrace("report", "--format", kind, "comptrace.json").stdout for kind in ("text", "json", "folded"))]
        for output in outputs:
            self.assertNotRegex(output, "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\udc80-\udcff]")
            self.assertIn("é", output)
        self.assertEqual(len(outputs[-1].splitlines()), 1)
