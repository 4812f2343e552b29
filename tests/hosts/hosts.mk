# The awkward programs that tests/hosts/test_hosts.py runs, and their plugins.

HOSTS := $(T)/hosts
HOST_FLAGS = $(TEST_FLAGS) -Wl,-z,now,--as-needed -L$(PLUGINS) -Wl,-rpath,$(abspath $(PLUGINS))
HOST_LIBS = -lzstd -lm

# Some programs are built more than once, as NAME.VARIANT.
VARIANTS := own-hooks.program own-hooks.library own-hooks.archive threaded-frames.own-hooks \
            plain.built-in plain.archive plain.archive-and-shared-zstd plain.shared plain.no-pie \
            plain.wrong-order plain.static longjmp.archive signal-handler.archive \
            before-and-after.archive small-stack.built-in longjmp.built-in signal-handler.built-in plain.resolver \
            $(addprefix libc-functions.,archive static own own-and-archive linker-wraps)
ALL_HOSTS := $(patsubst tests/hosts/%.c,$(HOSTS)/%,$(wildcard tests/hosts/*.c)) \
             $(addprefix $(HOSTS)/,$(VARIANTS))
ALL_PLUGINS = $(FRAME_PLUGINS) $(patsubst %,$(PLUGINS)/lib%.so,cxx early-late hooks user waiting \
              other-zstd other-user user-with-library user-with-archive libc-wrappers resolver)

WITH_ARCHIVE = $(call flags_for,comptrace-static) -l:libzstd.a
$(addprefix $(HOSTS)/,local-codec two-codecs loader-busy probes-for-zstd own-hooks \
    loads-the-library): private HOST_LIBS = -rdynamic
$(HOSTS)/before-and-after: private HOST_LIBS = -learly-late
$(HOSTS)/before-and-after.archive: private HOST_LIBS = -learly-late $(call flags_for,comptrace-static) -lzstd
$(HOSTS)/own-libunwind: private HOST_LIBS = -lzstd -lunwind
$(HOSTS)/own-hooks.program: private HOST_LIBS = tests/hosts/plugins/hooks.c -lzstd
$(HOSTS)/own-hooks.library: private HOST_LIBS = -Wl,--no-as-needed -lhooks
$(HOSTS)/own-hooks.archive: private HOST_LIBS = tests/hosts/plugins/hooks.c $(WITH_ARCHIVE)
$(HOSTS)/threaded-frames.own-hooks: private HOST_LIBS = -DWRAPPERS_ONLY tests/hosts/plugins/quiet-hooks.c -lzstd
$(HOSTS)/%.built-in: private HOST_LIBS = -l:libzstd.a
$(addprefix $(HOSTS)/,plain.archive longjmp.archive signal-handler.archive): private HOST_LIBS = $(WITH_ARCHIVE)
$(HOSTS)/plain.archive-and-shared-zstd: private HOST_LIBS = $(call flags_for,comptrace-static) -lzstd
$(HOSTS)/plain.shared: private HOST_LIBS = $(call flags_for,comptrace) -lzstd
$(HOSTS)/plain.wrong-order: private HOST_LIBS = -lzstd $(call flags_for,comptrace)
$(HOSTS)/plain.no-pie: private HOST_LIBS = -no-pie -fno-pie -Wl,-z,lazy -lzstd
$(HOSTS)/%.static: private HOST_FLAGS = $(TEST_FLAGS)
$(HOSTS)/%.static: private HOST_LIBS = -static $(WITH_ARCHIVE)
$(HOSTS)/plain.resolver: private HOST_LIBS = -lzstd -Wl,--no-as-needed -lresolver
LIBC_WRAPPERS := tests/hosts/plugins/libc-wrappers.c
$(HOSTS)/libc-functions.archive: private HOST_LIBS = $(WITH_ARCHIVE)
$(HOSTS)/libc-functions.own: private HOST_LIBS = $(LIBC_WRAPPERS) -lzstd
$(HOSTS)/libc-functions.own-and-archive: private HOST_LIBS = $(LIBC_WRAPPERS) $(WITH_ARCHIVE)
$(HOSTS)/libc-functions.linker-wraps: private HOST_LIBS = -DLINKER_WRAPS $(LIBC_WRAPPERS) \
    -Wl,--wrap=prctl,--wrap=syscall,--wrap=pthread_create $(WITH_ARCHIVE)

.SECONDEXPANSION:
$(ALL_HOSTS): $(HOSTS)/%: tests/hosts/$$(basename $$*).c $(TEST_HEADERS) $(LIBRARIES) $$(ALL_PLUGINS)
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) -o $@ $< $(HOST_LIBS)

# The hosts of test_sandboxes.py, which take an argument.
SANDBOX := $(T)/sandbox
SANDBOXES := $(addprefix $(SANDBOX)/,filtered filtered-with-plugin filtered-with-plugin.linked \
             counts-system-calls $(addprefix filtered.,shared archive static hidden own-functions))
ARCHIVE_AND_ZSTD = $(call flags_for,comptrace-static) -lzstd
$(SANDBOX)/filtered-with-plugin: private HOST_LIBS =
$(SANDBOX)/filtered-with-plugin.linked: private HOST_LIBS = -Wl,--no-as-needed -luser-with-library
$(SANDBOX)/filtered.shared: private HOST_LIBS = $(call flags_for,comptrace) -lzstd
$(SANDBOX)/filtered.archive: private HOST_LIBS = $(ARCHIVE_AND_ZSTD)
$(SANDBOX)/filtered.hidden: private HOST_LIBS = -Wl,--exclude-libs,ALL $(ARCHIVE_AND_ZSTD)
$(SANDBOX)/filtered.own-functions: private HOST_LIBS = $(LIBC_WRAPPERS) $(ARCHIVE_AND_ZSTD)
$(SANDBOX)/filtered.static: private HOST_FLAGS = $(TEST_FLAGS)
$(SANDBOX)/filtered.static: private HOST_LIBS = -static $(WITH_ARCHIVE)
$(SANDBOXES): $(SANDBOX)/%: tests/hosts/sandbox/$$(basename $$*).c $(TEST_HEADERS) $(LIBRARIES) $$(ALL_PLUGINS)
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) -o $@ $< $(HOST_LIBS) -lseccomp

FRAME_PLUGINS := $(patsubst %,$(PLUGINS)/libframe-%.so,large small large-no-id small-no-id)
$(FRAME_PLUGINS): $(PLUGINS)/libframe-%.so: tests/hosts/plugins/frame.c
	@mkdir -p $(@D)
	$(CC) -O2 -shared -fPIC -fomit-frame-pointer -fno-stack-clash-protection -o $@ $< \
	    -DFRAME_SIZE=$(if $(findstring large,$*),3072,1024) \
	    -Wl,--build-id=$(if $(findstring no-id,$*),none,sha1)

PLUGIN_LIBS = -lzstd
build_plugin = mkdir -p $(@D) && $(CC) $(HOST_FLAGS) -shared -fPIC -o $@ $< $(PLUGIN_LIBS)

$(PLUGINS)/lib%.so: tests/hosts/plugins/%.c $(TEST_HEADERS) | $(AFTER_SETUP)
	$(build_plugin)

$(PLUGINS)/libother-zstd.so: private PLUGIN_LIBS =
$(PLUGINS)/libother-user.so: private PLUGIN_LIBS = -lother-zstd
$(PLUGINS)/libuser-with-library.so: private PLUGIN_LIBS = $(call flags_for,comptrace) -lzstd
$(PLUGINS)/libuser-with-archive.so: private PLUGIN_LIBS = $(call flags_for,comptrace-static) -lzstd
$(patsubst %,$(PLUGINS)/lib%.so,other-user user-with-library user-with-archive): \
    tests/hosts/plugins/user.c $(PLUGINS)/libother-zstd.so $(LIBRARIES)
	$(build_plugin)

$(PLUGINS)/libcxx.so: tests/hosts/plugins/cxx.cc | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CXX) -O2 -g -Wall -Wextra $(CPPFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $< -lzstd
