"""Calls and streams that began before the library was switched on."""

import sys

from support import BUILD, EVERY_CALL, PATCH_LIBRARY, Case, functions, total

PROGRAMS = BUILD / "tests/codec"
CODECS = "zlib zstd lz4 brotli snappy xz bzip2".split()
EVERY_CALL_VARIABLES = {"COMPTRACE_MODE": "calls", "COMPTRACE_PERIOD": "1", "COMPTRACE_OUTPUT": "own.json"}


class EarlierCalls(Case):
    def profiles(self, *words):
        for program, patch in ("switching", "1"), ("switching", "0"), ("switching.built-in", "1"):
            yield (program, patch), self.profile(PROGRAMS / program, *words, options=(*EVERY_CALL, "--patch", patch))
        self.call(PROGRAMS / "switching.archive", *words, env=EVERY_CALL_VARIABLES)
        yield "archive", self.report("own.json")

    def test_no_site_starts_inside_a_call_that_was_under_way(self):
        for way, profile in self.profiles():
            with self.subTest(way):
                # The archive lets zstd's hooks report such a frame, which is whole.
                sites = [site for site in profile["sites"] if not (way == "archive" and site.get("whole_frames"))]
                self.assertEqual({(site["codec"], functions(profile, site)[0]) for site in sites}, {(codec, f"use_{codec}") for codec in CODECS})
                self.assertEqual([row for row in profile["totals"] if row["uncompressed_bytes"] != 1000 * row["calls"]], [])

    def test_the_calls_under_gzwrite_count_at_once(self):
        for way, profile in self.profiles("gzwrite"):
            with self.subTest(way):
                self.assertEqual(total(profile, "uncompressed_bytes"), 100000)

    def test_so_do_those_under_a_function_that_dlsym_took_past_the_exported_name(self):
        script = """from ctypes import *
CDLL(None).comptrace_enable()
assert CDLL("libz.so.1").compress(create_string_buffer(99), byref(c_ulong(99)), b"a" * 1000, c_ulong(1000)) == 0"""
        totals = [total(self.profile(sys.executable, "-c", script, options=("--patch", "0", "--enabled", enabled)), "uncompressed_bytes")
                  for enabled in "10"]
        if not totals[0]:
            self.skipTest("this zlib's inner calls are hidden")
        self.assertEqual(totals, [1000, 1000])


class EarlierStreams(Case):
    def finish_stream(self, kind):
        (self.folder / "own.json").unlink(missing_ok=True)
        printed = self.call(PROGRAMS / "open_streams", PATCH_LIBRARY, kind, env={**EVERY_CALL_VARIABLES, "COMPTRACE_CLOCK": "cpu"}).stdout
        return self.load("own.json"), [int(word) for word in printed.split()]

    def test_they_have_exact_bytes_and_no_guessed_level(self):
        xz = [f"xz {form} {role}" for form in ("stream", "alone", "raw1", "raw2") for role in ("encoder", "decoder")]
        for kind in *"zlib bzip2 zstd brotli lz4 libdeflate".split(), *xz, "xz auto decoder", "xz threads", "xz chain encoder":
            with self.subTest(kind):
                profile, sizes = self.finish_stream(kind)
                row, = profile["totals"]
                decodes = "decoder" in kind
                self.assertEqual((row["codec"], row["direction"]), (kind.split()[0], "decompress" if decodes else "compress"))
                self.assertEqual([row["uncompressed_bytes"], row["compressed_bytes"]], sizes[::-1] if decodes else sizes)
                # zstd's context is asked.
                self.assertEqual({site.get("level") for site in profile["sites"]}, {2 if kind == "zstd" else None})
                self.assertEqual(["worker threads" in note for note in profile["meta"]["notes"]], [True] * ("threads" in kind))

    def test_an_xz_coder_of_another_kind_is_left_out_with_a_note(self):
        self.call(PROGRAMS / "open_streams", PATCH_LIBRARY, "xz chain decoder", env={"COMPTRACE_LIVE": "a.live", "COMPTRACE_CLOCK": "cpu"})
        profile = self.report("a.live")
        self.assertEqual(profile["totals"], [])
        self.assertIn("set-up was not seen", *profile["meta"]["notes"])
