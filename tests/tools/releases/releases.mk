# Other releases of glibc, libunwind and Python, from conda-forge, for tests/tools.

.PHONY: setup-releases

RELEASES := $(BUILD)/releases
# Debian's own codecs need a newer glibc than these.
$(RELEASES)/codecs.done: private CONDA_PACKAGES = zstd zlib libzlib libgcc
$(RELEASES)/glibc-%.done: private CONDA_PACKAGES = sysroot_linux-$(CONDA_MACHINE)=$(subst glibc-,,$*)
$(RELEASES)/libunwind-%.done: private CONDA_PACKAGES = $(subst -,=,$*)
# The name of a build without a GIL ends in t.
$(RELEASES)/python-%.done: private CONDA_PACKAGES = 'python=$(patsubst python-%,%,$(*:t=)).*$(if $(filter %t,$*),=*t)' \
    $(if $(filter %3.13,$*),greenlet libstdcxx libgcc)
CONDA_MACHINE = $(patsubst x86_64,64,$(shell uname -m))

$(RELEASES)/%.done:
	$(CONDA) create -q -y -p $(abspath $(basename $@)) --override-channels -c conda-forge --no-deps $(CONDA_PACKAGES)
	touch $@

# One at a time, since they share conda's cache.
setup-releases:
	@$(if $(CONDA),$(MAKE) --no-print-directory -j1 $(patsubst %,$(RELEASES)/%.done,codecs glibc-2.28 glibc-2.34 \
	    $(addprefix libunwind-1.,3 5 6 7 8) $(addprefix python-3.,15 14t 14 13t 13 12 11 10 9 8)), \
	    echo "Without conda or micromamba, other releases are not tested.")

$(T)/libstand-ins.so: tests/tools/releases/stand_ins.c $(NEUTRAL) $(OLD_GLIBC) $(FRAME_PLUGINS)
	rm -f $@.a && $(AR) qcs $@.a $(NEUTRAL)
	$(CC) $(TEST_FLAGS) -Ilib -shared -fPIC -o $@ $< $(OLD_GLIBC_OBJECTS) $@.a $(OLD_GLIBC_FLAGS)
