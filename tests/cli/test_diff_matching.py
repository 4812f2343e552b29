"""comptrace diff follows a site through other codecs and builds, and does not follow what is another site."""

import json
import re

from profiles import native, with_stacks
from support import CC, Case

SOURCE = """#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
char in[99999], out[99999];
volatile size_t sum;
PADDING
INLINE void pack_zlib(size_t size) { uLongf room = sizeof out; sum += compress2(out, &room, in, size, 6); }
INLINE void pack_zstd(size_t size, int level) { sum += ZSTD_compress(out, sizeof out, in, size, level); }
INLINE void pages(void) { PAGES; sum++; }
INLINE void logs(void) { pack_zstd(900, 3); sum++; }
INLINE void keys(void) { pack_zstd(100, 3); sum++; }
#define APART __attribute__((noinline))
APART void serve(void) { pages(); sum++; }
APART void tidy(void) { logs(); keys(); sum++; }
int main(int argc, char **argv) {
    for (int i = 0, at = 0; at < 90000; i++) at += sprintf(in + at, "item %d, ", i * i % 977);
    for (int i = 0; i < atoi(argv[1]); i++) serve(), tidy();
}"""
PAGES, LOGS, KEYS = 8000, 900, 100


class Builds(Case):
    def build(self, name, *flags, pages=f"pack_zstd({PAGES}, 9)", inline="noinline", padding="", program="shop"):
        (self.folder / "shop.c").write_text(SOURCE.replace("PADDING", padding).replace("PAGES", pages))
        self.call(*CC, "-O1", "-w", f"-DINLINE=static inline __attribute__(({inline}))", "shop.c", "-o", program, *flags, "-lzstd", "-lz")
        return self.run_as(name, program)

    def run_as(self, name, program="shop", rounds=10):
        self.comptrace("run", "-o", name, "--", f"./{program}", str(rounds))
        return name

    def rows(self, old, new):
        """By the bytes of an old round, which tell what is in a row."""
        sites = json.loads(self.comptrace("diff", "--format", "json", old, new).stdout)["sites"]
        self.assertEqual({row["status"] for row in sites}, {"both"})
        self.assertEqual(len({row["site"] for row in sites}), len(sites))
        return {row["uncompressed_bytes"]["old"] / 10: row for row in sites}

    def assert_followed(self, old, new, algorithm, matched_by, sizes=(PAGES, LOGS, KEYS), growth=1):
        rows = self.rows(old, new)
        self.assertEqual({size: row["uncompressed_bytes"]["new"] for size, row in rows.items()}, {size: 10 * growth * size for size in sizes})
        self.assertEqual([rows[PAGES][key] for key in ("old_algorithm", "new_algorithm", "matched_by")], ["zstd:9", algorithm, matched_by])
        return rows

    def test_a_site_is_followed_through_codecs_lines_inlining_and_stripping(self):
        faster, padding = f"pack_zstd({PAGES}, 1)", "\n\n\nint more(int n) { return n * 7 + puts(in); }\n"
        self.build("old", "-g")
        self.call("strip", "shop")
        self.run_as("stripped")
        with self.subTest("the same build, stripped"):
            for pair in ("old", "stripped"), ("stripped", "old"):
                self.assertEqual(self.assert_followed(*pair, "zstd:9", "address")[LOGS]["site"], "shop: pack_zstd < logs < tidy < main")
            self.assert_followed("stripped", "stripped", "zstd:9", "name")
        with self.subTest("moved lines, inlined with debug information, and another name"):
            self.build("new", "-g", pages=faster, inline="always_inline", padding=padding, program="shop-2")
            self.assert_followed("old", "new", "zstd:1", "name")
        with self.subTest("inlined without it"):
            rows = self.assert_followed("old", self.build("new", pages=faster, inline="always_inline"), "zstd:1", "similar stack", (PAGES, LOGS + KEYS))
            self.assertEqual((rows[PAGES]["old_site"], rows[PAGES]["new_site"]), ("shop: pack_zstd < pages < serve < main", "shop: serve < main"))
        with self.subTest("another codec, through a function of its own"):
            self.assert_followed("old", self.build("new", "-g", pages=f"pack_zlib({PAGES})"), "zlib:6", "similar stack")
            text = self.comptrace("diff", "old", "new").stdout
            self.assertEqual(len(re.findall(r"(?m)^zstd:9 → zlib:6 .*s → .*s .*x → .*x .* pack_zlib < pages", text)), 1, text)
            self.assertNotRegex(text, "vanished|, new")
        with self.subTest("rebuilt, inlined and stripped, with another codec and a longer run"):
            self.build("new", "-s", pages=f"pack_zlib({PAGES})", inline="always_inline", padding=padding)
            self.run_as("longer", rounds=90)
            for old in "old", "stripped":
                self.assert_followed(old, "new", "zlib:6", "work")
                self.assert_followed(old, "longer", "zlib:6", "work", growth=9)


def site(stack, size=4000, calls=1000, codec="zstd", level=3, ratio=4, **changes):
    """A stack is written as "inner outer", with a number for the offset of a frame without a name."""
    frames = [{**native(None), "offset": int(name)} if name.isdigit() else native(name.replace("_", " ") if "(" in name else name) for name in stack.split()]
    return frames, {"codec": codec, "level": level, "algorithm": f"{codec}:{level}", "calls": calls, "samples": calls, "uncompressed_bytes": size * calls,
                    "compressed_bytes": size * calls // ratio, "time_ns": size * calls * 5, "stderr": {}, **changes}


class Stacks(Case):
    def save(self, name, *sites):
        content = with_stacks(*(frames for frames, _ in sites))
        for written, frame in zip(content["frames"], (frame for frames, _ in sites for frame in frames)):
            written["offset"] = frame.get("offset", 16)
        content["modules"][0]["build_id"] = name.encode().hex()
        totals = {}
        for written, (_, figures) in zip(content["sites"], sites):
            written.update(figures, ratio_uncompressed_bytes=figures["uncompressed_bytes"], ratio_compressed_bytes=figures["compressed_bytes"])
            total = totals.setdefault((written["codec"], written["direction"]), {"codec": written["codec"], "direction": written["direction"], "errors": 0})
            for key in "calls", "uncompressed_bytes", "compressed_bytes":
                total[key] = total.get(key, 0) + figures[key]
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(json.dumps({**content, "totals": [*totals.values()]}))
        return name

    def diff(self, old, new, *flags, status=0):
        return json.loads(self.comptrace("diff", "--format", "json", *flags, self.save("old", *old), self.save("new", *new), status=status).stdout)

    def calls(self, old, new):
        return sorted((row["calls"]["old"], row["calls"]["new"]) for row in self.diff(old, new)["sites"])


class Matching(Stacks):
    def test_a_caller_is_followed_whatever_its_work(self):
        for old, new in ((site("put main"), site("put main", 50, 7, "lz4")),
                         (site("db::put(int) main"), site("db::put(long,_bool) main", 50, 7)),
                         (site("void_db::put<int>(int) main"), site("void_db::put<long>(long) main", 50, 7)),
                         (site("db::put::h0123456789abcdef main"), site("db::put::hfedcba9876543210 main", 50, 7))):
            other = site("other main", calls=9000)
            self.assertEqual(self.calls([old, other], [new, other]), [(1000, 7), (9000, 9000)], new)

    def test_other_sites_are_not_taken_for_it(self):
        outer = " a b c d e f g h main"
        for old, new in ((site("put main"), site("get main", calls=1001)),
                         (site("put main"), site("get main", calls=1001, codec="lz4")),
                         (site("put" + outer), site("get" + outer, calls=1001)),
                         (site("pack put main"), site("pack get main", calls=1001)),
                         (site("put main"), site("main", 50, 1001)),
                         (site("put main"), site("put main", calls=1001, codec="lz4", direction="decompress")),
                         (site("put main", labels={"tenant": "a"}), site("put main", calls=1001, codec="lz4", labels={"tenant": "b"})),
                         (site("put main"), site("1 2", 50, 1001))):
            other = site("other start", calls=9000)
            self.assertEqual(self.calls([old, other], [new, other]), [(0, 1001), (1000, 0), (9000, 9000)], new)

    def test_a_long_stack_may_lose_one_frame_and_gain_its_neighbour(self):
        self.assertEqual(self.calls([site("pack put a b c d e f main")], [site("pack add a b c d e f main")]), [(1000, 1000)])

    def test_a_site_joins_a_row_that_was_there_only_if_its_work_went_there(self):
        for moved, kept in (site("put main", calls=500), "main"), (site("put main", calls=500, codec="lz4"), "put main"):
            self.assertEqual(self.calls([moved, site(kept)], [site(kept, calls=1500)]), [(1500, 1500)])
            self.assertEqual(self.calls([site(kept, calls=1500)], [moved, site(kept)]), [(1500, 1500)])
            self.assertEqual(self.calls([moved, site(kept)], [site(kept)]), [(500, 0), (1000, 1000)])

    def test_stripped_sites_go_by_their_work_and_twins_are_added_up(self):
        old = site("1 9", calls=100), site("2 9", calls=200), site("3 9", 50), site("4 9", 50)
        new = site("5 8", 50), site("3 8", calls=200, level=1), site("2 8", calls=100), site("1 8", 50)
        self.assertEqual(self.calls(old, new), [(100, 100), (200, 200), (2000, 2000)])

    def test_stripped_sites_that_were_inlined_into_one_are_not_paired_by_a_like_call_size(self):
        old = site("1 9", 1000), site("2 9", 100), site("3 9", 2000), site("4 9", 6000, 1001)
        self.assertEqual(self.calls(old, [site("main", 1033, 3000, level=1), site("put main", 6000, 1001)]), [(1001, 1001), (3000, 3000)])

    def test_a_row_says_if_it_has_several_settings(self):
        self.save("old", site("put main", level=19), site("put main", calls=10, level=1))
        self.assertRegex(self.comptrace("diff", "old", self.save("new", site("put main", codec="lz4"))).stdout, r"\nzstd:19\+ → lz4:3 ")

    def test_a_stream_is_followed_as_a_whole(self):
        old = site("write main", codec="zlib", stream_group=1), site("close main", 0, 10, "zlib", stream_group=1)
        new = site("write main", stream_group=2), site("flush main", 0, 20, stream_group=2)
        self.assertEqual(self.calls(old, new), [(1010, 1020)])

    def test_a_codec_does_not_fail_for_a_site_that_changed_to_it(self):
        old = site("put main"), site("log main", codec="lz4")
        self.diff(old, (site("put main", codec="lz4"), old[1]), "--fail-above", "5")
        result = self.diff(old, (site("put main", codec="lz4", ratio=2), old[1]), "--fail-above", "5", status=1)
        self.assertEqual([(row["site"], row["old_algorithm"], row["new_algorithm"]) for row in result["sites"] if row["ratio"]["regression"]],
                         [("db: put < main", "zstd:3", "lz4:3")])

    def test_more_sites_than_are_compared_each_with_each(self):
        rows = self.diff(*([site(f"{start + i} 9", calls=100 + i) for i in range(300)] for start in (1000, 2000)))["sites"]
        self.assertEqual({(row["status"], row["calls"]["change_percent"]) for row in rows}, {("both", 0)})


class Verdicts(Stacks):
    def repeats(self, name, *sites):
        for run, noise in enumerate((1, 1.01, 0.99)):
            self.save(f"{name}/{run}", *((frames, {**figures, "time_ns": figures["time_ns"] * noise}) for frames, figures in sites))
        return name

    def test_the_first_line_says_what_happened(self):
        old = self.repeats("old", site("put main"))
        for changes, verdict in (({}, "No clear change: elapsed time +0.0%; ratio the same."),
                                 ({"time_ns": 2.01e7}, "No clear change: elapsed time +0.5% (may be chance); ratio the same."),
                                 ({"time_ns": 1e7, "ratio": 2}, "Faster but larger: elapsed time -50.0%; ratio -50.0%."),
                                 ({"time_ns": 4e7, "ratio": 2}, "Slower and larger: elapsed time +100.0%; ratio -50.0%."),
                                 ({"ratio": 5}, "Smaller: elapsed time +0.0%; ratio +25.0%."),
                                 ({"calls": 500}, "Less work: elapsed time -50.0%, per byte +0.0%; ratio the same."),
                                 ({"calls": 4000, "time_ns": 4e7}, "Faster: elapsed time +100.0%, per byte -50.0%; ratio the same.")):
            self.assertEqual(self.comptrace("diff", old, self.repeats("new", site("put main", **changes))).stdout.splitlines()[0], verdict)
        self.assertEqual(json.loads(self.comptrace("diff", "--format", "json", "old/0", "new/0").stdout)["verdict"],
                         "Seems faster: elapsed time +100.0%, per byte -50.0% (unproven); ratio the same.")

    def test_the_cost_for_each_byte_can_be_judged_alone(self):
        old = self.repeats("old", site("put main"))
        for changes, failing in (({"calls": 2000}, "all time"), ({"calls": 500, "time_ns": 1.5e7}, "per-byte time-per-byte"),
                                 ({"calls": 400, "ratio": 2}, "all per-byte ratio")):
            new = self.repeats("new", site("put main", **changes))
            for what in "all", "time", "per-byte", "time-per-byte", "ratio":
                fails = what in failing.split()
                text = self.comptrace("diff", "--fail-above", "10", "--judge", what, old, new, status=int(fails)).stdout
                self.assertEqual((text.startswith("FAILS. "), text.count("\nFAILS ")), (fails, fails))
        self.comptrace("diff", "--fail-above", "10", "--judge", "per-byte", "old/0", self.save("single", site("put main", time_ns=9e9)))
        self.assertIn("needs --fail-above", self.refused("diff", "--judge", "ratio", old, old))

    def test_a_shift_of_work_between_sites_is_no_change_in_their_cost(self):
        def costly(calls, stack="pack main"):
            return site(stack, calls=calls, ratio=2, time_ns=4000 * calls * 50)
        old = self.repeats("old", site("put main"), costly(100))
        text = self.comptrace("diff", "--fail-above", "10", "--judge", "per-byte", old, self.repeats("new", site("put main"), costly(1000))).stdout
        self.assertRegex(text, r"(?s)\APasses. More work: .*per byte \+202.5%.*Work shifted")
        self.comptrace("diff", "--fail-above", "10", "--judge", "per-byte", old, self.repeats("new", site("put main"), costly(100), costly(900, "more main")), status=1)

    def test_many_sites_do_not_hide_the_totals_time(self):
        for name, time in ("old", 1e7), ("new", 0.85e7):
            self.repeats(name, *(site(f"put{i} main", time_ns=time) for i in range(200)))
        text = self.comptrace("diff", "old", "new").stdout
        self.assertTrue(text.startswith("Faster: elapsed time -15.0%;"), text)
        self.assertLess(len(text.splitlines()), 15)

    def test_no_interval_goes_below_nothing(self):
        old = site("put main", stderr={"calls": 900}, samples=5), site("get main", stderr={"calls": 900}, samples=5)
        for row in self.diff(old, [site("put main", calls=10, stderr={"calls": 10}, samples=1)])["sites"]:
            self.assertEqual(row["calls"]["interval_percent"][0], -100)

    def test_titles_show_the_callers_that_tell_sites_apart(self):
        way = "db::Pack(int) " + " ".join(f"db::Table::StepNumber{i}()" for i in range(9))
        self.save("old", site(f"{way} db::Flush::Run() main"), site(f"{way} db::Compact::Run() main", calls=900))
        self.assertEqual(re.findall(r"Pack.*", self.comptrace("diff", "old", "old").stdout),
                         ["Pack < … < Flush::Run", "Pack < … < Compact::Run"])

    def test_a_side_without_calls(self):
        self.save("old", site("put main"))
        (self.folder / "none").write_text(json.dumps({**self.load("old"), "sites": [], "totals": []}))
        for pair, verdict in (("old", "none"), "Only the old runs"), (("none", "old"), "Only the new runs"), (("none", "none"), "No run"):
            for flags in (), ("--details",), ("--format", "json"):
                self.assertIn(f"{verdict} called a codec.", self.comptrace("diff", *flags, *pair).stdout)
