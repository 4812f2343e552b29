# make              the libraries, the command, the examples and the manual pages, in build/
# make setup        installs the Debian or Ubuntu packages that are missing
# make demo         profiles bsdtar
# make test         the quick tests; tests/checks.mk has the slower ones
# make install      honours PREFIX and DESTDIR, as does make uninstall
# make deb          a Debian package, in build/
# make dist         a source archive, in build/

BUILD ?= build
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
CFLAGS ?= -O2 -g
NM ?= nm
OBJCOPY ?= objcopy

VERSION := $(shell sed -n 's/.*define COMPTRACE_VERSION "\(.*\)"/\1/p' include/comptrace.h)
SONAME := libcomptrace.so.1
PATCH_SONAME := libcomptrace-patch.so
comma := ,
relative = $(shell realpath -ms --relative-to='$(1)' '$(2)')
LIBRARY_FROM_COMMAND := $(call relative,$(BINDIR),$(LIBDIR))

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
            -Wformat=2 -Wundef $(if $(WERROR),-Werror)
COMMON_FLAGS = -std=c11 -D_GNU_SOURCE -Iinclude $(WARNINGS) $(SANITIZE) $(CPPFLAGS) $(CFLAGS)
# Without a PLT, no call of ours is bound lazily, on a stack that may be nearly full. Newer nanopb
# packages have their headers in a folder.
OWN_FLAGS = $(COMMON_FLAGS) -Ilib -fPIC -fvisibility=hidden -fno-plt -fno-math-errno -fno-lto \
            -fasynchronous-unwind-tables -DCT_LIBRARY_FROM_COMMAND='"$(LIBRARY_FROM_COMMAND)"' \
            -idirafter /usr/include/nanopb
LINK_FLAGS = $(SANITIZE) $(CFLAGS) $(LDFLAGS)

sources = $(wildcard $(patsubst %,lib/%/*.c,$(1)))
objects = $(patsubst lib/%.c,$(BUILD)/obj/%.o,$(1))
# These differ between libcomptrace.so and the archive.
TWICE := $(call sources,codec) lib/process/second_copy.c
COMMAND_ONLY := lib/catalog/codec_code.c
NEUTRAL := $(call objects,$(filter-out $(COMMAND_ONLY),$(call sources,base catalog config loader sampler profile snapshot export)))
SHARED_ONLY := lib/api/share_state.c lib/api/attach.c lib/process/attachment.c \
               $(patsubst %,lib/codec/%.c,exported_names no_exported_names patched_entries loaded_objects \
                                          late_imports xz_probe)
# What finds copies of the codecs, and plans their patches. It is not in the archive.
PATCHING := $(call objects,$(call sources,loader/patching))
IN_HOST := $(NEUTRAL) $(call objects,$(filter-out $(TWICE) $(SHARED_ONLY),$(call sources,stack stack/* process call api)))
SHARED_OBJECTS := $(IN_HOST) $(PATCHING) $(call objects,$(sort $(TWICE) $(SHARED_ONLY)))
ARCHIVE_OBJECTS := $(IN_HOST) $(patsubst %.o,%.archive.o,$(call objects,$(filter-out $(SHARED_ONLY),$(TWICE))))
COMMAND_OBJECTS := $(NEUTRAL) $(PATCHING) $(call objects,$(COMMAND_ONLY) $(call sources,cli cli/* cli/*/*))

LIBRARIES := $(BUILD)/libcomptrace.so $(BUILD)/$(PATCH_SONAME) $(BUILD)/libcomptrace.a \
             $(BUILD)/libcomptrace.flags $(BUILD)/comptrace.pc $(BUILD)/comptrace-static.pc
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c)) $(BUILD)/examples/ring_reader.py

.PHONY: all libraries setup setup-duckdb demo clean
.DELETE_ON_ERROR:
.SUFFIXES:

all: libraries $(BUILD)/comptrace $(EXAMPLES) manual
libraries: $(LIBRARIES)

# In `make -j setup test`, nothing may be built before the packages are there.
AFTER_SETUP := $(filter setup setup-all,$(MAKECMDGOALS))

# What `make setup` installs, and what `make setup-all` adds for the tests in tests/tools.
PACKAGES := gcc g++ libc6-dev binutils pkg-config libunwind-dev libxxhash-dev libcmocka-dev \
            libnanopb-dev libcapstone-dev libmicrohttpd-dev libseccomp-dev libarchive-tools zstd python3
TOOL_PACKAGES := golang-go
include lib/codec/codecs.mk lib/cli/command.mk lib/cli/formats/pages/pages.mk lib/package/package.mk \
        lib/loader/old_glibc/old_glibc.mk

$(BUILD)/obj/%.o: lib/%.c Makefile | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/%.archive.o: lib/%.c Makefile | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) -DCT_ARCHIVE -MMD -MP -c -o $@ $<

# These take in what they need of an archive, under local names that no host's can clash with.
LIBGCC_USER := $(BUILD)/obj/stack/libgcc.o
NANOPB_USER := $(BUILD)/obj/export/pprof.o
CAPSTONE_USER := $(BUILD)/obj/loader/patching/decoder.o
$(LIBGCC_USER): private EMBEDDED = $$($(CC) -print-file-name=libgcc_eh.a)
$(LIBGCC_USER): private LOCAL_NAMES := abort _Unwind_* __frame_state_for __*register_frame*
$(NANOPB_USER): private EMBEDDED = $(filter -L%,$(LDFLAGS)) -l:libprotobuf-nanopb.a
$(NANOPB_USER): private LOCAL_NAMES := pb_*
$(CAPSTONE_USER): private EMBEDDED = $(filter -L%,$(LDFLAGS)) -l:libcapstone.a
$(CAPSTONE_USER): private LOCAL_NAMES := !ct_* *
$(LIBGCC_USER) $(NANOPB_USER) $(CAPSTONE_USER): $(BUILD)/obj/%.o: lib/%.c Makefile | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) -MMD -MP -MT $@ -MF $(@:.o=.d) -c -o $@.alone $<
	$(CC) -r -nostdlib -o $@ $@.alone $(EMBEDDED)
	$(OBJCOPY) -w $(LOCAL_NAMES:%=-L '%') $@

# The command is rebuilt when it would look for the installed library in another place.
$(BUILD)/obj/library-at-%:
	@mkdir -p $(@D) && rm -f $(@D)/library-at-* && touch $@

$(BUILD)/$(SONAME): $(filter-out %/no_exported_names.o,$(SHARED_OBJECTS))
$(BUILD)/$(PATCH_SONAME): $(filter-out %/exported_names.o,$(SHARED_OBJECTS))
$(BUILD)/$(SONAME) $(BUILD)/$(PATCH_SONAME): $(OLD_GLIBC) lib/libcomptrace.map
	$(CC) $(LINK_FLAGS) -shared -static-libgcc -o $@ $(filter %.o,$^) $(OLD_GLIBC_FLAGS) \
	    -Wl,-soname,$(@F),--version-script=lib/libcomptrace.map,--build-id,-z,now,-z,nodelete \
	    -Wl,--sort-section=name

$(BUILD)/libcomptrace.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# zstd's references to its hooks are weak, and would not pull them out of an archive. So all but the
# wrappers is one member, and a program that links any of it has the hooks too.
$(BUILD)/obj/comptrace.o: $(filter-out $(ARCHIVE_WRAPPERS),$(ARCHIVE_OBJECTS))
	$(CC) -r -nostdlib -o $@ $^

$(BUILD)/libcomptrace.a: $(BUILD)/obj/comptrace.o $(ARCHIVE_WRAPPERS)
	rm -f $@
	$(AR) qcs $@ $^

# The linker's flags for the archive.
$(BUILD)/libcomptrace.flags: $(BUILD)/libcomptrace.a
	$(NM) --defined-only $< | sed -n 's/.* __wrap_/--wrap=/p' >$@
	grep -q wrap= $@
	printf '%s\n' --undefined=comptrace_enable --undefined=__wrap_pthread_create \
	    --eh-frame-hdr --allow-shlib-undefined >>$@

$(BUILD)/comptrace: $(COMMAND_OBJECTS) | $(BUILD)/libcomptrace.so $(BUILD)/$(PATCH_SONAME)
	$(CC) $(LINK_FLAGS) -o $@ $^ $(COMMAND_LIBS)

$(BUILD)/examples/printer: private EXAMPLE_LIBS := -ldw
$(BUILD)/examples/http_service: private EXAMPLE_LIBS := -lmicrohttpd
$(BUILD)/examples/%: examples/%.c include/comptrace.h $(BUILD)/libcomptrace.so
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(LDFLAGS) -o $@ $< -L$(BUILD) -Wl,-rpath,'$$ORIGIN/..' \
	    -Wl,--no-as-needed -lcomptrace -lzstd $(EXAMPLE_LIBS)

$(BUILD)/examples/%.py: examples/%.py
	install -D $< $@

setup: setup-duckdb
	@tests/install-packages $(PACKAGES)

demo: all
	$(BUILD)/comptrace run -o $(BUILD)/demo.json -- bsdtar --zstd -cf $(BUILD)/include.tar.zst /usr/include

clean:
	rm -rf $(BUILD)

include tests/tests.mk
-include $(patsubst %.o,%.d,$(sort $(SHARED_OBJECTS) $(ARCHIVE_OBJECTS) $(COMMAND_OBJECTS)))
