$(BUILD)/tests/unit/host_conversation: | $(BUILD)/simhost

build/tools/dotnet-stack:
	dotnet tool install dotnet-stack --tool-path $(@D)
