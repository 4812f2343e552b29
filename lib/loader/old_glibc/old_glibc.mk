# Links a shared library so that it runs with glibc 2.28; see wrap.h and link-stub. The library's
# rule depends on OLD_GLIBC, and puts OLD_GLIBC_FLAGS after the objects.

OLD_GLIBC_OBJECTS := $(call objects,$(call sources,loader/old_glibc))
STUBS := $(BUILD)/obj/glibc-stubs
OLD_GLIBC := $(OLD_GLIBC_OBJECTS) $(STUBS)/wrap.flags $(STUBS)/libc.so $(STUBS)/loader.so
# lld 14 makes a wrapped reference strong, whatever the stand-in declares.
OLD_GLIBC_FLAGS := -fuse-ld=bfd -Wl,@$(STUBS)/wrap.flags $(STUBS)/libc.so $(STUBS)/loader.so

$(STUBS)/wrap.flags: $(OLD_GLIBC_OBJECTS)
	@mkdir -p $(@D)
	$(NM) --defined-only $^ | sed -n 's/.* __wrap_/--wrap=/p' >$@

# A stub has the soname of the real library, which the linker then passes over.
$(STUBS)/libc.so: private REAL = libc.so.6
$(STUBS)/loader.so: private REAL = $(if $(filter aarch64%,$(shell $(CC) -dumpmachine)),ld-linux-aarch64.so.1,ld-linux-x86-64.so.2)
$(STUBS)/%.so: lib/loader/old_glibc/link-stub $(OLD_GLIBC_OBJECTS) $(SHARED_OBJECTS)
	@mkdir -p $(@D)
	NM=$(NM) $< $(@:.so=) $$($(CC) -print-file-name=$(REAL)) $(filter %.o,$^)
	$(CC) -shared -nostdlib -o $@ $(@:.so=.s) -Wl,-soname,$(REAL),--version-script=$(@:.so=.map),-z,noexecstack

-include $(OLD_GLIBC_OBJECTS:.o=.d)
