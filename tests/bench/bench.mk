# `make bench` prints every figure of bobcat-performance(7). Each program takes CK_RUN_CASE, as tests do.

BENCHES := $(addprefix $(BUILD)/bench/,cost lanes real)
BENCH_SHARED := tests/test.c $(wildcard tests/e2e/harness*.c tests/bench/harness*.c tests/bench/suites.c)

$(BENCHES): $(BUILD)/bench/%: $(call objects,tests/bench/%.c $(BENCH_SHARED)) $(ARCHIVE) | $(PROGRAMS) $(BUILD)/simhost
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LDLIBS) $(CHECK_LIBS)

waiting-%:
	@$(call dotnet_build,tests/bench/Waiting -p:Flavor=$* --artifacts-path build/suites/artifacts/$* \
	    -o build/suites/Waiting$*)

# Built with the tests, so that they cannot fall behind.
test-programs: $(BENCHES) $(BUILD)/bench/queue

.PHONY: bench
bench: $(BENCHES) $(BUILD)/bench/queue $(foreach name,Xunit MSTest NUnit TUnit,suite-$(name) waiting-$(name))
	-$(BUILD)/bench/queue
	CK_VERBOSITY=minimal $(BUILD)/bench/cost
	CK_VERBOSITY=minimal $(BUILD)/bench/lanes
	CK_VERBOSITY=minimal tests/with-docker.sh $(BUILD)/bench/real
