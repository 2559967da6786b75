# make            the two programs, in build/
# make test       every test, and the static checks
# make SANITIZE=1 the same targets under ASan and UBSan, in build/sanitize/

VERSION := 0.1.0
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
BUILD := build
LIBRARIES := libevent_core libevent_extra yajl libsystemd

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
LDLIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
SHARED_SOURCES := $(filter-out %/main.c,$(wildcard proto/*.c client/*.c daemon/*/*.c))
ARCHIVE := $(BUILD)/libbobcat.a
PROGRAMS := $(BUILD)/bobcatd $(BUILD)/bobcatctl

.PHONY: all clean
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

clean:
	rm -rf build tests/suites/*/bin tests/suites/*/obj

include $(wildcard daemon/*/*.mk tests/*.mk tests/*/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
