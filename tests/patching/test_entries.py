"""Patched entries, on a toy codec that is built in every way and given awkward first instructions."""

import itertools
import shutil
import unittest
from pathlib import Path

from support import CC, EMULATOR, EVERY_CALL, PATCH_LIBRARY, Case, functions, total

HERE = Path(__file__).resolve().parent
HOST, CODEC = HERE / "toy_host.c", HERE / "toy_codec.c"

# Each becomes LZ4_decompress_safe, with the work done by toy_decompress. The size is the third argument.
X86_ENTRIES = {
    "a short branch": "test %edx, %edx; je 1f; jmp toy_decompress; 1: xor %eax, %eax; ret",
    "a long branch": "test %edx, %edx; {disp32} jne toy_decompress; xor %eax, %eax; ret",
    "a landing pad": "endbr64; test %edx, %edx; jne toy_decompress; xor %eax, %eax; ret",
    "data, and a number after its distance": "cmpl $77, constant(%rip); je toy_decompress; ud2",
    "a call": "push %rax; call toy_decompress; pop %rcx; ret",
    "a call through memory": "push %rax; call *pointer(%rip); pop %rcx; ret",
    "only a jump": "jmp toy_decompress",
    "a jump through memory": "jmp *pointer(%rip)",
    "a short jump before padding": "jmp near; .size LZ4_decompress_safe, 2; .nops 14; near: jmp toy_decompress",
}
X86_REFUSED = {
    "xor %eax, %eax; 1: inc %eax; cmp $3, %eax; jne 1b; jmp toy_decompress": "jumps into its own first bytes",
    "xor %eax, %eax; 1: inc %eax; .nops 200; cmp $3, %eax; jne 1b; jmp toy_decompress": "jumps into its own first bytes",
    "jrcxz 1f; .nops 8; 1: jmp toy_decompress": "an instruction that cannot be moved",
    "jmp near; .size LZ4_decompress_safe, 2; near: jmp toy_decompress": "too short to hold a jump",
    "jmp 1f; int3; .nops 8; 1: jmp toy_decompress": "a debugger or another tool has changed",
}
ARM_ENTRIES = {
    "a branch on a register": "cbz w2, 1f; b toy_decompress; 1: mov w0, 0; ret",
    "a branch on a bit": "tbz w2, 31, toy_decompress; udf 0",
    "a landing pad": "hint 34; cbnz w2, toy_decompress; mov w0, 0; ret",
    "a signed return address": "hint 25; stp x29, x30, [sp, -16]!; bl toy_decompress; ldp x29, x30, [sp], 16; hint 29; ret",
    "a page": "adrp x9, pointer; ldr x16, [x9, :lo12:pointer]; br x16",
    "an address": "adr x16, toy_decompress; br x16",
    "only a jump": "b toy_decompress",
}
ARM_REFUSED = {
    "1: tbz w3, 31, 2f; neg w3, w3; b 1b; 2: b toy_decompress": "jumps into its own first bytes",
    "ldr w9, constant; b toy_decompress": "an instruction that cannot be moved",
}


class Toy(Case):
    def traced(self, *options):
        """Runs a.out bare and profiled, which must print the same first line."""
        self.bare = self.call(*EMULATOR, "./a.out").stdout
        preload = ["-E", f"LD_PRELOAD={PATCH_LIBRARY}"] if EMULATOR else []
        profile = self.profile(*EMULATOR, *preload, "./a.out", options=options)
        self.assertEqual(self.result.stdout.splitlines()[0], self.bare.splitlines()[0])
        return profile

    def assert_exact(self, profile):
        self.assertEqual([total(profile, field, way) for way in ("compress", "decompress") for field in ("calls", "uncompressed_bytes")],
                         [40, 40000, 41, 40000])

    def assert_refused(self, profile, reason):
        self.assertEqual(profile["totals"], [])
        self.assertRegex(" ".join(profile["meta"]["notes"]), f"lz4 in a.out is not patched: [^.]*{reason}")


class Entries(Toy):
    def setUp(self):
        super().setUp()
        self.is_arm = "aarch64" in self.call(*CC, "-dumpmachine").stdout
        self.call(*CC, "-O2", "-c", "-DSHOW_CODE", "-DDECOMPRESS=toy_decompress", HOST, CODEC)

    def build(self, entry):
        size = "" if ".size" in entry else ".size LZ4_decompress_safe, . - LZ4_decompress_safe"
        (self.folder / "entry.s").write_text("\n".join([
            ".globl LZ4_decompress_safe", ".type LZ4_decompress_safe, %function", ".balign 16", "LZ4_decompress_safe:", entry, size,
            ".data", ".balign 8", "pointer: .quad toy_decompress", "constant: .long 77", '.section .note.GNU-stack, "", %progbits', ""]))
        self.call(*CC, "toy_host.o", "toy_codec.o", "entry.s")

    def test_first_instructions_that_are_moved(self):
        for name, entry in (ARM_ENTRIES if self.is_arm else X86_ENTRIES).items():
            self.build(entry)
            with self.subTest(name):
                self.assert_exact(self.traced())
                self.assertNotEqual(self.result.stdout, self.bare)
                self.assertEqual(self.traced("--enabled", "0")["totals"], [])

    def test_a_refusal_leaves_the_whole_copy_untouched_and_is_named(self):
        for entry, reason in (ARM_REFUSED if self.is_arm else X86_REFUSED).items():
            self.build(entry)
            with self.subTest(entry):
                self.assert_refused(self.traced(), reason)
                self.assertEqual(self.result.stdout, self.bare)
                if not EMULATOR:
                    self.assertIn(reason, " ".join(self.comptrace("doctor", "./a.out", status=1).stdout.split()))

    def test_a_caller_keeps_the_registers_that_gcc_knows_to_be_free(self):
        (self.folder / "both.c").write_text(f'#include "{CODEC}"\n#include "{HOST}"\n')
        self.call(*CC, "-O2", "both.c")
        for options in EVERY_CALL, ("--warmup", "0"):
            self.assert_exact(profile := self.traced(*options))
        self.traced("--enabled", "0")
        profile = self.traced(*EVERY_CALL)
        self.assertTrue(all("main" in functions(profile, site) for site in profile["sites"]))

    def test_a_call_at_the_very_top_of_a_coroutines_stack(self):
        (self.folder / "a.c").write_text(f"""#include "{CODEC}"
            #include <stdio.h>
            #include <sys/mman.h>
            #include <ucontext.h>
            static ucontext_t outer, inner;
            static char out[9];
            static void unpack(void) {{ out[8] = (char)LZ4_decompress_safe("\\3a", out, 2, 8); }}
            int main(void) {{
                char *stack = mmap(0, 2 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                getcontext(&inner);
                inner.uc_stack = (stack_t){{ .ss_sp = stack, .ss_size = 1 << 16 }}, inner.uc_link = &outer;
                makecontext(&inner, unpack, 0);
                return mprotect(stack + (1 << 16), 1 << 16, PROT_NONE) || swapcontext(&outer, &inner) || puts(out) < 0; }}""")
        self.call(*CC, "-O2", "a.c")
        self.assertEqual(total(self.traced(), "uncompressed_bytes", "decompress"), 3)


@unittest.skipIf(EMULATOR, "needs the machine's own compilers")
class Compilers(Toy):
    def compilers(self):
        return filter(shutil.which, ("gcc", "clang"))

    def test_each_level_of_optimisation_with_and_without_landing_pads(self):
        pads = "-mbranch-protection=standard" if "aarch64" in self.call(*CC, "-dumpmachine").stdout else "-fcf-protection=full"
        for compiler, level, more in itertools.product(self.compilers(), "0123s", ([], [pads, "-no-pie"])):
            with self.subTest(compiler=compiler, level=level, more=more):
                self.call(compiler, f"-O{level}", *more, HOST, CODEC)
                profile = self.traced()
                self.assert_exact(profile)
                self.assertEqual(profile["meta"]["notes"], [])
                self.assertTrue(all("main" in functions(profile, site) for site in profile["sites"]))

    def test_link_time_optimisation_is_exact_or_says_why_not(self):
        for compiler, flags, reason in (
                ("gcc", "-O3", "made clones of its functions"), ("gcc", "-O2 -fno-ipa-cp -fno-ipa-sra", None), ("gcc", "-O2 -rdynamic", None),
                ("clang", "-O2", "clang may have changed their parameters"), ("clang", "-O2 -rdynamic", None),
                ("clang", "-O2 -fuse-ld=lld", "clang may have changed their parameters")):
            with self.subTest(compiler=compiler, flags=flags):
                if not shutil.which(compiler) or ("lld" in flags and not shutil.which("ld.lld")):
                    self.skipTest(f"needs {compiler}")
                self.call(compiler, "-flto", *flags.split(), HOST, CODEC)
                if reason:
                    self.assert_refused(self.traced(), reason)
                    self.call("strip", "-g", "a.out")
                profile = self.traced()
                self.assert_refused(profile, reason) if reason else self.assert_exact(profile)
                self.assertEqual("calls that were inlined" in "".join(profile["meta"]["notes"]), "-fno-ipa-cp" in flags)

    def test_names_that_a_linker_has_hidden(self):
        (self.folder / "map").write_text("{ global: toy_main; local: *; };")
        (self.folder / "main.c").write_text("int toy_main(int, char **); int main(int argc, char **argv) { return toy_main(argc, argv); }")
        for compiler, linker in itertools.product(self.compilers(), ("bfd", "gold", "lld")):
            with self.subTest(compiler=compiler, linker=linker):
                if not shutil.which(f"ld.{linker}"):
                    self.skipTest(f"needs {linker}")
                self.call(compiler, "-O2", "-fPIC", "-c", "-fvisibility=hidden", CODEC)
                self.call(compiler, "-O2", "-shared", "-fPIC", "-Dmain=toy_main", f"-fuse-ld={linker}", "-Wl,--version-script=map", HOST, "toy_codec.o", "-o", "libtoy.so")
                self.call(compiler, "main.c", "./libtoy.so")
                for _ in "as linked", "without the files' symbols":
                    self.assert_exact(profile := self.traced())
                    self.assertEqual(profile["meta"]["notes"], [])
                    self.call("strip", "-g", "libtoy.so")
