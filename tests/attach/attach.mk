# The hosts of tests/attach, and the checks of `comptrace attach` that are too slow for CI.
#
# make soak-attach          SOAK_ATTACHES first attaches, as many repeated ones, and kills at every step
# make bench-attach         how long a host's threads are held up
# make test-attach-aarch64  the tests, those of the totals and a short soak, in a guest under qemu-system

.PHONY: attach-programs soak-attach bench-attach test-attach-aarch64

ATTACH_PROGRAMS := $(addprefix $(T)/attach/,busy busy.built-in busy.stripped waiter.static filtered server \
                     waiter midway kill_at_step.so stop_timer.so)
$(T)/attach/%: private ATTACH_LIBS = -lzstd -lz -lm
$(T)/attach/busy.built-in: private ATTACH_LIBS = -l:libzstd.a -l:libz.a -lm
$(T)/attach/busy.stripped: private ATTACH_LIBS = -s -l:libzstd.a -lz -lm
$(T)/attach/waiter.static: private ATTACH_LIBS = -static
$(T)/attach/filtered: private ATTACH_LIBS = -lzstd
$(T)/attach/kill_at_step.so $(T)/attach/stop_timer.so: private ATTACH_LIBS = -shared -fPIC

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

# qemu-user has no ptrace or rseq, so this takes a kernel, and a command that is cross-compiled too.
GUEST_ROOT := $(abspath $(BUILD))/aarch64-guest-root
GUEST_BUILD := $(abspath $(BUILD))/aarch64-guest
GUEST_ATTACHES := 20

$(GUEST_ROOT).done:
	tests/install-packages gcc-$(CROSS) g++-$(CROSS) qemu-system-arm cpio
	WITH_DEPENDENCIES=1 tests/cross-root $(GUEST_ROOT) linux-image-cloud-arm64 tiny-initramfs bash dash coreutils \
	    mount util-linux libc-bin python3 libc6-dev libstdc++6 libdw-dev libyajl-dev libmicrohttpd-dev libunwind-dev \
	    libxxhash-dev libnanopb-dev libcapstone-dev libseccomp-dev libiberty-dev libzstd-dev zlib1g-dev liblz4-dev
	touch $@

test-attach-aarch64: $(GUEST_ROOT).done
	+$(call in_build,aarch64-guest) CC='$(CROSS)-gcc --sysroot=$(GUEST_ROOT)' AR=$(CROSS)-ar NM=$(CROSS)-nm \
	    OBJCOPY=$(CROSS)-objcopy PRELOADED= WITNESS= attach-programs \
	    $(addprefix $(BUILD)/aarch64-guest/tests/programs/,stepper tiny_calls) \
	    LDFLAGS='-Wl,-rpath-link,$(GUEST_ROOT)/usr/lib/$(CROSS):$(GUEST_ROOT)/lib/$(CROSS)'
	tests/attach/guest $(GUEST_ROOT) $(GUEST_BUILD) \
	    'FOLDER=figures tests/run test_totals && FOLDER=attach tests/run && tests/attach/soak $(GUEST_ATTACHES)'
