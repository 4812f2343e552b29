# What is installed, the files that tell other builds about it, and the source archive.

.PHONY: manual install uninstall dist abi-baseline

TOOL_PACKAGES += cmake git man-db abigail-tools bash-completion zsh fish systemd

include lib/cli/launch/launch.mk

PKGCONFIGDIR ?= $(LIBDIR)/pkgconfig
CMAKEDIR ?= $(LIBDIR)/cmake/comptrace
MANDIR ?= $(PREFIX)/share/man
SQLDIR ?= $(PREFIX)/share/comptrace
DOCDIR ?= $(PREFIX)/share/doc/comptrace
UNITDIR ?= $(PREFIX)/lib/systemd/system
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
FISHDIR ?= $(PREFIX)/share/fish/vendor_completions.d

LIBRARY_FILES := $(PRELOADED) libcomptrace.a libcomptrace.flags
PC_FILES := comptrace.pc comptrace-static.pc
CMAKE_FILES := comptrace-config.cmake comptrace-config-version.cmake
DOC_FILES := README.md LICENSE $(wildcard doc/*.*)

# ---- Templates ----

space := $() $()
escaped = $(subst &,\&,$(subst |,\|,$(subst $(space),\\ ,$(1))))
# $(1) is the prefix, $(2) the libraries' folder, $(3) the header's, and $(4) an extra flag.
fill = sed -e 's|@PREFIX@|$(call escaped,$(1))|; s|@LIBDIR@|$(call escaped,$(2))|' \
           -e 's|@INCLUDEDIR@|$(call escaped,$(3))|; s|@RPATH@ |$(4)|' \
           -e 's|@VERSION@|$(VERSION)|; s|@SONAME@|$(SONAME)|'
# With paths that start at the folder $(1), which the template knows as the variable $(2).
fill_from = $(call fill,$(1),$${$(2)}/$(call relative,$(1),$(LIBDIR)),$${$(2)}/$(call relative,$(1),$(INCLUDEDIR)))

# For using a build without installing it.
$(BUILD)/%.pc: lib/%.pc.in include/comptrace.h lib/package/package.mk
	@mkdir -p $(@D)
	$(call fill,$(abspath $(BUILD)),$${prefix},$(CURDIR)/include,-Wl$(comma)-rpath$(comma)$${libdir} ) $< >$@

# ---- Man pages and shell completions ----

GENERATOR := $(wildcard lib/package/generator/*.py)
GENERATE := python3 -B lib/package/generator
# The pages and the units name the installed files, so `make install` makes them anew.
GENERATED_FOR = $(foreach name,VERSION BINDIR INCLUDEDIR LIBDIR SQLDIR DOCDIR UNITDIR,'$(name)=$($(name))')
COMPLETIONS := $(BUILD)/completions

manual: $(BUILD)/man/man1/comptrace.1 $(COMPLETIONS)/comptrace

$(BUILD)/man/man1/comptrace.1: $(BUILD)/comptrace $(GENERATOR) include/comptrace.h \
                               $(wildcard lib/package/man/*.md doc/*.md examples/*.c)
	rm -rf $(BUILD)/man
	$(GENERATE) man $< $(BUILD)/man $(GENERATED_FOR)

$(COMPLETIONS)/comptrace: $(BUILD)/comptrace $(GENERATOR)
	$(GENERATE) completions $< $(@D)

# ---- Installing ----

# $(1) names the files, $(2) is the folder of their templates, $(3) is where they go, and the
# rest is for fill_from.
install_filled = for name in $(1); do \
                     $(call fill_from,$(4),$(5)) $(2)/$$name.in >'$(DESTDIR)$(3)'/$$name && \
                     chmod 644 '$(DESTDIR)$(3)'/$$name || exit; done

INSTALLED_FROM := libraries $(BUILD)/comptrace $(MAKE_RUN_FOLDER) manual

install: $(INSTALLED_FROM)
	install -d '$(DESTDIR)$(PKGCONFIGDIR)' '$(DESTDIR)$(CMAKEDIR)'
	install -D -t '$(DESTDIR)$(BINDIR)' $(BUILD)/comptrace
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' include/comptrace.h
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(LIBRARY_FILES:%=$(BUILD)/%)
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libcomptrace.so'
	$(MAKE_RUN_FOLDER) '$(DESTDIR)$(LIBDIR)' $(PRELOADED)
	install -t '$(DESTDIR)$(LIBDIR)/$(RUN_FOLDER)' $(WITNESS)
	$(call install_filled,$(PC_FILES),lib,$(PKGCONFIGDIR),$(PREFIX),prefix)
	$(call install_filled,$(CMAKE_FILES),lib/package,$(CMAKEDIR),$(CMAKEDIR),_comptrace_here)
	$(GENERATE) man $(BUILD)/comptrace '$(DESTDIR)$(MANDIR)' $(GENERATED_FOR)
	$(GENERATE) units '$(DESTDIR)$(UNITDIR)' '$(DESTDIR)$(SQLDIR)' $(GENERATED_FOR)
	install -D -m 644 -t '$(DESTDIR)$(BASHDIR)' $(COMPLETIONS)/comptrace
	install -D -m 644 -t '$(DESTDIR)$(ZSHDIR)' $(COMPLETIONS)/_comptrace
	install -D -m 644 -t '$(DESTDIR)$(FISHDIR)' $(COMPLETIONS)/comptrace.fish
	install -D -m 644 -t '$(DESTDIR)$(SQLDIR)' $(SQL_FILES)
	install -D -m 644 -t '$(DESTDIR)$(DOCDIR)' $(filter-out doc/%,$(DOC_FILES))
	install -D -m 644 -t '$(DESTDIR)$(DOCDIR)/doc' $(filter doc/%,$(DOC_FILES))

installed = $(foreach name,$(2),'$(DESTDIR)$(1)'/$(name))

uninstall:
	rm -rf '$(DESTDIR)$(LIBDIR)/$(RUN_FOLDER)'
	rm -f $(call installed,$(BINDIR),comptrace) $(call installed,$(INCLUDEDIR),comptrace.h) \
	    $(call installed,$(LIBDIR),$(LIBRARY_FILES) libcomptrace.so) \
	    $(call installed,$(PKGCONFIGDIR),$(PC_FILES)) $(call installed,$(CMAKEDIR),$(CMAKE_FILES)) \
	    $(call installed,$(MANDIR),man1/comptrace.1 man1/comptrace-*.1 man3/libcomptrace.3 man3/comptrace_*.3) \
	    $(call installed,$(MANDIR),man7/comptrace-options.7) $(call installed,$(UNITDIR),comptrace-*@.service) \
	    $(call installed,$(BASHDIR),comptrace) $(call installed,$(ZSHDIR),_comptrace) \
	    $(call installed,$(FISHDIR),comptrace.fish) $(call installed,$(SQLDIR),preload.conf) \
	    $(call installed,$(SQLDIR),$(notdir $(SQL_FILES))) $(call installed,$(DOCDIR),$(DOC_FILES))
	for folder in '$(DESTDIR)$(CMAKEDIR)' '$(DESTDIR)$(SQLDIR)' '$(DESTDIR)$(DOCDIR)/doc' '$(DESTDIR)$(DOCDIR)'; do \
	    [ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder" || exit; done

include lib/package/deb/deb.mk

# ---- The source archive ----

RELEASE := comptrace-$(VERSION)
SOURCE_DATE_EPOCH ?= 1000000000

# It needs no git, and the same files always give the same bytes.
dist:
	@mkdir -p $(BUILD)
	tar -cf $(BUILD)/$(RELEASE).tar.gz.part -I 'gzip -9n' --transform 's|^|$(RELEASE)/|S' --sort=name \
	    --mtime=@$(SOURCE_DATE_EPOCH) --owner=0 --group=0 --numeric-owner --mode=a-st,go=u,go-w \
	    --exclude-backups --exclude=__pycache__ \
	    Makefile README.md LICENSE include lib examples tests doc .ci .clang-format .clang-tidy .gitignore
	mv $(BUILD)/$(RELEASE).tar.gz.part $(BUILD)/$(RELEASE).tar.gz
	@echo $(BUILD)/$(RELEASE).tar.gz

# ---- The interface ----

# tests/tools/test_abi.py makes the same comparison. The baseline may only grow.
abi-baseline: $(BUILD)/$(SONAME)
	tests/compatibility/abi/check $< include
	tests/compatibility/abi/check $< include --update
