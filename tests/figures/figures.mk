# Programs that know their own true figures. `make test-long-runs` checks the intervals of runs up to
# LONGEST_RUN calls, which takes some minutes.

LONGEST_RUN := 10000000

.PHONY: test-long-runs

PACKAGES += faketime
FIGURE_PROGRAMS := $(patsubst tests/%.c,$(T)/%,$(wildcard tests/figures/*.c))

$(T)/figures/intervals: private LINKED = $(call flags_for,comptrace)
$(T)/figures/intervals: $(LIBRARIES)
$(T)/figures/release: private LINKED = -shared -fPIC -Wl,--build-id=0x$(subst x,41414141,xxxxx)
$(FIGURE_PROGRAMS): $(T)/%: tests/%.c $(TEST_HEADERS) | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -o $@ $< $(LINKED) -lzstd -lz -llz4 -llzma -lm

test-programs: $(FIGURE_PROGRAMS)

test-long-runs: $(T)/figures/intervals
	$< $(LONGEST_RUN)
