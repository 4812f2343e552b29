# Each codec's scenarios, in each way in. The preloaded program also runs bare, for the others to match.

SCENARIO_CODECS := $(filter-out zstd,$(CODEC_NAMES))
SCENARIO_WAYS := preload shared static wrapped
S := $(T)/codec

$(S)/%/zlib: private CODEC_LIBS = z
$(S)/%/lz4: private CODEC_LIBS = lz4
$(S)/%/brotli: private CODEC_LIBS = brotlienc brotlidec brotlicommon
$(S)/%/snappy: private CODEC_LIBS = snappy
$(S)/%/xz: private CODEC_LIBS = lzma
$(S)/%/bzip2: private CODEC_LIBS = bz2
$(S)/%/libdeflate: private CODEC_LIBS = deflate

$(S)/scenarios.o: tests/codec/scenarios.c $(TEST_HEADERS) | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) -c -o $@ $<

CXX_TEST_FLAGS = $(filter-out -std=c11 -W%-prototypes,$(TEST_FLAGS))

# $(1) names a way in, $(2) has its flags, and $(3) links the codec. `bare-static` is for `static` to match.
define scenarios_in
$(S)/$(1)/%: tests/codec/%.c $(S)/scenarios.o $(LIBRARIES)
	@mkdir -p $$(@D)
	$$(CC) $$(TEST_FLAGS) -o $$@ $$< $(S)/scenarios.o $(2) $$(CODEC_LIBS:%=$(3)) -lcmocka -lm
$(S)/$(1)/%: tests/codec/%.cc $(S)/scenarios.o $(LIBRARIES)
	@mkdir -p $$(@D)
	$$(CXX) $$(CXX_TEST_FLAGS) -o $$@ $$< $(S)/scenarios.o $(2) $$(CODEC_LIBS:%=$(3)) -lcmocka -lm
endef
$(eval $(call scenarios_in,preload,,-l%))
$(eval $(call scenarios_in,shared,$$(call flags_for,comptrace),-l%))
$(eval $(call scenarios_in,wrapped,$$(call flags_for,comptrace-static),-l%))
$(eval $(call scenarios_in,static,-DSTATIC_CODEC $$(call flags_for,comptrace-static),-l:lib%.a))
$(eval $(call scenarios_in,bare-static,-DSTATIC_CODEC,-l:lib%.a))

SCENARIO_TESTS := $(SCENARIO_CODECS:%=test-scenarios-%)
SCENARIO_PROGRAMS := $(foreach way,$(SCENARIO_WAYS) bare-static,$(SCENARIO_CODECS:%=$(S)/$(way)/%))
.PHONY: $(SCENARIO_TESTS)

# A codec's calls to itself pass no wrapper if it was linked with -Bsymbolic, as on Ubuntu, nor if the
# wrappers come from the archive, unless they cross from one of its own archive's members to another.
HIDDEN := INNER_CALLS_ARE_HIDDEN=1
IF_SYMBOLIC = $(shell readelf -rW $$($(CC) -print-file-name=libz.so) | grep -qw deflate || echo $(HIDDEN))

$(SCENARIO_TESTS): test-scenarios-%: $(foreach way,$(SCENARIO_WAYS) bare-static,$(S)/$(way)/%)
	@$(EMULATOR) $(S)/preload/$* >$(S)/$*.bare
	@$(EMULATOR) $(S)/bare-static/$* >>$(S)/$*.bare
	@$(IF_SYMBOLIC) $(PRELOAD) $(EMULATOR) $(S)/preload/$* <$(S)/$*.bare
	@$(IF_SYMBOLIC) $(EMULATOR) $(S)/shared/$* <$(S)/$*.bare
	@$(if $(filter lz4,$*),$(HIDDEN)) $(EMULATOR) $(S)/static/$* <$(S)/$*.bare
	@$(HIDDEN) $(EMULATOR) $(S)/wrapped/$* <$(S)/$*.bare
