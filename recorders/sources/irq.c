/* Entry and exit of hard and soft interrupt handlers, with stacks on the entries. */
#include "recorder.h"

#define MISSING "there are no irq events; needs CONFIG_EVENT_TRACING"

static const struct {
	const char *system, *stem;
} handlers[] = {
	{ "irq", "irq_handler" },
	{ "irq", "softirq" },
	/* x86 interrupts that have no line */
	{ "irq_vectors", "local_timer" },
	{ "irq_vectors", "reschedule" },
	{ "irq_vectors", "call_function" },
	{ "irq_vectors", "call_function_single" },
	{ "irq_vectors", "irq_work" },
	{ "irq_vectors", "x86_platform_ipi" },
	{ "irq_vectors", "spurious_apic" },
	{ "irq_vectors", "error_apic" },
	{ "irq_vectors", "thermal_apic" },
	{ "irq_vectors", "threshold_apic" },
	{ "irq_vectors", "deferred_error_apic" },
};

static struct wf_error *arm(const struct wf_recorder_setup *setup, void *state,
			    struct wf_tracepoints *wanted)
{
	if (!wf_tracer_has_event(setup->tracer, "irq", "irq_handler_entry"))
		wf_notes_add(&setup->trace->warnings, MISSING);
	for (size_t i = 0; i < WF_COUNT(handlers); i++)
		wf_want_handler(setup->tracer, handlers[i].system, handlers[i].stem, wanted);
	return NULL;
}

static void diagnose(const struct wf_recorder_setup *setup, const struct wf_checkup *checkup)
{
	if (!wf_tracer_has_event(setup->tracer, "irq", "irq_handler_entry"))
		wf_report(checkup, "irq", false, MISSING);
	else
		wf_report(checkup, "irq", true, "interrupt lines%s and softirqs",
			  wf_tracer_has_event(setup->tracer, "irq_vectors", "local_timer_entry")
				  ? ", x86 vectors"
				  : "");
}

const struct wf_recorder wf_recorder_irq = {
	.name = "irq",
	.arm = arm,
	.diagnose = diagnose,
};
