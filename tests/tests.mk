# A program for each file in unit/, sim/ and e2e/. Files named harness*.c are linked into their folder's programs.

tests_in = $(patsubst %.c,$(BUILD)/%,$(filter-out $(1)/harness%,$(wildcard $(1)/*.c)))
UNIT_TESTS := $(call tests_in,tests/unit)
SIM_TESTS := $(call tests_in,tests/sim)
E2E_TESTS := $(call tests_in,tests/e2e)
TEST_PROGRAMS := $(UNIT_TESTS) $(SIM_TESTS) $(E2E_TESTS)
TEST_DEFINES := -DBUILD_DIR='"$(CURDIR)/$(BUILD)"' -DSOURCE_DIR='"$(CURDIR)"'
CHECK_LIBS = $(shell pkg-config --libs check)

$(BUILD)/obj/tests/%.o: LANGUAGE += $(TEST_DEFINES)

$(UNIT_TESTS): $(call objects,$(wildcard tests/unit/harness*.c))
$(SIM_TESTS): $(call objects,$(wildcard tests/sim/harness*.c))
$(E2E_TESTS): $(call objects,$(wildcard tests/e2e/harness*.c)) | $(PROGRAMS) $(BUILD)/simhost
$(TEST_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,tests/test.c) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $(filter %.o,$^) $(ARCHIVE) $(LDLIBS) $(CHECK_LIBS)

$(BUILD)/simhost: $(call objects,$(wildcard tests/simhost/*.c)) $(ARCHIVE)
	@$(LINK) -o $@ $^ $(LDLIBS)

suite-%:
	dotnet build tests/suites/$* -o build/suites/$* --disable-build-servers --nologo -v quiet
