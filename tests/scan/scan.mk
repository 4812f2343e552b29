# make test-scan        installs qemu and more codecs, and tests `scan` with them; --all runs in a guest

.PHONY: test-scan

TOOL_PACKAGES += rustc librust-flate2-dev

$(T)/catalog/test_codec_code: $(call objects,$(COMMAND_ONLY))

# Runs a command under a filter that refuses perf_event_open, or kills for it.
$(T)/scan/without-perf: tests/scan/without_perf.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -o $@ $< -lseccomp

test-programs: $(T)/scan/without-perf

# The kernel is unpacked, not installed, so that this machine boots as before.
$(BUILD)/guest/vmlinuz:
	tests/install-packages qemu-system-x86 busybox-static cpio
	@mkdir -p $(@D)
	cd $(@D) && apt-get download $$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/.*Depends: //p')
	dpkg-deb --fsys-tarfile $(@D)/linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >$@
	rm $(@D)/linux-image-*.deb

test-scan: test-programs $(BUILD)/guest/vmlinuz
	tests/install-packages golang-go golang-github-klauspost-compress-dev golang-github-golang-snappy-dev \
	    golang-github-pierrec-lz4-dev rustc librust-flate2-dev librust-snap-dev pigz
	BUILD=$(abspath $(BUILD)) CC='$(CC)' FOLDER=scan_long tests/run
