# The hosts of tests/attach, and the checks of `comptrace attach` that are too slow for CI.
#
# make soak-attach          SOAK_ATTACHES first attaches, as many repeated ones, and kills at every step
# make bench-attach         how long a host's threads are held up
# make test-attach-aarch64  the tests and a short soak, in a guest under qemu-system

.PHONY: attach-programs soak-attach bench-attach test-attach-aarch64

ATTACH_PROGRAMS := $(addprefix $(T)/attach/,busy busy.built-in busy.stripped waiter.static filtered server \
                     waiter kill_at_step.so)
$(T)/attach/%: private ATTACH_LIBS = -lzstd -lz -lm
$(T)/attach/busy.built-in: private ATTACH_LIBS = -l:libzstd.a -l:libz.a -lm
$(T)/attach/busy.stripped: private ATTACH_LIBS = -s -l:libzstd.a -lz -lm
$(T)/attach/waiter.static: private ATTACH_LIBS = -static
$(T)/attach/filtered: private ATTACH_LIBS = -lzstd -lseccomp
$(T)/attach/kill_at_step.so: private ATTACH_LIBS = -shared -fPIC

.SECONDEXPANSION:
$(ATTACH_PROGRAMS): $(T)/attach/%: tests/attach/$$(basename $$*).c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -o $@ $< $(ATTACH_LIBS)

attach-programs: $(BUILD)/comptrace $(ATTACH_PROGRAMS)
test-programs: $(ATTACH_PROGRAMS)

SOAK_ATTACHES := 1000

soak-attach: attach-programs
	BUILD=$(abspath $(BUILD)) tests/attach/soak $(SOAK_ATTACHES)

bench-attach: attach-programs
	BUILD=$(abspath $(BUILD)) tests/attach/pauses
