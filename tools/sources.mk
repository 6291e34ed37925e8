cli-y := $(wildcard tools/cli/*.c)
recorder-y += $(wildcard tools/record/*.c)

analyzer-y += tools/wakeflame.c $(cli-y) $(filter-out %/report.c,$(wildcard tools/analyze/*.c))
analyzer-$(CONFIG_OUTPUT_HTML) += tools/analyze/report.c
analyzer-$(CONFIG_RECORD) += $(recorder-y)
