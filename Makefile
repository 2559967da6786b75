# make              the two programs, in build/
# make setup        installs Debian's packages for building and testing
# make demo         supervises an example suite
# make test         the static checks and every test; then the quicker tests again under ASan and UBSan
# make install      also: dist, deb, tarball
# make bench        also: soak, fuzz
#
# SANITIZE=1 builds with ASan and UBSan, in build/sanitize/. STRICT=1, or CI, makes warnings errors.

VERSION := 0.1.0
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
BUILD := build

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes $(if $(CI)$(STRICT),-Werror)
HARDENING := -fstack-protector-strong -fstack-clash-protection -fPIE
ifdef SANITIZE
BUILD := build/sanitize
CFLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
HARDENING += -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
endif

LANGUAGE := -std=gnu17 -D_GNU_SOURCE -DBOBCAT_VERSION='"$(VERSION)"' -I. $(CPPFLAGS)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) -pie -Wl,-z,relro,-z,now,--as-needed $(LDFLAGS)
LDLIBS := -levent_extra -levent_core -lyajl -lsystemd -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
SHARED_SOURCES := $(filter-out %/main.c,$(wildcard proto/*.c client/*.c daemon/*/*.c))
ARCHIVE := $(BUILD)/libbobcat.a
PROGRAMS := $(BUILD)/bobcatd $(BUILD)/bobcatctl

.PHONY: all setup clean
.SECONDARY:
.DELETE_ON_ERROR:
all: $(PROGRAMS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) -c -o $@ $<

$(ARCHIVE): $(call objects,$(SHARED_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/bobcatd: $(call objects,daemon/main.c) $(ARCHIVE)
$(BUILD)/bobcatctl: $(call objects,client/main.c) $(ARCHIVE)
$(PROGRAMS):
	@echo "  LD  $@"
	@$(LINK) -o $@ $^ $(LDLIBS)

PACKAGES := build-essential pkg-config libevent-dev libyajl-dev libsystemd-dev check \
    clang clang-format clang-tidy libclang-rt-dev shellcheck mandoc libxml2-utils zsh tmux iproute2 curl systemd git $(EXTRA_PACKAGES)
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)

setup:
	@dpkg -s $(PACKAGES) >/dev/null 2>&1 || { $(AS_ROOT) apt-get -q update && \
	    $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get -q -y --no-install-recommends install $(PACKAGES); }

clean:
	rm -rf build tests/suites/*/bin tests/suites/*/obj

# Installing and packaging.

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/user
RELEASE := bobcat-$(VERSION)
BINARY_RELEASE = $(RELEASE)-linux-$(shell uname -m)

.PHONY: install dist deb tarball
install: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS)
	for page in man/*; do install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man$${page##*.}" "$$page" || exit; done
	install -d "$(DESTDIR)$(UNITDIR)" "$(DESTDIR)$(DATADIR)/bash-completion/completions" \
	    "$(DESTDIR)$(DATADIR)/zsh/vendor-completions"
	for unit in systemd/*; do sed 's|@BINDIR@|$(BINDIR)|' "$$unit" >"$(DESTDIR)$(UNITDIR)/$${unit##*/}" || exit; done
	$(BUILD)/bobcatctl completion bash >"$(DESTDIR)$(DATADIR)/bash-completion/completions/bobcatctl"
	$(BUILD)/bobcatctl completion zsh >"$(DESTDIR)$(DATADIR)/zsh/vendor-completions/_bobcatctl"

dist:
	@mkdir -p build
	git archive --prefix $(RELEASE)/ -o build/$(RELEASE).tar.gz HEAD

# dpkg-shlibdeps insists on a debian/control beside it.
deb: STAGE := build/deb
deb: all
	rm -rf $(STAGE)
	umask 022 && $(MAKE) install PREFIX=/usr DESTDIR=$(STAGE)/root
	strip $(STAGE)/root/usr/bin/*
	gzip -9n $(STAGE)/root/usr/share/man/*/*
	install -D -m 644 -t $(STAGE)/root/usr/share/doc/bobcat README.md CHANGELOG.md
	install -D /dev/null $(STAGE)/debian/control
	install -d -m 755 $(STAGE)/root/DEBIAN
	cd $(STAGE) && needs=$$(dpkg-shlibdeps -O root/usr/bin/*) && printf '%s\n' \
	    'Package: bobcat' 'Version: $(VERSION)' "Architecture: $$(dpkg --print-architecture)" \
	    'Maintainer: The Bobcat maintainers' 'Section: devel' 'Priority: optional' \
	    "Depends: $${needs#*=}" 'Description: test supervisor for .NET' \
	    ' Runs unchanged test suites in parallel lanes, retries honestly, and names what hung or crashed.' \
	    >root/DEBIAN/control
	dpkg-deb --root-owner-group --build $(STAGE)/root build

# libevent and yajl are linked in, so that it needs only libc and libsystemd.
BUNDLED_LIBS := -l:libevent_extra.a -l:libevent_core.a -l:libyajl_s.a -lsystemd -lm
tarball: STAGE = build/tarball/$(BINARY_RELEASE)
tarball: $(call objects,daemon/main.c client/main.c) $(ARCHIVE)
	rm -rf $(STAGE)
	mkdir -p $(STAGE)/bin $(STAGE)/licenses
	$(LINK) -s -o $(STAGE)/bin/bobcatd $(word 1,$^) $(ARCHIVE) $(BUNDLED_LIBS)
	$(LINK) -s -o $(STAGE)/bin/bobcatctl $(word 2,$^) $(ARCHIVE) $(BUNDLED_LIBS)
	for page in man/*; do install -D -m 644 -t "$(STAGE)/share/man/man$${page##*.}" "$$page" || exit; done
	cp README.md CHANGELOG.md $(STAGE)
	cp /usr/share/doc/libevent-dev/copyright $(STAGE)/licenses/libevent
	cp /usr/share/doc/libyajl-dev/copyright $(STAGE)/licenses/yajl
	tar -C build/tarball --owner 0 --group 0 -czf build/$(BINARY_RELEASE).tar.gz $(BINARY_RELEASE)

include $(wildcard daemon/*/*.mk tests/*.mk tests/*/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
