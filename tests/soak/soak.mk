# make soak [SOAK_SECONDS=15]: one daemon under random trouble. Under tests/with-docker.sh, containers join in.

SOAK_SECONDS ?= 1200
SOAK_PROGRAMS := $(BUILD)/tests/soak/soak $(BUILD)/tests/soak/episode

$(SOAK_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,tests/test.c $(wildcard tests/e2e/harness*.c)) \
    $(ARCHIVE) | $(PROGRAMS) $(BUILD)/simhost
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LDLIBS) $(CHECK_LIBS)

.PHONY: soak
soak: $(SOAK_PROGRAMS)
	SOAK_SECONDS=$(SOAK_SECONDS) CK_TIMEOUT_MULTIPLIER=$$(($(SOAK_SECONDS) / 100 + 2)) $<
