# The command's libraries, and the tools that its tests need.

PACKAGES += libdw-dev libdebuginfod1 libiberty-dev libyajl-dev
TOOL_PACKAGES += nginx-light wrk prometheus rocksdb-tools nodejs dwz

# replay and advise are linked with the codecs whose headers are there, and load the others if they can.
CODERS := $(BUILD)/obj/cli/engines/coders
LINKED_CODECS := $(foreach name,$(CODEC_NAMES),$(if $(call codec_field,$(name),4),$(name)))
coder_source = $(filter %.c,$(file <$(CODERS)/$(1).source))
COMMAND_LIBS = -ldw -lelf -liberty -lyajl -lmicrohttpd -l:libstdc++.so.6 -lm -pthread \
               $(foreach name,$(LINKED_CODECS),$(if $(call coder_source,$(name)),$(call codec_field,$(name),4)))

.PHONY: look-for-headers

# Holds the file to compile: the coder's, or an empty one if its header is missing.
$(LINKED_CODECS:%=$(CODERS)/%.source): $(CODERS)/%.source: look-for-headers | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@source=lib/cli/engines/coders/$*.c; \
	$(CC) $(CPPFLAGS) $(CFLAGS) -E -include $(call codec_field,$*,2) -x c /dev/null >/dev/null 2>&1 || { \
	    echo "replay and advise will lack $*: $(call codec_field,$*,2) is missing. It is in $(call codec_field,$*,3)." >&2; \
	    source=/dev/null; }; \
	echo $$source | cmp -s - $@ || echo $$source >$@

$(LINKED_CODECS:%=$(CODERS)/%.o): %.o: %.source Makefile
	$(CC) $(OWN_FLAGS) -MMD -MP -c -o $@ -x c $$(cat $<)

# For export and query. The command looks there if there is none on PATH.
CONDA = $(shell command -v micromamba || command -v conda)
setup-duckdb:
	@if command -v duckdb >/dev/null || [ -x $(BUILD)/duckdb/bin/duckdb ]; then :; \
	elif [ -n "$(CONDA)" ]; then echo "Installing duckdb-cli"; \
	    $(CONDA) create -q -y -p $(abspath $(BUILD))/duckdb --override-channels -c conda-forge duckdb-cli || \
	    echo "DuckDB could not be installed, so export and query will not work."; \
	else echo "Without conda or micromamba, get DuckDB yourself for export and query: https://duckdb.org"; fi

# The queries are part of the command, and are installed for others to read and run.
SQL := lib/cli/engines/dataset/sql
SQL_FILES := $(patsubst $(SQL)/%,$(BUILD)/sql/%,$(patsubst %.in,%,$(wildcard $(SQL)/*.sql $(SQL)/*.sql.in)))
CC_FOR_BUILD ?= cc
$(BUILD)/obj/cli/engines/dataset/query.o: $(SQL_FILES)
$(BUILD)/obj/cli/engines/dataset/query.o: private OWN_FLAGS += -Wa,-I$(BUILD)/sql

$(BUILD)/sql/%.sql: $(SQL)/%.sql
	install -D -m 644 $< $@

$(BUILD)/sql/views.sql: $(SQL)/views.sql.in $(SQL)/findings.views.in $(BUILD)/obj/expand-sql
	@mkdir -p $(@D)
	cat $(filter %.in,$^) | $(BUILD)/obj/expand-sql >$@

$(BUILD)/obj/expand-sql: $(SQL)/expand.c $(patsubst %,lib/catalog/%.c,advice codecs findings) \
                         lib/base/text.c $(wildcard lib/catalog/*.h) lib/catalog/codecs.def \
                         lib/cli/engines/dataset/waste_column.h | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC_FOR_BUILD) -std=c11 -D_GNU_SOURCE -Ilib -Iinclude $(WARNINGS) -o $@ $(filter %.c,$^)
