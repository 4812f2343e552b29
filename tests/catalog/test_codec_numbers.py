"""Stored files give the numbers 8 to 31 to custom codecs, so no row of codecs.def may take one."""

import shutil

from support import CC, ROOT, Case


class CodecNumbers(Case):
    def compile_with_row(self, row, status):
        shutil.copytree(ROOT / "lib/catalog", self.folder / "catalog", dirs_exist_ok=True)
        with open(self.folder / "catalog/codecs.def", "a") as rows:
            rows.write(row)
        return self.call(*CC, "-std=c11", "-D_GNU_SOURCE", "-fsyntax-only", "-I.", "-I", ROOT / "lib", "-I", ROOT / "include", "catalog/codecs.c", status=status).stderr

    def test_a_new_codec_cannot_take_a_custom_codecs_number(self):
        self.compile_with_row("", status=0)
        for number in range(8, 32):
            said = self.compile_with_row(f'CT_CODEC(CT_NEW, {number}, new, "new.h", "libnew-dev", "-lnew", .library = "libnew.so")\n', status=1)
            self.assertRegex(said, "error: .*stored files give this number to a custom codec", number)
