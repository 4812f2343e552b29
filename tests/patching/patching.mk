# The programs that the tests in this folder run.

PATCHING_PROGRAMS := $(addprefix $(T)/patching/,every_entry damaged_files patch_everything.so reloader)
PATCHING_PARTS := $(PATCHING) $(call objects,$(call sources,base catalog loader))
TOOL_PACKAGES += gdb

$(T)/patching/every_entry $(T)/patching/damaged_files: $(T)/%: tests/%.c $(PATCHING_PARTS)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -Ilib -o $@ $^

$(T)/patching/patch_everything.so: tests/patching/patch_everything.c $(PATCHING_PARTS)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -Ilib -shared -fPIC -o $@ $^

test-programs test-emulated: $(PATCHING_PROGRAMS)

$(T)/patching/reloader: tests/patching/reloader.c $(TEST_HEADERS) | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -o $@ $<
