"""The `threads` option, and the reports that go by it."""

import json
import shutil

from support import CC, EVERY_CALL, PROGRAMS, ROOT, Case

POOLS = PROGRAMS / "pools"
BY_THREAD = *EVERY_CALL, "--threads", "on"
UNNAMED = "lack their thread's name"

HOST = r"""#include "tests/hosts/filter.h"
#include <comptrace.h>
static void pack(size_t size) { char out[99]; CHECK(!ZSTD_isError(ZSTD_compress(out, 99, "abcdefghi", size, 1))); }
int main(int argc, char **argv) {
    char wide[COMPTRACE_LABEL_BYTES - 8] = "";
    memset(wide, 'w', sizeof wide - 1);
    prctl(PR_SET_NAME, "io-1");
    pack(1);
    prctl(PR_SET_NAME, "renamed");
    comptrace_label_set("a", "1"), comptrace_label_set("z", "2"), pack(2);
    comptrace_label_set("thread", "mine-1"), pack(3), comptrace_labels_clear();
    CHECK(comptrace_ctl("threads", NULL, NULL, &(uint64_t){ 0 }, 8) == 0), pack(4);
    CHECK(comptrace_ctl("threads", NULL, NULL, &(uint64_t){ 1 }, 8) == 0);
    if (argv[argc - 1][0] == 'w') CHECK(comptrace_label_set("k", wide) == 0);
    if (argv[argc - 1][0] == 'f') install_by_prctl(ONE_THREAD);
    pack(5);
    syscall(SYS_exit_group, 0);
}"""


class Threads(Case):
    def bytes_by(self, key, *words):
        groups = self.report("--group-by", key, *words, "comptrace.json")["groups"]
        return {group[key]: group["uncompressed_bytes"] for group in groups}

    def test_it_is_off_unless_asked_for_and_reports_say_how_to_ask(self):
        profile = self.profile(POOLS, "flush-1", "compact-1", options=EVERY_CALL)
        self.assertEqual([site["labels"] for site in profile["sites"] if site["labels"]], [])
        self.assertIn("--threads on", self.comptrace("report", "--group-by", "thread", "comptrace.json").stderr)
        self.assertIn("--threads on", self.comptrace("report", "--thread", "flush-1", "comptrace.json").stdout)

    def test_the_threads_of_a_pool_share_a_name(self):
        names = {"flush-*": ("flush-1", "flush-22"), "rocksdb:low*": ("rocksdb:low0",), "io[*]": ("io[3]", "io[14]"), "s3-reader": ("s3-reader",),
                 "Thread-*": ("Thread-7 (send_reply)", "Thread-123 (send_reply)", "Thread-4"), "*": ("17",), "": ("",), "gc (young)": ("gc (young)",),
                 "pool-2-thread-*": ("pool-2-thread-9", "pool-2-thread-10")}
        given = [name for pool in names.values() for name in pool]
        shutil.copy(POOLS, self.folder / "server2")
        self.assert_sites_equal_totals(self.profile("./server2", *given, options=BY_THREAD))
        self.assertEqual(self.bytes_by("thread"), {"server2": 1, **{
            folded: sum(1000 * (1 + given.index(name)) for name in pool) for folded, pool in names.items()}})

    def test_the_filter_takes_a_name_as_shown_or_as_given_or_a_pattern(self):
        self.profile(POOLS, "flush-1", "flush-2", "io[3]", "a-very-long-name-5", options=BY_THREAD)
        for wanted, size in ("flush-*", 3000), ("flush-9", 3000), ("*u*", 3000), ("io[*]", 3000), ("a-very-long-name-6", 4000), ("pools", 1), ("flush", 0):
            self.assertEqual(sum(self.bytes_by("codec", "--thread", wanted).values()), size, wanted)
        self.assertEqual(self.bytes_by("thread", "--thread", "pools", "--thread", "io[1]"), {"io[*]": 3000, "pools": 1})

    def test_the_name_is_in_every_report_and_is_only_text(self):
        self.profile(POOLS, "a;\033[2J\udcff-1", options=(*BY_THREAD, "--live", "live"))
        for words in (("report", "live"), ("top", "--every", "0.01", "live"), ("diff", "live", "comptrace.json"), ("report", "--group-by", "thread", "live")):
            self.assertIn(r"a;\x1b[2J\xff-*", self.comptrace(*words).stdout, words)
        self.assertIn(r"pools;thread=a:\x1b[2J\xff-*;", self.comptrace("report", "--format", "folded", "live").stdout)
        self.assertEqual([json.loads(line)["labels"]["thread"] for line in self.comptrace("tail", "live").stdout.splitlines()], [r"a;\x1b[2J\xff-*", "pools"])

    def test_beside_the_hosts_own_labels_and_filter(self):
        (self.folder / "host.c").write_text(HOST)
        self.call(*CC, "-D_GNU_SOURCE", f"-I{ROOT}", '-DPLUGIN_DIRECTORY=""', "host.c", *self.flags("comptrace"), "-lzstd", "-o", "host")
        for way, last in ("plain", {"thread": "renamed"}), ("wide", {"k": "w" * 247}), ("filtered", {}):
            profile = self.profile("./host", way, options=BY_THREAD)
            self.assertEqual({site["uncompressed_bytes"]: site["labels"] for site in profile["sites"]},
                             {1: {"thread": "io-*"}, 2: {"a": "1", "thread": "renamed", "z": "2"}, 3: {"a": "1", "thread": "mine-1", "z": "2"}, 4: {}, 5: last})
            self.assertEqual(sum(UNNAMED in note for note in profile["meta"]["notes"]), way != "plain")
