"""Checks of the wrappers against a set of releases: the installed ones, or conda-forge's."""

import re

from support import BUILD, CC, LIBRARY, ROOT

# For each codec: its libraries, and what a C file needs for all its public declarations.
CODECS = {
    "zstd": ("zstd", "#define ZSTD_STATIC_LINKING_ONLY|zstd.h|zstd_errors.h"),
    "zlib": ("z", "zlib.h"),
    "lz4": ("lz4", "#define LZ4_STATIC_LINKING_ONLY|#define LZ4_HC_STATIC_LINKING_ONLY|#define LZ4F_STATIC_LINKING_ONLY|lz4.h|lz4hc.h|lz4frame.h"),
    "brotli": ("brotlienc brotlidec", "brotli/encode.h|brotli/decode.h"),
    "snappy": ("snappy", "snappy-c.h"),
    "xz": ("lzma", "lzma.h"),
    "bzip2": ("bz2", "bzlib.h"),
    "libdeflate": ("deflate", "libdeflate.h"),
    "zlib-ng": ("z-ng", "zlib-ng.h|typedef zng_stream z_stream;"),
    "igzip": ("isal", "isa-l/igzip_lib.h"),
    "lzo": ("lzo2", "|".join(f"lzo/lzo{family}.h" for family in "1 1a 1b 1c 1f 1x 1y 1z 2a".split())),
    "miniz": ("miniz", "miniz/miniz.h"),
}
# C++ spells out the parameters in the name. So does Java. The others are zlib-ng 2.0's.
IN_NO_C_HEADER = r"_Z\w+|Java_\w+|zng_deflateInit2?_"
STRUCT = re.compile(r"(?s)(?:typedef )?struct ?(\w*) \{(.*?)\n\} ?(\w*);")


def real_header(codec):
    return "".join(f"#include <{line}>\n" if line.endswith(".h") else line + "\n" for line in CODECS[codec][1].split("|"))


def layout_claims(number, tag, body, name):
    """Our struct under another name, and that each field that we use lies where the real one does."""
    ours, real = f"struct ours_{number}", name or f"struct {tag}"
    relation = "<=" if "and more" in body else ">=" if "unused_at_most" in body else "=="
    body = re.sub(r"/\*.*?\*/", "", body)
    yield f"{ours} {{{body}}};"
    yield f"CLAIM(sizeof({ours}) {relation} sizeof({real}))"
    for field in re.findall(r"(\w+)(?:\[.*?\])?[,;]", re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body)):
        if not field.startswith("unused"):
            yield f"CLAIM(offsetof({ours}, {field}) == offsetof({real}, {field}))"
            yield f"CLAIM(sizeof((({ours} *)0)->{field}) == sizeof((({real} *)0)->{field}))"


class CodecChecks:
    """For a Case that names its `codecs` and the folder of their scenarios' `programs`."""

    prefix = None  # of the releases, if they are not the installed ones

    def compile(self, *words, text=None):
        headers = ["-isystem", self.prefix / "include"] if self.prefix else []
        return self.call(*CC, *headers, "-w", "-std=c11", "-D_GNU_SOURCE", "-I", ROOT / "lib", "-I", ROOT / "include", "-x", "c", *words, input=text).stdout

    def declared(self, codec):
        return set(re.findall(r"\w+", self.compile("-E", "-dD", "-P", "-", text=real_header(codec))))

    def symbols(self, *arguments, kinds="TWi"):
        rows = (line.split()[-2:] for line in self.call("nm", *arguments).stdout.splitlines())
        return {row[1].split("@")[0] for row in rows if len(row) == 2 and row[0] in kinds}

    def exported(self):
        found = set()
        for codec in self.codecs:
            files = [f"lib{name}.so" for name in CODECS[codec][0].split()]
            names = self.symbols("-D", *(self.prefix / "lib" / file if self.prefix else self.call(*CC, f"-print-file-name={file}").stdout.strip() for file in files))
            # ISA-L does other work too, and conda-forge's zstd exports its insides.
            found |= names & self.declared(codec) if codec == "igzip" or (codec == "zstd" and self.prefix) else names - {"_init", "_fini"}
        return found

    def test_every_exported_function_is_wrapped_or_a_stated_choice(self):
        lines = (ROOT / "tests/codec/unwrapped.txt").read_text().splitlines()
        stated = re.compile("|".join(line for line in lines if line and not line.startswith("#")))
        wrapped, exported = self.symbols("-D", LIBRARY), self.exported()
        self.assertLessEqual({"deflate", "lzma_code", "BrotliDecoderDecompress", "ZSTD_compress", "isal_deflate"}, wrapped & exported)
        self.assertEqual(sorted(name for name in exported - wrapped if not stated.fullmatch(name)), [])

    def test_every_wrapper_has_a_scenario(self):
        programs = [*(self.programs / codec for codec in self.codecs), BUILD / "tests/preload/test_zstd"]
        untried = (self.symbols("-D", LIBRARY) & self.exported()) - self.symbols("-D", *programs, kinds="U")
        self.assertEqual(sorted(untried), [])

    def claims(self, codec):
        """What catalog/abi and the wrappers say of the codec, as C that compiles only if it is true."""
        ours = (ROOT / f"lib/catalog/abi/{codec}.h").read_text()
        declared = self.declared(codec)
        if "catalog/abi/zlib.h" in ours:
            ours += (ROOT / "lib/catalog/abi/zlib.h").read_text().replace("const char *zlibVersion(void);", "")
        for number, parts in enumerate(STRUCT.findall(ours)):
            yield from layout_claims(number, *parts)
        ours = re.sub(r"(?s)/\*.*?\*/", "", STRUCT.sub("", ours))
        constants = re.findall(r"(\w+) = ([^,}]+)", ours) + re.findall(r"#define (\w+) (.+)", ours)
        yield from (f"CLAIM({name} == ({value.strip()}))" for name, value in constants if name in declared or self.prefix)
        # A second declaration must agree with the first.
        yield from re.findall(r"(?m)^[^#\n]*\(.*\);$", ours)
        sources = [path for path in (ROOT / "lib/codec").glob(f"{codec}*.c") if path.stem == codec or (path.stem.startswith(codec + "-") and path.stem not in CODECS)]
        wrappers = re.findall(r"(typedef [^;]*? type_of_(\w+) ?\([^;]*;)", self.compile("-E", "-P", "-DCT_ARCHIVE", *sources))
        self.assertTrue(wrappers)
        for typedef, name in wrappers:
            if name in declared:
                yield f"{typedef} CLAIM(__builtin_types_compatible_p(type_of_{name}, __typeof__({name})))"
            elif self.prefix and not re.fullmatch(IN_NO_C_HEADER, name):
                self.fail(f"{name} is in no header")

    def test_our_declarations_agree_with_the_headers(self):
        for codec in self.codecs:
            with self.subTest(codec):
                # `const` is no part of an ABI, and the codecs that share our declarations differ in it.
                prelude = "#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n#define const\n#define CLAIM(truth) _Static_assert(truth, #truth);\n"
                self.compile("-fsyntax-only", "-", text=prelude + real_header(codec) + "\n".join(self.claims(codec)))
