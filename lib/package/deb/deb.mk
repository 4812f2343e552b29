# make deb              the Debian package, of this build
# make test-deb         installs it into a clean root, and runs its units in a guest; needs root

.PHONY: deb test-deb

PACKAGES += dpkg-dev
TOOL_PACKAGES += lintian
SHELL_SCRIPTS += $(addprefix lib/package/deb/,assemble postinst prerm postrm) $(wildcard tests/package/*)

# The project has no address. Whoever hands the package on should give their own.
MAINTAINER ?= The comptrace authors <noreply@example.org>
DEB_ROOT := $(BUILD)/deb/debian/comptrace

# The libraries go in /usr/lib, and not in a folder for the architecture: the command and the units then
# name one path on every machine, and `pkg-config --define-prefix` works in an unpacked copy.
deb: $(INSTALLED_FROM)
	rm -rf $(BUILD)/deb $(BUILD)/comptrace_*.deb
	$(MAKE) --no-print-directory install DESTDIR=$(DEB_ROOT) PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	lib/package/deb/assemble $(DEB_ROOT) $(VERSION) '$(MAINTAINER)' $(BUILD)

test-deb: deb
	tests/install-packages mmdebstrap qemu-system-x86 e2fsprogs
	tests/package/clean-root $(BUILD)/comptrace_*.deb $(BUILD)/clean-root
