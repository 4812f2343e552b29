"""From sources to an installation that stands alone, as a user or a packager gets there."""

import os
import shutil
import tarfile
import unittest

from support import BUILD, CC, ROOT, Case, log_text, total

# The tests' own build must not leak into these.
MAKE = ("env", "-u", "BUILD", "-u", "MAKEFLAGS", "-u", "MAKELEVEL", "make", "-s", f"-j{os.cpu_count()}")
CONSUMER = """#include <comptrace.h>
#include <zstd.h>
int main(void) {
    char out[99];
    return comptrace_label_set("from", "consumer") || ZSTD_isError(ZSTD_compress(out, 99, "abc", 3, 1)) ||
           !ZSTD_isError(ZSTD_compress(out, 1, "abc", 3, 1));
}
"""
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.19)
project(consumer C)
foreach(unsuitable 9999 0...<0.0.1)
  find_package(comptrace ${unsuitable} QUIET)
  if(comptrace_FOUND)
    message(FATAL_ERROR "${comptrace_VERSION} passed for ${unsuitable}")
  endif()
endforeach()
find_package(comptrace 0.1 REQUIRED)
find_package(comptrace REQUIRED)
add_link_options(LINKER:--as-needed)
add_executable(shared consumer.c)
target_link_libraries(shared PRIVATE comptrace::comptrace zstd)
add_executable(static consumer.c)
target_link_libraries(static PRIVATE comptrace::static libzstd.a)
"""


class Install(Case):
    def assert_is_profiled(self, program, shared, libraries):
        """Only a wrapper sees the call that fails."""
        self.call(program, env={"COMPTRACE_OUTPUT": "consumer.json", "LD_LIBRARY_PATH": str(libraries)})
        profile = self.load("consumer.json")
        (self.folder / "consumer.json").unlink()
        self.assertEqual((total(profile, "calls"), total(profile, "errors"), profile["sites"][0]["labels"]), (2, 1, {"from": "consumer"}))
        self.assertEqual("[libcomptrace.so.1]" in self.call("readelf", "-d", program).stdout, shared)

    def use(self, prefix, libraries, *pkg_config_options):
        command = prefix / "bin/comptrace"
        (self.folder / "log").write_bytes(log_text(100_000, 1))
        run = "env", f"XDG_CACHE_HOME={self.folder}", command, "run"
        self.call(*run, "--", "bsdtar", "--zstd", "-cf", "log.tar.zst", "log")
        self.assertEqual(total(self.load(), "compressed_bytes"), (self.folder / "log.tar.zst").stat().st_size)
        preloaded = self.call(*run, "-o", "/dev/null", "--", "printenv", "LD_PRELOAD").stdout
        self.assertEqual(preloaded.startswith(f"{libraries}/comptrace-run.d/"), " " not in str(prefix))
        self.assertTrue(os.access(libraries / "comptrace-run.d/signal-witness", os.X_OK))
        self.assertIn("function drawFlame", self.call(command, "report", "--format", "html", "comptrace.json").stdout)
        for page in "comptrace", "comptrace-report", "comptrace_ctl":
            self.assertIn("SYNOPSIS", self.call("man", "-M", prefix / "share/man", page).stdout)
        self.assertIn("comptrace save", (prefix / "lib/systemd/system/comptrace-save@.service").read_text().replace("'", ""))

        (self.folder / "consumer.c").write_text(CONSUMER)
        for package, codec in ("comptrace", "-lzstd"), ("comptrace-static", "-l:libzstd.a"):
            self.call(*CC, "consumer.c", *self.flags(package, *pkg_config_options, path=libraries / "pkgconfig"), codec)
            self.assert_is_profiled("./a.out", package == "comptrace", libraries)

        (self.folder / "CMakeLists.txt").write_text(CMAKE_LISTS)
        self.call("cmake", "-B", "cmake-build", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.call(*MAKE, "-C", "cmake-build")
        for name in "shared", "static":
            self.assert_is_profiled(f"cmake-build/{name}", name == "shared", "")

    def test_from_the_archive(self):
        archive, again = (self.call(*MAKE, "-C", ROOT, "dist", f"BUILD={self.folder / name}").stdout.strip() for name in ("dist", "again"))
        self.call("cmp", archive, again)
        with tarfile.open(archive) as tar:
            top, = {name.split("/")[0] for name in tar.getnames()}
        self.assertRegex(top, r"^comptrace-\d+\.\d+\.\d+$")
        self.call("tar", "-xf", archive)
        prefix = self.folder / "my prefix"
        self.call(*MAKE, "-C", top, "install", "CFLAGS=-O0", f"PREFIX={prefix}")
        shutil.rmtree(self.folder / top)
        self.assertEqual(self.call(prefix / "bin/comptrace", "--version").stdout, top.replace("-", " ") + "\n")
        self.use(prefix, prefix / "lib")

    @unittest.skipUnless((ROOT / ".git").exists(), "needs a git repository")
    def test_from_a_clone_staged_for_a_package_and_moved(self):
        self.call("git", "clone", "-q", "--depth=1", ROOT.as_uri(), "clone")
        self.call(*MAKE, "-C", "clone", "install", "CFLAGS=-O0", "PREFIX=/opt/c", f"DESTDIR={self.folder}/stage", umask=0o077)
        self.assertEqual(self.call("git", "-C", "clone", "status", "--porcelain").stdout, "")
        archive = self.call(*MAKE, "-C", "clone", "dist").stdout.strip()
        with tarfile.open(self.folder / "clone" / archive) as tar:
            self.assertEqual(sorted(member.name.partition("/")[2] for member in tar if not member.isdir()),
                             sorted(self.call("git", "-C", "clone", "ls-files").stdout.splitlines()))
        shutil.rmtree(self.folder / "clone")
        prefix = (self.folder / "stage/opt/c").rename(self.folder / "moved")
        self.assertEqual([path for path in prefix.rglob("*") if not path.stat().st_mode & 0o004], [])
        self.use(prefix, prefix / "lib", "--define-prefix")


class Manual(Case):
    def test_every_page_formats_without_a_warning(self):
        pages = [page for page in (BUILD / "man").glob("man*/*") if not page.is_symlink()]
        self.assertGreater(len(pages), 3)
        for page in pages:
            shown = self.call("man", "--warnings", "-l", page, env={"MANWIDTH": "80", "LC_ALL": "C.UTF-8"})
            self.assertEqual(shown.stderr, "", page)
            self.assertIn(f'"{page.stem} - ', self.call("lexgrog", page).stdout)
