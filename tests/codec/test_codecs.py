"""The wrappers as a whole. The C files beside this one test each."""

import json
import shutil
import sys

from codec_checks import CodecChecks
from support import BUILD, CC, EVERY_CALL, ROOT, Case, log_text, total

SCENARIOS = BUILD / "tests/codec"
PATCHING = {"BRIEFLY": "1", "LD_PRELOAD": str(BUILD / "libcomptrace-patch.so")}


class InstalledReleases(CodecChecks, Case):
    codecs = "zstd zlib lz4 brotli snappy xz bzip2 libdeflate igzip lzo".split()
    programs = SCENARIOS / "preload"


class Codecs(Case):
    def test_a_build_without_a_header_lacks_only_that_coder_and_says_so(self):
        (self.folder / "libdeflate.h").write_text("#error not installed\n")
        objects = [self.folder / "obj" / name for name in ("cli/engines/coders/libdeflate.o", "codec/libdeflate.o")]
        built = self.call("make", "-s", "-C", ROOT, f"BUILD={self.folder}", f"CPPFLAGS=-I{self.folder}", "CFLAGS=-O0", *objects, env={"MAKEFLAGS": ""})
        self.assertEqual(built.stderr, "replay and advise will lack libdeflate: libdeflate.h is missing. It is in libdeflate-dev.\n")
        self.assertEqual(self.call("nm", objects[0]).stdout, "")
        self.assertIn(" T ct_wrap_libdeflate_alloc_compressor_ex", self.call("nm", objects[1]).stdout)

    def test_a_copy_without_its_helpers_still_has_levels_and_ends(self):
        for codec, helpers in (("zstd", "ZSTD_versionNumber ZSTD_CCtx_getParameter ZSTD_getFrameProgression"),
                               ("brotli", "Brotli??coderVersion Brotli??coderIsFinished BrotliEncoderHasMoreOutput")):
            with self.subTest(codec):
                self.call("objcopy", "-w", *(f"-N{name}" for name in helpers.split()), SCENARIOS / "bare-static" / codec, codec)
                self.call(f"./{codec}", input=self.call(f"./{codec}").stdout, env=PATCHING)
        ends = []
        for program in "./brotli", SCENARIOS / "bare-static/brotli":
            self.comptrace("record", "--lossless", "-o", "a.rec", "--", program, "only-run")
            ends.append(json.loads(self.comptrace("replay", "--format", "json", "--speed", "0", "a.rec").stdout)["results"][0])
        self.assertEqual(*[(each["direction"], each["frames"], each["compressed_bytes"]) for each in ends])

    def test_lz4s_old_static_function_does_not_make_a_copy_look_inlined(self):
        (self.folder / "a.c").write_text("#include <lz4.h>\nstatic int LZ4_compress_destSize_extState(int size) { return size; }\n"
                                         'int main(void) { char out[99]; return !LZ4_compress_default("abc", out, LZ4_compress_destSize_extState(3), 99); }')
        self.call(*CC, "-O0", "a.c", "-l:liblz4.a")
        profile = self.profile("./a.out")
        self.assertEqual((total(profile, "uncompressed_bytes"), profile["meta"]["notes"]), (3, []))

    def test_doctor_sees_the_archive_in_a_program_that_uses_only_lz4s_frames(self):
        (self.folder / "a.c").write_text('#include <lz4frame.h>\nint main(void) { char out[99]; return !LZ4F_compressFrame(out, 99, "abc", 3, 0); }')
        self.call(*CC, "a.c", *self.flags("comptrace-static"), "-llz4")
        self.assertRegex(self.comptrace("doctor", "./a.out").stdout, r"(?m)^lz4 .*ld --wrap")

    def test_the_archive_needs_no_more_of_lzo_than_minilzo_has(self):
        (self.folder / "mini.c").write_text("".join(f"int lzo1x_{name}(void *a, long size, void *b, long *written) {{ *written = 1; return 0; }}\n"
                                                    for name in ("1_compress", "decompress", "decompress_safe")))
        (self.folder / "a.c").write_text('#include <lzo/lzo1x.h>\nint main(void) { lzo_uint n; unsigned char b[9] = ""; return lzo1x_1_compress(b, 3, b, &n, 0); }')
        self.call(*CC, "a.c", "mini.c", *self.flags("comptrace-static"))
        self.call("./a.out", env={"COMPTRACE_OUTPUT": "a.json"})
        self.assertEqual(total(self.load("a.json"), "uncompressed_bytes"), 3)

    def test_another_librarys_compress_is_left_alone(self):
        (self.folder / "own.c").write_text("double compress(double a, long b, long c, long d, long e, long f, long g, long h) { return a * h + b; }")
        (self.folder / "a.c").write_text("double compress(double, long, long, long, long, long, long, long);\n"
                                         "int main(void) { return compress(1.5, 1, 0, 0, 0, 0, 0, 4) + compress(1.5, 1, 0, 0, 0, 0, 0, 4) != 14; }")
        self.call(*CC, "-shared", "-fPIC", "own.c", "-o", "libown.so")
        self.call(*CC, "a.c", "./libown.so")
        self.assertEqual(self.profile("./a.out")["totals"], [])

    def test_the_archive_links_beside_a_shared_library_that_uses_other_codecs(self):
        (self.folder / "a.c").write_text("#include <elfutils/libdwfl.h>\n#include <lz4.h>\n"
                                         'int main(void) { char out[99]; return !dwfl_version(0) || !LZ4_compress_default("abc", out, 3, 99); }')
        ours = (*self.flags("comptrace-static"), "-l:liblz4.a")
        for linker in filter(lambda name: shutil.which(f"ld.{name}"), ("bfd", "gold", "lld")):
            last = (*ours, "-ldw", *(["-Wl,--gc-sections"] if linker == "lld" else []))
            for libraries in last, ("-ldw", *ours, "-lz", "-lbz2", "-llzma", "-lzstd"):
                with self.subTest(linker, libraries=libraries):
                    self.call(*CC, f"-fuse-ld={linker}", "a.c", *libraries)
                    self.call("./a.out", env={"COMPTRACE_OUTPUT": "a.json"})
                    self.assertEqual(total(self.load("a.json"), "uncompressed_bytes"), 3)
                    (self.folder / "a.json").unlink()

    def test_bsdtar_with_each_of_its_codecs(self):
        (self.folder / "log").write_bytes(log_text(400000, 1))
        self.call("bsdtar", "-cf", "plain.tar", "log")
        for flag, codec in ("--gzip", "zlib"), ("--bzip2", "bzip2"), ("--xz", "xz"):
            with self.subTest(codec):
                packed = self.profile("bsdtar", flag, "-cf", "a.tar", "log", options=EVERY_CALL)
                self.assertEqual([row["codec"] for row in packed["totals"]], [codec])
                self.assertEqual(total(packed, "uncompressed_bytes"), (self.folder / "plain.tar").stat().st_size)
                framing = 18 if codec == "zlib" else 0  # which libarchive writes itself
                self.assertEqual(total(packed, "compressed_bytes") + framing, (self.folder / "a.tar").stat().st_size)
                self.assert_sites_equal_totals(packed)

    def test_pythons_modules(self):
        script = "import zlib, bz2, lzma\nfor m in zlib, bz2, lzma: print(len(p := m.compress(b'ab' * 5000))); m.decompress(p)"
        profile = self.profile(sys.executable, "-c", script)
        sizes = dict(zip(("zlib", "bzip2", "xz"), map(int, self.result.stdout.split())))
        self.assertEqual({(row["codec"], row["direction"], row["uncompressed_bytes"], row["compressed_bytes"]) for row in profile["totals"]},
                         {(codec, way, 10000, size) for codec, size in sizes.items() for way in ("compress", "decompress")})
