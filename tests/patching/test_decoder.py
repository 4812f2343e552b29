"""The entries of the machine's own libraries: decoded and moved as binutils reads them, and still working."""

import collections
import os
import re
import sys
import unittest
from pathlib import Path

from support import BUILD, CC, COMMAND, EMULATOR, Case, log_text

SLOT, STUBS_AT, LIBRARIES = 64, 1 << 26, 60
LINE = re.compile(r"(?m)^ *([0-9a-f]+):\t(.*)$")


class Decoder(Case):
    def libraries(self):
        """The first by name, of all but the very large."""
        folders = os.environ.get("SYSTEM_LIBRARIES", "").split(":") if EMULATOR else [Path(self.tool("-print-file-name=libz.so.1")).parent]
        paths = {path.resolve() for folder in folders for path in Path(folder).glob("lib*.so.*")}
        return sorted(path for path in paths if path.is_file() and path.stat().st_size < 3e6)[:LIBRARIES]

    def tool(self, question):
        return self.call(*CC, question).stdout.strip()

    def disassembled(self, name, start):
        """Each slot's instructions, as pairs of address and text. Targets are absolute, and fillers left out."""
        machine = "aarch64" if self.is_arm else "i386:x86-64"
        text = self.call(self.tool("-print-prog-name=objdump"), "-Dz", "-b", "binary", "-m", machine, "--no-show-raw-insn", f"--adjust-vma={start}", name).stdout
        slots = collections.defaultdict(list)
        for address, instruction in LINE.findall(text):
            instruction = re.sub(r"-?0x[0-9a-f]+\(%rip\)(.*?) *# ", r"\1 at ", " ".join(instruction.split("//")[0].split()))
            if not re.fullmatch(r"(data16 )*(nop|xchg %ax,%ax)", instruction):
                slots[(int(address, 16) - start) // SLOT].append((int(address, 16), re.sub(r"^bnd |,p[nt]\b", "", instruction)))
        return slots

    def expected_on_x86(self, moved, end):
        for instruction in moved:
            if re.match(r"(addr32 )?call", instruction):  # what follows is the return address, and no code
                return [*moved[:-1], "push", re.sub(r"^(addr32 )?call", "jmp", instruction)]
        return [*moved, f"jmp {end:#x}"]

    def test_the_entry_of_every_exported_function(self):
        self.is_arm = "aarch64" in self.tool("-dumpmachine")
        libraries = self.libraries()
        self.assertGreaterEqual(len(libraries), 30 if EMULATOR else 50)
        plans = [[*map(int, line.split())] for line in self.call(*EMULATOR, BUILD / "tests/patching/every_entry", "originals", "stubs", *libraries).stdout.splitlines()]
        accepted = [(start, end) for refusal, start, end in plans if not refusal]
        self.assertGreater(len(accepted), 0.97 * len(plans))
        originals, stubs = self.disassembled("originals", 0), self.disassembled("stubs", STUBS_AT)
        image = (self.folder / "stubs").read_bytes()
        for slot, (start, end) in enumerate(accepted):
            moved = [text for address, text in originals[slot] if address >= start]
            made = [text for _, text in stubs[slot]]
            self.assertTrue(all(address < end and "(bad)" not in text for address, text in originals[slot]), originals[slot])
            if self.is_arm:
                self.check_arm(moved, made, end, slot, image)
                continue
            expected = self.expected_on_x86(moved, end)
            made = made[1:] if made[0] == "endbr64" else made
            if expected[-2:-1] == ["push"]:
                push = len(expected) - 2
                literal = int(made[push].split()[-1], 16) - STUBS_AT
                self.assertEqual(int.from_bytes(image[literal:literal + 8], "little"), end)
                made = [*made[:push], made[push].split()[0], made[push + 1]]
            self.assertEqual(made, expected)

    def check_arm(self, moved, made, end, slot, image):
        self.assertEqual(made[-1], f"b {end:#x}")
        *before, last = moved or ["nop"]
        self.assertEqual(made[:len(before)], before)
        made, here = made[len(before):-1], STUBS_AT + SLOT * slot + 4 * len(before)
        name, target = last.split()[0], last.split()[-1]
        if name in ("adr", "adrp"):
            self.assertEqual(made[:2], [f"ldr {last.split()[1]} {here + 8:#x}", f"b {here + 16:#x}"])
            # A slot does not keep the function's place in its page.
            value = int.from_bytes(image[here - STUBS_AT + 8:][:8], "little")
            self.assertLessEqual(abs(value - int(target, 16)), 0 if name == "adr" else 4096)
        elif re.fullmatch(r"b\.\w+|[ct]bn?z", name):
            self.assertEqual(made, [last.replace(f" {target}", f" {here + 8:#x}"), f"b {here + 12:#x}", f"b {target}"])
        else:
            self.assertEqual(made, moved[-1:])

    @unittest.skipIf(EMULATOR, "needs the machine's own programs")
    def test_programs_work_with_every_exported_function_patched(self):
        (self.folder / "log").write_bytes(log_text(100000, 1))
        script = "import hashlib, json, lzma; print(hashlib.sha256(lzma.compress(json.dumps([i / 7 for i in range(9999)]).encode())).hexdigest())"
        sample = Path(__file__).parents[1] / "compatibility/formats/saved-2.json"
        libraries = 0
        for command in ("bsdtar", "--zstd", "-cf", "-", "log"), (sys.executable, "-c", script), (COMMAND, "report", sample), ("sort", "log"):
            patched = self.call(*command, env={"LD_PRELOAD": str(BUILD / "tests/patching/patch_everything.so")})
            self.assertEqual(patched.stdout, self.call(*command).stdout)
            counts = re.match(r"patched (\d+) functions in (\d+) libraries", patched.stderr)
            self.assertGreater(int(counts[1]), 1000)
            libraries += int(counts[2])
        self.assertGreater(libraries, 30)
