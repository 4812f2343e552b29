# make test: cmocka on the parts and on each way in, then the Python tests.

.PHONY: test test-programs cmocka-programs test-cmocka test-python test-slow

# No test may ask a real server for debug files.
unexport DEBUGINFOD_URLS

T := $(BUILD)/tests
PLUGINS := $(T)/plugins
TEST_HEADERS := $(wildcard tests/*.h tests/*/*.h) include/comptrace.h
TEST_FLAGS = $(COMMON_FLAGS) $(LDFLAGS) -pthread -DPLUGIN_DIRECTORY='"$(abspath $(PLUGINS))"'
# How to start a program for the target, and how to give it a preload.
EMULATOR :=
PRELOAD = $(if $(EMULATOR),QEMU_SET_ENV=)LD_PRELOAD=$(SANITIZER_RUNTIME)$(abspath $(BUILD))/libcomptrace.so

# Programs are linked with the flags that users are told to use.
flags_for = $$(PKG_CONFIG_PATH=$(BUILD) pkg-config --libs $(1))

# The folders of lib/ that work without the state of a process. Their tests link the objects.
UNIT_FOLDERS := base catalog config loader sampler stack profile snapshot export
UNIT_TESTS := $(patsubst tests/%.c,$(T)/%,$(wildcard $(UNIT_FOLDERS:%=tests/%/test_*.c)))
IN_EACH_WAY := test_zstd test_control test_hooks
LINKED_TESTS := $(addprefix $(T)/shared/,$(IN_EACH_WAY) test_estimates test_stress) \
                $(addprefix $(T)/static/,$(IN_EACH_WAY)) $(T)/wrapped/test_zstd
PRELOADED_TESTS := $(addprefix $(T)/preload/,$(IN_EACH_WAY)) $(addprefix $(T)/both/,$(IN_EACH_WAY))

$(UNIT_TESTS): $(T)/%: tests/%.c $(TEST_HEADERS) $(filter-out $(patsubst %,$(BUILD)/obj/%/%,process call api),$(IN_HOST))
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -Ilib -o $@ $< $(filter %.o,$^) -lcmocka -lm

# $(1) names a way in, $(2) has its flags, and $(3) the libraries that it needs, if not all.
define way_in
$(T)/$(1)/%: tests/api/%.c $(TEST_HEADERS) $(or $(3),$(LIBRARIES))
	@mkdir -p $$(@D)
	$$(CC) $$(TEST_FLAGS) -o $$@ $$< $(2) -lcmocka -lm
endef
$(eval $(call way_in,shared,$$(call flags_for,comptrace) -lzstd,$(BUILD)/libcomptrace.so $(BUILD)/comptrace.pc))
$(eval $(call way_in,static,$$(call flags_for,comptrace-static) -l:libzstd.a))
$(eval $(call way_in,wrapped,$$(call flags_for,comptrace-static) -lzstd))
$(eval $(call way_in,preload,-DPRELOADED -Xlinker --export-dynamic-symbol='comptrace_hook_*' -lzstd))
$(eval $(call way_in,both,-DALSO_PRELOADED $$(call flags_for,comptrace-static) -lzstd))

# Programs for the command's tests to profile.
PROGRAMS := $(patsubst tests/%.c,$(T)/%,$(wildcard tests/programs/*.c))
$(PROGRAMS): $(T)/%: tests/%.c $(TEST_HEADERS) | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -o $@ $< $(PROGRAM_LIBS) -lm
PROGRAM_LIBS = -lzstd -lz -llz4 -llzma -ldeflate -lbrotlienc
$(T)/programs/tuned: private PROGRAM_LIBS += -lisal
$(T)/programs/stepper $(T)/programs/tiny_calls: private PROGRAM_LIBS = -llz4

include tests/hosts/hosts.mk tests/codec/codecs.mk tests/figures/figures.mk tests/compatibility/compatibility.mk \
        tests/patching/patching.mk tests/attach/attach.mk tests/scan/scan.mk tests/manual/manual.mk

cmocka-programs: $(UNIT_TESTS) $(LINKED_TESTS) $(PRELOADED_TESTS) $(FRAME_PLUGINS) $(SCENARIO_PROGRAMS)

test-cmocka: $(UNIT_TESTS) $(LINKED_TESTS) $(PRELOADED_TESTS) $(FRAME_PLUGINS) $(SCENARIO_TESTS)
	@set -e; for test in $(UNIT_TESTS) $(LINKED_TESTS); do \
	    echo "$$test"; $(EMULATOR) $$test; done
	@set -e; for test in $(PRELOADED_TESTS); do \
	    echo "$$test"; $(PRELOAD) $(EMULATOR) $$test; done

test-programs: all $(ALL_HOSTS) $(SANDBOXES) $(PROGRAMS) $(SCENARIO_PROGRAMS) $(T)/preload/test_zstd

test-slow: deb
test-python test-slow: test-programs
	SLOW=$(if $(filter test-slow,$@),1,0) BUILD=$(abspath $(BUILD)) CC='$(CC)' CXX='$(CXX)' tests/run

# The programs are built on every CPU even without -j, and the two kinds of test run one after the other.
test: | $(AFTER_SETUP)
	@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) test-programs test-cmocka
	@$(MAKE) --no-print-directory test-python

include tests/checks.mk
