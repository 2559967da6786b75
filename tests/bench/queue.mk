$(BUILD)/bench/queue: $(call objects,tests/bench/queue.c tests/bench/replay.c tests/bench/suites.c) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LDLIBS)
