# Each codec's scenarios, in each way in. The preloaded program also runs bare, for the others to match.

SCENARIO_CODECS := $(foreach name,$(CODEC_NAMES),$(if $(call codec_field,$(name),3),$(name)))
S := $(T)/codec
# Debian has no archive of ISA-L.
ways_of = preload shared wrapped $(if $(filter-out igzip,$(1)),static bare-static)
programs_of = $(patsubst %,$(S)/%/$(1),$(call ways_of,$(1)))

$(S)/%/zstd: private CODEC_LIBS = zstd
$(S)/%/zlib: private CODEC_LIBS = z
$(S)/%/lz4: private CODEC_LIBS = lz4
$(S)/%/brotli: private CODEC_LIBS = brotlienc brotlidec brotlicommon
$(S)/%/snappy: private CODEC_LIBS = snappy
$(S)/%/xz: private CODEC_LIBS = lzma
$(S)/%/bzip2: private CODEC_LIBS = bz2
$(S)/%/libdeflate: private CODEC_LIBS = deflate
$(S)/%/zlib-ng: private CODEC_LIBS = z-ng
$(S)/%/igzip: private CODEC_LIBS = isal
$(S)/%/lzo: private CODEC_LIBS = lzo2
$(S)/%/miniz: private CODEC_LIBS = miniz

$(S)/scenarios.o: tests/codec/scenarios.c $(TEST_HEADERS) | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) -c -o $@ $<

CXX_TEST_FLAGS = $(filter-out -std=c11 -W%-prototypes,$(TEST_FLAGS))

NEWEST := $(abspath $(BUILD))/newest-codecs
NEWEST_FLAGS := -L$(NEWEST)/lib -Wl,-rpath,$(NEWEST)/lib

# $(1) names a kind of object, and $(2) has its flags. Several ways link the same one.
define scenario_objects
$(S)/$(1)/%.o: tests/codec/%.c $(TEST_HEADERS) | $(AFTER_SETUP)
	@mkdir -p $$(@D)
	$$(CC) $(2) $$(COMMON_FLAGS) -c -o $$@ $$<
$(S)/$(1)/%.o: tests/codec/%.cc $(TEST_HEADERS) | $(AFTER_SETUP)
	@mkdir -p $$(@D)
	$$(CXX) $(2) $$(filter-out $$(LDFLAGS),$$(CXX_TEST_FLAGS)) -c -o $$@ $$<
.PRECIOUS: $(S)/$(1)/%.o
endef
$(eval $(call scenario_objects,for-shared,))
$(eval $(call scenario_objects,for-static,-DSTATIC_CODEC))
$(eval $(call scenario_objects,for-newest,-DNEWEST_CODEC -isystem $(NEWEST)/include))

# $(1) names a way in, $(2) its kind of object, $(3) has its flags, and $(4) links the codec.
define scenarios_in
$(S)/$(1)/%: $(S)/$(2)/%.o $(S)/scenarios.o $(LIBRARIES)
	@mkdir -p $$(@D)
	$$(if $$(wildcard tests/codec/$$*.cc),$$(CXX),$$(CC)) $$(LINK_FLAGS) -pthread -o $$@ $$< $(S)/scenarios.o \
	    $(3) $$(CODEC_LIBS:%=$(4)) -lcmocka -lm
endef
$(eval $(call scenarios_in,preload,for-shared,,-l%))
$(eval $(call scenarios_in,shared,for-shared,$$(call flags_for,comptrace),-l%))
$(eval $(call scenarios_in,wrapped,for-shared,$$(call flags_for,comptrace-static),-l%))
$(eval $(call scenarios_in,static,for-static,$$(call flags_for,comptrace-static),-l:lib%.a))
$(eval $(call scenarios_in,bare-static,for-static,,-l:lib%.a))
$(eval $(call scenarios_in,newest,for-newest,$$(NEWEST_FLAGS),-l%))
$(eval $(call scenarios_in,newest-wrapped,for-newest,$$(call flags_for,comptrace-static) $$(NEWEST_FLAGS),-l%))

SCENARIO_TESTS := $(SCENARIO_CODECS:%=test-scenarios-%)
SCENARIO_PROGRAMS := $(foreach name,$(SCENARIO_CODECS),$(call programs_of,$(name)))
.PHONY: $(SCENARIO_TESTS)

# A codec's calls to itself pass no wrapper if it was linked with -Bsymbolic, as on Ubuntu, nor if the
# wrappers come from the archive, unless they cross from one of its own archive's members to another.
HIDDEN := INNER_CALLS_ARE_HIDDEN=1
IF_SYMBOLIC = $(shell readelf -rW $$($(CC) -print-file-name=libz.so) 2>&1 | grep -qw deflate || echo $(HIDDEN))

PATCHING_PRELOAD = BRIEFLY=1 $(PRELOAD:libcomptrace.so=$(PATCH_SONAME))
if_static = $(if $(filter static,$(call ways_of,$*)),$(1))

$(foreach name,$(SCENARIO_CODECS),$(eval test-scenarios-$(name): $(call programs_of,$(name))))
$(SCENARIO_TESTS): test-scenarios-%:
	@$(EMULATOR) $(S)/preload/$* >$(S)/$*.bare
	@$(call if_static,$(EMULATOR) $(S)/bare-static/$* >>$(S)/$*.bare)
	@$(IF_SYMBOLIC) $(PRELOAD) $(EMULATOR) $(S)/preload/$* <$(S)/$*.bare
	@$(IF_SYMBOLIC) $(EMULATOR) $(S)/shared/$* <$(S)/$*.bare
	@$(HIDDEN) $(EMULATOR) $(S)/wrapped/$* <$(S)/$*.bare
	@$(call if_static,$(EMULATOR) $(S)/static/$* <$(S)/$*.bare)
	@$(PATCHING_PRELOAD) $(EMULATOR) $(S)/preload/$* <$(S)/$*.bare
	@$(call if_static,$(PATCHING_PRELOAD) $(EMULATOR) $(S)/bare-static/$* <$(S)/$*.bare)

# ---- For test_switching.py ----

SWITCHED_LIBS := zstd z lz4 brotlienc brotlidec brotlicommon snappy lzma bz2 deflate
SWITCHING := $(addprefix $(S)/,switching switching.built-in switching.archive open_streams)
$(S)/switching $(S)/open_streams: private CODEC_FLAGS = $(SWITCHED_LIBS:%=-l%)
$(S)/switching.built-in: private CODEC_FLAGS = $(SWITCHED_LIBS:%=-l:lib%.a) -lstdc++
$(S)/switching.archive: private CODEC_FLAGS = $(call flags_for,comptrace-static) $(SWITCHED_LIBS:%=-l:lib%.a) -lstdc++
$(SWITCHING): $(S)/%: tests/codec/$$(basename $$*).c $(LIBRARIES)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -fPIC -o $@ $< $(CODEC_FLAGS) -lm
test-programs: $(SWITCHING)

# ---- conda-forge's current releases, for tests/tools/test_newest_codecs.py ----

.PHONY: newest-scenarios

$(NEWEST).done: | $(AFTER_SETUP)
	$(CONDA) create -q -y -p $(NEWEST) --override-channels -c conda-forge \
	    zstd zlib lz4-c brotli snappy xz bzip2 libdeflate zlib-ng isa-l lzo miniz
	touch $@

$(CODEC_NAMES:%=$(S)/for-newest/%.o): $(NEWEST).done
newest-scenarios: $(if $(CONDA),$(foreach way,newest newest-wrapped,$(CODEC_NAMES:%=$(S)/$(way)/%)))
test-tools: newest-scenarios
