analyzer-$(CONFIG_INPUT_WFT) += plugins/input/wft.c
analyzer-$(CONFIG_INPUT_FOLDED) += plugins/input/folded.c
analyzer-$(CONFIG_INPUT_PRINTED) += $(wildcard plugins/input/printed/*.c)
pprof-format := plugins/input/pprof/profile.pb-c.c
analyzer-$(CONFIG_INPUT_PPROF) += $(pprof-format) $(wildcard plugins/input/pprof/*.c)
analyzer-$(CONFIG_VIEW_ONCPU) += plugins/view/oncpu.c
analyzer-$(CONFIG_VIEW_OFFCPU) += plugins/view/offcpu.c
analyzer-$(CONFIG_VIEW_OFFWAKE) += plugins/view/offwake.c
analyzer-$(CONFIG_VIEW_WAKEUP) += plugins/view/wakeup.c
analyzer-$(CONFIG_VIEW_WALL) += plugins/view/wall.c
analyzer-$(CONFIG_VIEW_THREADS) += plugins/view/threads.c
analyzer-$(CONFIG_VIEW_RESOURCES) += plugins/view/resources.c
analyzer-$(CONFIG_VIEW_IRQ) += plugins/view/irq.c
analyzer-$(CONFIG_VIEW_XEN) += plugins/view/xen.c
analyzer-$(CONFIG_OUTPUT_TOP) += plugins/output/heading.c plugins/output/top.c
analyzer-$(CONFIG_OUTPUT_TREE) += plugins/output/heading.c plugins/output/tree.c
analyzer-$(CONFIG_OUTPUT_FOLDED) += plugins/output/folded.c
analyzer-$(CONFIG_OUTPUT_SVG) += plugins/output/colour.c $(wildcard plugins/output/svg/*.c)
analyzer-$(CONFIG_OUTPUT_HTML) += plugins/output/colour.c $(wildcard plugins/output/html/*.c)
analyzer-$(CONFIG_OUTPUT_DOT) += $(wildcard plugins/output/dot/*.c)
analyzer-$(CONFIG_OUTPUT_PPROF) += $(pprof-format) plugins/output/pprof.c

$(O)/obj/plugins/output/svg/svg.o: plugins/output/svg/flame.js plugins/output/svg/flame.css
$(O)/obj/plugins/output/html/page.o: $(wildcard $(addprefix plugins/output/html/*.,js css html))
