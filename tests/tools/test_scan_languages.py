"""`scan` finds the true share of CPU time in stripped services, in 5 s. They rest, to spare CI's CPUs."""

import json
import random
import re

from scanning import Scanning, build_go, build_rust
from support import BUILD, CC, COMMAND, PROGRAMS, ROOT, functions, log_text


class InGo(Scanning):
    def test_the_share_under_a_gzip_caller_with_its_names_and_lines(self):
        service = build_go(self.folder / "service")
        profile = self.assert_finds_true_shares(service, "gzip", "15000", seconds=5, callers=("main.pack", "main.unpack"))
        source = (ROOT / "tests/scan/go/service.go").read_text().splitlines()
        frames = [profile["frames"][index] for index in profile["sites"][0]["stack"]]
        self.assertEqual([(frame["function"], source[frame["line"] - 1].strip(), frame.get("inlined")) for frame in frames[:2]],
                         [("main.feed", "to.Write(text)", True), ("main.pack", "feed(to, text)", None)])
        self.assertEqual(frames[-1]["function"], "runtime.goexit")
        self.assertIn("only `scan` can see", self.summary)
        self.assertIn("main.feed < main.pack", self.comptrace("diff", "comptrace.json", "comptrace.json").stdout)

        for prefix in (), (BUILD / "tests/scan/without-perf", "refuse"):
            summary = self.call(*prefix, COMMAND, "run", "-o", "run.json", "--", "sh", "-c", "sleep 0.2 | ./service gzip 0").stderr
            self.assertIn("Not seen: zlib in service", summary)

        whole, rng = service.read_bytes(), random.Random(1)
        table = re.search(rb"[\xf0\xf1]\xff\xff\xff\0\0.\x08", whole).start()
        self.assertIn("main.pack", functions(named := self.names_from(whole, profile), named["sites"][0]))
        for span in 80, 80, 80, 5000, 400_000, 400_000:
            damaged = bytearray(whole)
            for _ in range(span // 20):
                damaged[table + rng.randrange(16, span)] = rng.randrange(256)
            self.names_from(damaged, profile)

    def names_from(self, program, profile):
        """What `report` makes of the profile's addresses, given this file."""
        (self.folder / "copy").write_bytes(program)
        (self.folder / "bare.json").write_text(json.dumps({
            **profile, "meta": {"start_unix_ns": 2**62}, "modules": [{"path": str(self.folder / "copy"), "build_id": profile["modules"][0].get("build_id")}],
            "frames": [{"module": 0, "offset": frame["offset"]} for frame in profile["frames"]]}))
        return self.report("bare.json")


class InRust(Scanning):
    def test_stripped_and_with_names(self):
        service = build_rust(self.folder / "service")
        self.call("strip", "-o", "stripped", service)
        self.assert_finds_true_shares("./stripped", "gzip", "20000", seconds=5)
        self.assertIn("stripped is stripped, so its zlib was told by the data", self.summary)
        self.assert_finds_true_shares(service, "gzip", "0", seconds=2, callers=("service::pack", "service::unpack"))


class InC(Scanning):
    def test_stripped_with_a_shared_zlib_and_with_one_built_in(self):
        self.call("strip", "-o", "shared", PROGRAMS / "mixed")
        self.call(*CC, "-O2", "-s", "-o", "built-in", ROOT / "tests/programs/mixed.c", "-l:libz.a", "-pthread")
        for program in "./shared", "./built-in":
            self.assert_finds_true_shares(program, "14000", seconds=5)

    def test_a_stripped_copy_that_cannot_be_told_is_named(self):
        (self.folder / "main.c").write_text("""#include <zstd.h>
            int main(void) { static unsigned in[1 << 18], out[1 << 19];
                for (unsigned i = 0; i < 1 << 18; i++) in[i] = i * i % 977 * i % 89;
                return ZSTD_isError(ZSTD_compress(out, sizeof out, in, sizeof in, 15)); }""")
        self.call(*CC, "-s", "-o", "packer", "main.c", "-l:libzstd.a")
        self.scan("--", "./packer")
        self.assertRegex(self.summary, r"Not seen: zstd in packer, which is stripped\. .* about [\d.]+ m?s of CPU time")
        self.assertTrue(self.profile("./packer")["sites"][0]["whole_frames"])
        self.assertNotIn("Not seen", self.result.stderr)

    def test_the_codecs_of_a_program_share_their_next_step(self):
        (self.folder / "in").write_bytes(log_text(500_000, 1))
        self.scan("--", "sh", "-c", "bsdtar -czf a in; bsdtar -cJf b --options compression-level=1 in")
        self.assertRegex(self.summary, r"Next step: # [^#]* of (xz and zlib|zlib and xz) in bsdtar comptrace run -- sh -c '[^']*' comptrace report ")
