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

static struct wf_error *arm(struct wf_capture *capture, void *state)
{
	if (!wf_capture_has_event(capture, "irq", "irq_handler_entry"))
		wf_notes_add(&wf_capture_trace(capture)->warnings, MISSING);
	for (size_t i = 0; i < WF_COUNT(handlers); i++)
		WF_TRY(wf_capture_enable_handler(capture, handlers[i].system, handlers[i].stem));
	return NULL;
}

static void diagnose(struct wf_capture *capture, const struct wf_findings *findings)
{
	if (!wf_capture_has_event(capture, "irq", "irq_handler_entry"))
		wf_report(findings, "irq", false, MISSING);
	else
		wf_report(findings, "irq", true, "interrupt lines%s and softirqs",
			  wf_capture_has_event(capture, "irq_vectors", "local_timer_entry")
				  ? ", x86 vectors"
				  : "");
}

const struct wf_recorder wf_recorder_irq = {
	.name = "irq",
	.arm = arm,
	.diagnose = diagnose,
};
