# `make bench` prints every figure of bobcat-performance(7). Each program takes CK_RUN_CASE, as tests do.

BENCHES := $(addprefix $(BUILD)/bench/,cost real)
BENCH_SHARED := tests/test.c $(wildcard tests/e2e/harness*.c tests/bench/harness*.c tests/bench/suites.c)

$(BENCHES): $(BUILD)/bench/%: $(call objects,tests/bench/%.c $(BENCH_SHARED)) $(ARCHIVE) | $(PROGRAMS) $(BUILD)/simhost
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LDLIBS) $(CHECK_LIBS)
