$(BUILD)/tests/unit/host_conversation: | $(BUILD)/simhost
