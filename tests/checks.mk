# make setup-all        installs what `make test-all` needs
# make test-all         lint, both compilers with warnings as errors, sanitizers, a short fuzz
# make fuzz             runs each fuzz target for FUZZ_SECONDS
# make test-spark       installs Spark, and checks examples/fleet and pyarrow against DuckDB
# make test-aarch64     installs the cross tools, and runs the library's tests under qemu-user

.PHONY: setup-all test-all lint test-gcc test-clang test-asan test-tsan fuzz fuzz-short \
        test-tools test-spark test-aarch64 test-emulated lint-and-build test-in-turn \
        test-side-by-side test-gcc-O0 build-gcc-O0 build-tsan build-fuzz

CLANG_RUNTIME = libclang-rt-$$(clang -dumpversion | cut -d. -f1)-dev

setup-all: setup
	@tests/install-packages clang clang-format clang-tidy lld shellcheck mypy libjemalloc2 \
	    squashfs-tools $(TOOL_PACKAGES)
	@tests/install-packages $(CLANG_RUNTIME)
	@$(MAKE) --no-print-directory setup-releases

test-all: | $(AFTER_SETUP)
	@set -e; for part in lint-and-build test-gcc test-in-turn test-side-by-side; do \
	    $(MAKE) --no-print-directory $$part; done

# Nothing here reads a clock, so CI runs it beside the tests, on whatever CPU they leave idle.
lint-and-build: lint build-gcc-O0 build-tsan build-fuzz

# Each of these has Python tests, which use every CPU.
test-in-turn:
	@set -e; for part in test-slow test-clang test-asan test-tools; do $(MAKE) --no-print-directory $$part; done

# Each job of these uses one CPU. The longest come first.
test-side-by-side:
	@$(MAKE) --no-print-directory fuzz-short test-tsan test-long-runs test-instructions test-gcc-O0 \
	    LONGEST_RUN=1000000

# Tests against other people's programs, which are too heavy to install for `make test`.
test-tools: test-programs deb $(T)/libstand-ins.so $(T)/stack/test_stack
	BUILD=$(abspath $(BUILD)) CC='$(CC)' CXX='$(CXX)' FOLDER=tools tests/run

$(BUILD)/spark/bin/spark-submit:
	$(or $(CONDA),$(error test-spark needs micromamba or conda)) create -q -y -p $(abspath $(BUILD))/spark \
	    --override-channels -c conda-forge pyspark pyarrow 'openjdk=17'

test-spark: $(BUILD)/spark/bin/spark-submit setup-duckdb test-programs
	BUILD=$(abspath $(BUILD)) FOLDER=spark tests/run

include tests/bench/bench.mk tests/tools/releases/releases.mk tests/tools/java/java.mk

# ---- Lint ----

C_FILES = $(shell find include lib examples tests -name '*.[ch]' -o -name '*.cc')
# The analyzer spends time on its checks for other systems' interfaces even where none is used.
FOREIGN_CHECKS := -clang-analyzer-osx*,-clang-analyzer-optin.osx*,-clang-analyzer-optin.mpi*,-clang-analyzer-webkit*,-clang-analyzer-fuchsia*
TIDY = GLIBC_TUNABLES=glibc.malloc.hugetlb=1 clang-tidy --quiet '--checks=$(FOREIGN_CHECKS)'
# How far the analyzer follows each function's paths. Its own default, 225000, takes three times as long.
ANALYZER_NODES := 60000
TIDY_FLAGS = $(filter-out -fno-lto,$(OWN_FLAGS)) -DPLUGIN_DIRECTORY='""' \
             -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)
TIDIED = $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c %.cc,$(C_FILES)))

$(BUILD)/tidy/%.c.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	$(TIDY) $< -- $(TIDY_FLAGS) $(if $(filter $<,$(TWICE)),$(WRAPPER_FLAGS) -DCT_SHARED) 2>$@.log || { cat $@.log; exit 1; }
	$(if $(filter $<,$(filter-out $(SHARED_ONLY),$(TWICE))),$(TIDY) $< -- $(TIDY_FLAGS) $(WRAPPER_FLAGS) -DCT_ARCHIVE 2>$@.log)
	@touch $@

$(BUILD)/tidy/%.cc.ok: %.cc .clang-tidy
	@mkdir -p $(@D)
	$(TIDY) $< -- -Wall -Wextra -Iinclude 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

lint: $(TIDIED)
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck .ci/run tests/attach/guest tests/install-packages tests/cross-root tests/compatibility/abi/check \
	    tests/compatibility/formats/make-samples lib/loader/old_glibc/link-stub \
	    $(SHELL_SCRIPTS)
	mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy examples/*.py examples/fleet/*.py
	mypy --strict --cache-dir $(BUILD)/mypy tests/check-includes
	mypy --strict --cache-dir $(BUILD)/mypy $(GENERATOR)
	tests/check-includes

# ---- Other compilers and sanitizers, each in a build folder of its own ----

in_build = $(MAKE) --no-print-directory BUILD=$(BUILD)/$(1) WERROR=1

test-gcc:
	+$(call in_build,gcc) CC=gcc test-programs

# Unoptimised, nothing is inlined and no call is a jump, which the wrappers must not depend on.
unoptimised = $(call in_build,gcc-O0) CC=gcc CFLAGS='-O0 -g'

build-gcc-O0:
	+$(unoptimised) cmocka-programs

test-gcc-O0: build-gcc-O0
	+$(unoptimised) test-cmocka

# The command's own tests and the statistical ones are left out: they would add minutes to CI, and
# it is the library that depends on what a compiler does.
test-clang:
	+FOLDER='codec hosts process' $(call in_build,clang) CC=clang CXX=clang++ test

# The sanitizers check as much at -O1, which builds much faster.
sanitized = $(call in_build,$(1)) CC=gcc CFLAGS='-O1 -g1' SANITIZE='-fsanitize=$(2) -fno-sanitize-recover=all' \
            SANITIZER_RUNTIME=$$(gcc -print-file-name=lib$(1).so):

# The sanitized command is run on the plain build's hosts, so it preloads the plain library.
test-asan: test-programs
	+$(call sanitized,asan,address$(comma)undefined) test-cmocka $(BUILD)/asan/comptrace
	install -D -t $(BUILD)/asan/mixed $(BUILD)/asan/comptrace $(PRELOADED:%=$(BUILD)/%)
	cp -a $(BUILD)/$(RUN_FOLDER) $(BUILD)/asan/mixed
	COMPTRACE=$(abspath $(BUILD))/asan/mixed/comptrace BUILD=$(abspath $(BUILD)) \
	    tests/run test_report test_titles test_names test_generated_code RealPrograms Options Doctor Selecting Serve Save Tail \
	    Merge Dataset Replay Advise two_builds test_formats

build-tsan:
	+$(call sanitized,tsan,thread) $(addprefix $(BUILD)/tsan/tests/,$(THREADED_TESTS))

test-tsan: build-tsan
	@set -e; for test in $(THREADED_TESTS); do \
	    TSAN_OPTIONS=halt_on_error=1 setarch -R $(BUILD)/tsan/tests/$$test; done

THREADED_TESTS := profile/test_profile profile/test_eviction shared/test_stress shared/test_control shared/test_estimates

# ---- Fuzzing ----

FUZZ_SECONDS := 600
FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZED_OBJECTS = $(filter-out %/main.o,$(COMMAND_OBJECTS)) \
                 $(call objects,lib/codec/zstd_context.c lib/stack/fde_check.c lib/stack/readable_memory.c)

$(BUILD)/fuzz-%: tests/fuzz/%.c tests/fuzz/fuzz.h $(FUZZED_OBJECTS)
	$(CC) $(COMMON_FLAGS) -Ilib -fsanitize=fuzzer -o $@ $< $(FUZZED_OBJECTS) $(COMMAND_LIBS)

# FUZZ_UNTIL says when to stop, and FUZZ_INPUTS names the folder that keeps the inputs found.
run-fuzz-%: $(BUILD)/fuzz-%
	@set -e; inputs=$(BUILD)/$(FUZZ_INPUTS)/$*; mkdir -p $$inputs; cp tests/fuzz/seeds/* $$inputs; \
	    $< $(FUZZ_UNTIL) -timeout=20 -max_len=8192 -artifact_prefix=$(BUILD)/ $$inputs 2>$$inputs.log || \
	        { tail -n 40 $$inputs.log; exit 1; }; \
	    echo "$*: $$(tail -n 1 $$inputs.log)"

for_fuzzing = $(call in_build,fuzz) CC=clang CFLAGS='-O2 -g1' \
              SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
run_fuzzers = $(for_fuzzing) $(FUZZ_TARGETS:%=run-fuzz-%)

build-fuzz:
	+$(for_fuzzing) $(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzz-%)

fuzz: build-fuzz
	+$(run_fuzzers) FUZZ_UNTIL=-max_total_time=$(FUZZ_SECONDS) FUZZ_INPUTS=corpus

# A run of live_version_1 writes a full profile in every format, and so takes 25 ms.
fuzz-short: build-fuzz
	rm -rf $(BUILD)/fuzz/seeded
	+$(run_fuzzers) FUZZ_UNTIL='-seed=1 -runs=$$(if $$(filter live_version_1,$$*),800,20000)' FUZZ_INPUTS=seeded

# ---- aarch64 ----

CROSS := aarch64-linux-gnu
CROSS_ROOT := $(abspath $(BUILD))/aarch64-root
CROSS_LIBRARIES := $(CROSS_ROOT)/usr/lib/$(CROSS):$(CROSS_ROOT)/lib/$(CROSS)

$(CROSS_ROOT).done:
	tests/install-packages gcc-$(CROSS) g++-$(CROSS) qemu-user
	tests/cross-root $(CROSS_ROOT) libzstd1 libzstd-dev libunwind8 libunwind-dev liblzma5 \
	    libcmocka0 libcmocka-dev libxxhash-dev libnanopb-dev zlib1g zlib1g-dev liblz4-1 liblz4-dev libbrotli1 \
	    libbrotli-dev libsnappy1v5 libsnappy-dev liblzma-dev libbz2-1.0 libbz2-dev libdeflate0 libdeflate-dev \
	    libcapstone-dev libisal2 libisal-dev liblzo2-2 liblzo2-dev
	touch $@

# The live file's format is the same on both, so this machine's command reads the results.
test-aarch64: $(CROSS_ROOT).done $(BUILD)/comptrace
	+$(call in_build,aarch64) CC=$(CROSS)-gcc CXX=$(CROSS)-g++ AR=$(CROSS)-ar NM=$(CROSS)-nm \
	    OBJCOPY=$(CROSS)-objcopy COMPTRACE=$(abspath $(BUILD))/comptrace \
	    CPPFLAGS='-isystem $(CROSS_ROOT)/usr/include/$(CROSS) -isystem $(CROSS_ROOT)/usr/include' \
	    LDFLAGS='-L$(CROSS_ROOT)/usr/lib/$(CROSS) -Wl,-rpath-link,$(CROSS_LIBRARIES)' \
	    SYSTEM_LIBRARIES=$(CROSS_LIBRARIES):/usr/$(CROSS)/lib \
	    EMULATOR='qemu-aarch64 -L /usr/$(CROSS) -E LD_LIBRARY_PATH=$(CROSS_LIBRARIES)' test-emulated

test-emulated: test-cmocka $(ALL_HOSTS)
	BUILD=$(abspath $(BUILD)) EMULATOR='$(EMULATOR)' SYSTEM_LIBRARIES=$(SYSTEM_LIBRARIES) \
	    CC='$(CC)' tests/run test_hosts. test_entries. test_decoder.
