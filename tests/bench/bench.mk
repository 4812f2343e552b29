# make bench              the benchmarks, or those in PARTS; doc/performance.md has the method
# make test-instructions  the instruction counts alone, which repeat exactly, against their limits

.PHONY: bench bench-programs test-instructions

B := $(BUILD)/bench
RUN_BENCH = BUILD=$(abspath $(BUILD)) tests/bench/run

BENCH_HOSTS := $(B)/host $(B)/host.archive $(B)/host.so $(B)/host-no-id.so
$(B)/host.archive: $(LIBRARIES)
$(B)/host.archive: private WAY_IN = $(call flags_for,comptrace-static)
$(B)/host.so: private WAY_IN = -shared -fPIC
$(B)/host-no-id.so: private WAY_IN = -shared -fPIC -Wl,--build-id=none
$(BENCH_HOSTS): tests/bench/host.c tests/bench/work.c $(TEST_HEADERS) | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -o $@ $(filter %.c,$^) $(WAY_IN) -lzstd -llz4 -lsnappy -lz -lm

$(B)/plugin_loader $(B)/stop_samples: $(B)/%: tests/bench/%.c lib/profile/layout.h | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -Ilib -o $@ $<

$(B)/libempty.so $(B)/liblogging_hook.so: $(B)/lib%.so: tests/bench/logging_hook.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -shared -fPIC -o $@ -x c $(if $(filter empty,$*),/dev/null,$<)

bench-programs: all $(BENCH_HOSTS) $(T)/programs/stepper \
                $(addprefix $(B)/,plugin_loader stop_samples libempty.so liblogging_hook.so)

bench: bench-programs
	@tests/install-packages linux-perf nginx rocksdb-tools
	$(RUN_BENCH) $(PARTS)

test-instructions: bench-programs
	$(RUN_BENCH) instructions
