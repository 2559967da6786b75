# `make fuzz` runs each fuzzer for FUZZ_SECONDS, and `make fuzz-NAME` one. What they find goes to build/fuzz/.

FUZZ_SECONDS ?= 600
FUZZ_NAMES := $(notdir $(FUZZ_REPLAYS))

$(FUZZ_REPLAYS): $(BUILD)/%: $(call objects,%.c tests/test.c $(wildcard tests/fuzz/harness*.c)) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LDLIBS) $(CHECK_LIBS)

$(addprefix $(BUILD)/,$(FUZZ_NAMES)): $(BUILD)/%: $(call objects,tests/fuzz/%.c tests/fuzz/harness.c) $(ARCHIVE)
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

.PHONY: fuzz fuzzers
fuzzers:
	@$(MAKE) --no-print-directory CC=clang BUILD=build/fuzz $(addprefix build/fuzz/,$(FUZZ_NAMES)) \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' HARDENING=-fPIE

fuzz: $(addprefix fuzz-,$(FUZZ_NAMES))
fuzz-%: fuzzers
	@mkdir -p build/fuzz/found/$*
	build/fuzz/$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=build/fuzz/$*- \
	    build/fuzz/found/$* tests/fuzz/corpus/$* 2>build/fuzz/$*.log || { tail -n 60 build/fuzz/$*.log; false; }

# Chance would not come upon an assembly.
fuzz-metadata: build/fuzz/found/metadata/TUnit.dll
build/fuzz/found/metadata/TUnit.dll: | suite-TUnit
	install -D build/suites/TUnit/TUnit.dll $@
