# What `run` and `record` need beside the libraries: see run_folder.h and witness.h.

PACKAGES += musl-tools $(if $(filter x86_64,$(shell uname -m)),libc6-dev-i386)

RUN_FOLDER := $(shell sed -n 's/.*define CT_RUN_FOLDER "\(.*\)"/\1/p' lib/config/run_folder.h)
PRELOADED := $(SONAME) $(PATCH_SONAME)
WITNESS := $(BUILD)/$(RUN_FOLDER)/signal-witness
MAKE_RUN_FOLDER := $(BUILD)/obj/make-run-folder

LAUNCH_PROGRAMS := $(call objects,$(call sources,cli/launch/programs))
COMMAND_OBJECTS := $(filter-out $(LAUNCH_PROGRAMS),$(COMMAND_OBJECTS))
-include $(LAUNCH_PROGRAMS:.o=.d)

$(BUILD)/obj/cli/launch/installed.o: $(BUILD)/obj/library-at-$(subst /,_,$(LIBRARY_FROM_COMMAND))

$(PRELOADED:%=$(BUILD)/%): $(BUILD)/obj/api/shared_only/asan_options.o

$(WITNESS): $(BUILD)/obj/cli/launch/programs/signal_witness.o
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) -o $@ $<

$(MAKE_RUN_FOLDER): $(call objects,$(call sources,base) \
                      $(patsubst %,lib/cli/launch/%.c,programs/make_run_folder run_folder empty_library) \
                      $(patsubst %,lib/cli/support/%.c,memory messages strings))
	$(CC) $(LINK_FLAGS) -o $@ $^

$(BUILD)/$(RUN_FOLDER)/lib%: $(MAKE_RUN_FOLDER) | $(WITNESS)
	$< $(BUILD) $(@F)

$(BUILD)/comptrace: | $(WITNESS) $(PRELOADED:%=$(BUILD)/%) $(PRELOADED:%=$(BUILD)/$(RUN_FOLDER)/%)
