# The hosts of tests/attach, and the checks of `comptrace attach` that are too slow for CI.
#
# make soak-attach          SOAK_ATTACHES first attaches, as many repeated ones, and kills at every step
# make bench-attach         how long a host's threads are held up
# make test-attach-aarch64  the tests and a short soak, in a guest under qemu-system

.PHONY: attach-programs soak-attach bench-attach test-attach-aarch64

ATTACH_PROGRAMS := $(patsubst tests/%.c,$(T)/%,$(wildcard tests/attach/*.c))
$(ATTACH_PROGRAMS): $(T)/%: tests/%.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -o $@ $< -lzstd -lz -lm

attach-programs: $(BUILD)/comptrace $(ATTACH_PROGRAMS)
test-programs: $(ATTACH_PROGRAMS)

SOAK_ATTACHES := 1000

soak-attach: attach-programs
	BUILD=$(abspath $(BUILD)) tests/attach/soak $(SOAK_ATTACHES)

bench-attach: attach-programs
	BUILD=$(abspath $(BUILD)) tests/attach/pauses
