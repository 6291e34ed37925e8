cli-y := $(wildcard tools/cli/*.c)
recorder-y += $(wildcard tools/record/*.c)

analyzer-y += tools/wakeflame.c $(cli-y) $(wildcard tools/analyze/*.c)
analyzer-$(CONFIG_OUTPUT_HTML) += $(wildcard tools/analyze/report/*.c)
analyzer-$(CONFIG_RECORD) += $(recorder-y)
