# make bench              the benchmarks, or those in PARTS; doc/performance.md has the method
# make test-instructions  the instruction counts alone, which repeat exactly, against their limits

.PHONY: bench bench-programs test-instructions

TOOL_PACKAGES += valgrind
B := $(BUILD)/bench
RUN_BENCH = BUILD=$(abspath $(BUILD)) tests/bench/run

$(B)/host: tests/bench/host.c tests/bench/work.c $(TEST_HEADERS) | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -o $@ $(filter %.c,$^) -lzstd -llz4 -lsnappy -lz -lm

$(B)/libempty.so $(B)/liblogging_hook.so: $(B)/lib%.so: tests/bench/logging_hook.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -shared -fPIC -o $@ -x c $(if $(filter empty,$*),/dev/null,$<)

bench-programs: all $(B)/host $(B)/libempty.so $(B)/liblogging_hook.so

bench: bench-programs
	$(RUN_BENCH) $(PARTS)

test-instructions: bench-programs
	$(RUN_BENCH) instructions
