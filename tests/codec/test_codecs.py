"""The wrappers as a whole. The C files beside this one test each."""

import re
import shutil
import sys
import unittest

from support import BUILD, CC, EVERY_CALL, LIBRARY, ROOT, Case, log_text, total

LIBRARIES = "zstd z lz4 brotlienc brotlidec snappy lzma bz2 deflate".split()


class Codecs(Case):
    def symbols(self, *arguments, kinds="TWi"):
        rows = (line.split()[-2:] for line in self.call("nm", *arguments).stdout.splitlines())
        return {row[1].split("@")[0] for row in rows if len(row) == 2 and row[0] in kinds}

    def exported(self):
        paths = (self.call(*CC, f"-print-file-name=lib{name}.so").stdout.strip() for name in LIBRARIES)
        return self.symbols("-D", *paths)

    def test_every_exported_function_is_wrapped_or_a_stated_choice(self):
        lines = (ROOT / "tests/codec/unwrapped.txt").read_text().splitlines()
        stated = re.compile("|".join(line for line in lines if line and not line.startswith("#")))
        wrapped, exported = self.symbols("-D", LIBRARY), self.exported()
        self.assertLessEqual({"deflate", "lzma_code", "BrotliDecoderDecompress"}, wrapped & exported)
        self.assertEqual(sorted(name for name in exported - wrapped if not stated.fullmatch(name)), [])

    def test_every_wrapper_has_a_scenario(self):
        programs = [*(BUILD / "tests/codec/preload").iterdir(), BUILD / "tests/preload/test_zstd"]
        untried = (self.symbols("-D", LIBRARY) & self.exported()) - self.symbols("-D", *programs, kinds="U")
        self.assertEqual(sorted(untried), [])

    def test_a_build_without_a_header_leaves_that_codec_out_and_says_so(self):
        (self.folder / "lzma.h").write_text("#error not installed\n")
        objects = [self.folder / "obj/codec" / name for name in ("xz.o", "xz.archive.o", "bzip2.o")]
        built = self.call("make", "-s", "-C", ROOT, f"BUILD={self.folder}", f"CPPFLAGS=-I{self.folder}", *objects, env={"MAKEFLAGS": ""})
        self.assertEqual(built.stderr, "Building without xz: lzma.h is missing. It is in liblzma-dev.\n")
        self.assertEqual(self.symbols(*objects[:2]), set())
        self.assertIn("BZ2_bzCompress", self.symbols(objects[2]))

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
