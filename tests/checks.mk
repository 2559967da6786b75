# The static checks. FILES=... narrows `format` and `tidy`.

C_FILES = $(shell find proto client daemon tests -name '*.[ch]' 2>/dev/null)
FILES ?= $(C_FILES)
SCRIPTS = $(wildcard .ci/run) $(shell find tests -name '*.sh')

.PHONY: format tidy includes lint
format:
	@clang-format -i $(FILES)

tidy:
	@printf '%s\n' $(filter %.c,$(FILES)) | xargs -P "$$(nproc)" -I{} \
	    clang-tidy --quiet {} -- $(LANGUAGE) $(WARNINGS) $(TEST_DEFINES) -fno-caret-diagnostics

includes:
	@tests/includes.sh

lint: includes tidy
	@clang-format --dry-run -Werror $(C_FILES)
	shellcheck $(SCRIPTS)
	mandoc -Tlint -Wwarning man/*
