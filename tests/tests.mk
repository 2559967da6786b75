# A program for each file in unit/, sim/ and e2e/. Files named harness*.c are linked into their folder's programs.

tests_in = $(patsubst %.c,$(BUILD)/%,$(filter-out $(1)/harness%,$(wildcard $(1)/*.c)))
UNIT_TESTS := $(call tests_in,tests/unit)
SIM_TESTS := $(call tests_in,tests/sim)
E2E_TESTS := $(call tests_in,tests/e2e)
FUZZ_REPLAYS := $(call tests_in,tests/fuzz)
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

HAVE_DOTNET = $(shell command -v dotnet)
SUITES := $(patsubst tests/suites/%/,%,$(dir $(wildcard tests/suites/*/*.csproj)))
# These start real test frameworks or containers. They are the slowest, so they go first.
HEAVY_TESTS := $(filter $(BUILD)/tests/e2e/dotnet_% $(BUILD)/tests/e2e/docker_%,$(E2E_TESTS))
LIGHT_TESTS := $(filter-out $(HEAVY_TESTS),$(E2E_TESTS)) $(SIM_TESTS) $(UNIT_TESTS) $(FUZZ_REPLAYS)

.PHONY: suites test test-programs test-light demo
dotnet_build = said=$$(dotnet build $(1) --disable-build-servers --nologo -v quiet 2>&1) || { echo "$$said"; false; }

suite-%:
	@echo "  C#  tests/suites/$*"
	@$(call dotnet_build,tests/suites/$* -o build/suites/$*)

build/tools/dotnet-stack:
	dotnet tool install dotnet-stack --tool-path $(@D)

suites: $(addprefix suite-,$(SUITES)) build/tools/dotnet-stack

test-programs: $(TEST_PROGRAMS) $(FUZZ_REPLAYS) $(if $(HAVE_DOTNET),suites)

test-light: $(LIGHT_TESTS)
	@tests/run.sh $^

test: lint test-programs
	@tests/run.sh $(HEAVY_TESTS) $(LIGHT_TESTS)
	@$(MAKE) --no-print-directory SANITIZE=1 test-light

demo: $(PROGRAMS) $(if $(HAVE_DOTNET),suite-Demo,$(BUILD)/simhost)
	@tests/demo.sh $(BUILD)
