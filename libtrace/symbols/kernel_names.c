#include <ctype.h>

#include <wakeflame/kernel.h>

#include "stubs.h"

#define PROBE (WF_ROLE_TRACING | WF_ROLE_PROBE)
#define STUB WF_ROLE_ENTRY_STUB
#define SHARED WF_ROLE_SHARED_STUB
#define XEN WF_ROLE_XEN_UPCALL

/* A pattern that ends in '*' is a prefix. The first match wins. */
static const struct rule {
	const char *pattern;
	uint32_t roles;
	const char *interrupt; /* what a stub calls its interrupt; NULL: nothing */
} rules[] = {
	/* x86 before 4.14 enters through these while the irq_vectors events are on */
	{ "trace_apic_timer_interrupt", STUB, "apic_timer" },
	{ "trace_reschedule_interrupt", STUB, "reschedule" },
	{ "trace_call_function_interrupt", STUB, "call_function" },
	{ "trace_call_function_single_interrupt", STUB, "call_function_single" },
	{ "trace_irq_work_interrupt", STUB, "irq_work" },
	{ "trace_x86_platform_ipi", STUB, "x86_platform" },
	{ "trace_thermal_interrupt", STUB, "thermal" },

	{ "perf_event_init_task", WF_ROLE_TRACING_COST, NULL },
	{ "perf_event_exit_task*", WF_ROLE_TRACING_COST, NULL },
	{ "perf_event_exit_event", WF_ROLE_TRACING_COST, NULL },
	{ "inherit_event", WF_ROLE_TRACING_COST, NULL },
	{ "trace_event_raw_event_sched_switch", PROBE | WF_ROLE_SWITCH_PROBE, NULL },
	{ "trace_event_raw_event_sched_wakeup_template", PROBE | WF_ROLE_WAKING_PROBE, NULL },
	{ "trace_event_raw_event_hrtimer_expire_entry", PROBE | WF_ROLE_TIMER_PROBE, NULL },
	{ "trace_event_raw_event_*", PROBE, NULL },
	{ "do_trace_event_raw_event_*", PROBE, NULL },
	{ "ftrace_raw_event_*", PROBE, NULL },
	{ "perf_trace_*", PROBE, NULL },
	{ "__traceiter_*", PROBE, NULL },
	{ "trace_*", WF_ROLE_TRACING, NULL },
	{ "__trace_*", WF_ROLE_TRACING, NULL },
	{ "__do_trace_*", WF_ROLE_TRACING, NULL },
	{ "ftrace_*", WF_ROLE_TRACING, NULL },
	{ "__ftrace_trace_stack", WF_ROLE_TRACING, NULL },
	{ "event_trigger*", WF_ROLE_TRACING, NULL },
	{ "stacktrace_*", WF_ROLE_TRACING, NULL },
	{ "stack_trace_save*", WF_ROLE_TRACING, NULL },
	{ "save_stack_trace*", WF_ROLE_TRACING, NULL },

	/* Xen PV: 4.4 to 5.4, then 5.10 on */
	{ "xen_hypervisor_callback", STUB | XEN | SHARED, "xen_upcall" },
	{ "xen_do_hypervisor_callback", STUB | XEN | SHARED, "xen_upcall" },
	{ "xen_do_upcall", STUB | XEN | SHARED, "xen_upcall" },
	{ "asm_exc_xen_hypervisor_callback", STUB | XEN | SHARED, "xen_upcall" },
	{ "xen_asm_exc_xen_hypervisor_callback", STUB | XEN | SHARED, "xen_upcall" },
	{ "exc_xen_hypervisor_callback", STUB | XEN | SHARED, "xen_upcall" },
	{ "xen_pv_evtchn_do_upcall", XEN, NULL },
	{ "__xen_pv_evtchn_do_upcall", XEN, NULL },
	/* Xen HVM and PVH: 4.4 to 5.4, 5.10 on, and without the vector callback */
	{ "xen_hvm_callback_vector", STUB | XEN | SHARED, "xen_upcall" },
	{ "asm_sysvec_xen_hvm_callback", STUB | XEN | SHARED, "xen_upcall" },
	{ "fred_sysvec_xen_hvm_callback", STUB | XEN | SHARED, "xen_upcall" },
	{ "sysvec_xen_hvm_callback", STUB | XEN | SHARED, "xen_upcall" },
	{ "__sysvec_xen_hvm_callback", XEN, NULL },
	{ "do_hvm_evtchn_intr", XEN, NULL },
	/* Xen on ARM, and what all kinds of guest share */
	{ "xen_arm_callback", XEN, NULL },
	{ "xen_hvm_evtchn_do_upcall", XEN, NULL },
	{ "xen_evtchn_do_upcall", XEN, NULL },
	{ "__xen_evtchn_do_upcall", XEN, NULL },
	/* Hyper-V and KVM before 5.10; later ones are asm_sysvec_* */
	{ "hyperv_callback_vector", STUB, "hyperv_callback" },
	{ "hv_stimer0_callback_vector", STUB, "hyperv_stimer0" },
	{ "kvm_posted_intr_ipi", STUB, "kvm_posted_intr" },
	{ "kvm_posted_intr_wakeup_ipi", STUB, "kvm_posted_intr_wakeup" },
	/* x86 */
	{ "asm_sysvec_*", STUB, NULL },
	{ "asm_common_interrupt", STUB | SHARED, NULL },
	{ "asm_spurious_interrupt", STUB, "spurious" },
	{ "fred_sysvec_*", STUB, NULL },
	{ "sysvec_*", STUB, NULL }, /* on i386, the stub before it leaves no frame */
	{ "fred_extint", WF_ROLE_ANY_ENTRY, NULL },
	{ "fred_entry_from_*", WF_ROLE_ANY_ENTRY, NULL },
	{ "asm_fred_*", WF_ROLE_ANY_ENTRY, NULL },
	{ "common_interrupt", STUB | SHARED, NULL },
	{ "ret_from_intr", STUB | SHARED, NULL },
	{ "apic_timer_interrupt", STUB, "apic_timer" },
	{ "reschedule_interrupt", STUB, "reschedule" },
	{ "call_function_interrupt", STUB, "call_function" },
	{ "call_function_single_interrupt", STUB, "call_function_single" },
	{ "irq_work_interrupt", STUB, "irq_work" },
	{ "x86_platform_ipi", STUB, "x86_platform" },
	{ "thermal_interrupt", STUB, "thermal" },
	/* arm64 and ARM */
	{ "el1h_64_irq", STUB | SHARED, NULL },
	{ "el1h_64_fiq", STUB | SHARED, NULL },
	{ "el0t_64_irq", STUB | SHARED, NULL },
	{ "el0t_64_fiq", STUB | SHARED, NULL },
	{ "el0t_32_irq", STUB | SHARED, NULL },
	{ "el1_irq", STUB | SHARED, NULL },
	{ "el0_irq", STUB | SHARED, NULL },
	{ "el0_irq_naked", STUB | SHARED, NULL },
	{ "__irq_svc", STUB | SHARED, NULL },
	{ "__irq_usr", STUB | SHARED, NULL },
	{ "el0_irq_compat", STUB | SHARED, NULL },
	{ "call_with_stack", WF_ROLE_ANY_ENTRY, NULL },
	/* RISC-V, and the entry that it shares with i386 */
	{ "riscv_intc_*", STUB | SHARED, NULL },
	{ "generic_handle_arch_irq", STUB | SHARED, NULL },
	{ "handle_riscv_irq", STUB | SHARED, NULL },
	{ "do_irq", STUB | SHARED, NULL },
	{ "call_on_irq_stack", WF_ROLE_ANY_ENTRY, NULL },
	{ "handle_exception", WF_ROLE_ANY_ENTRY, NULL },
	{ "handle_exception_return", WF_ROLE_ANY_ENTRY, NULL },
	{ "ret_from_exception", WF_ROLE_ANY_ENTRY, NULL },
	/* s390 */
	{ "ext_int_handler", STUB | SHARED, NULL },
	{ "io_int_handler", STUB | SHARED, NULL },
	/* PowerPC: 64-bit, with interrupts that were put off, then 32-bit */
	{ "decrementer_common*", STUB, "decrementer" },
	{ "doorbell_super_common*", STUB, "doorbell" },
	{ "h_doorbell_common*", STUB, "doorbell" },
	{ "hardware_interrupt_common*", STUB | SHARED, NULL },
	{ "h_virt_irq_common*", STUB | SHARED, NULL },
	{ "replay_soft_interrupts*", STUB | SHARED, NULL },
	{ "__replay_soft_interrupts", STUB | SHARED, NULL },
	{ "Decrementer*", STUB, "decrementer" },
	{ "HardwareInterrupt*", STUB | SHARED, NULL },
	{ "ExternalInput*", STUB | SHARED, NULL },
	/* LoongArch and MIPS */
	{ "handle_vint", STUB | SHARED, NULL },
	{ "handle_int", STUB | SHARED, NULL },
	{ "except_vec_vi_end", STUB | SHARED, NULL },
	/* For an entry that is none of the above */
	{ "hrtimer_interrupt", WF_ROLE_HANDLER, NULL },
	{ "tick_handle_periodic", WF_ROLE_HANDLER, NULL },
	{ "handle_irq_event_percpu", WF_ROLE_HANDLER, NULL },
	{ "__handle_irq_event_percpu", WF_ROLE_HANDLER, NULL },
	{ "handle_percpu_devid_irq", WF_ROLE_HANDLER, NULL },

	{ "asm_exc_*", WF_ROLE_FAULT_ENTRY, NULL },
	{ "page_fault", WF_ROLE_FAULT_ENTRY, NULL },
	{ "el1h_64_sync", WF_ROLE_FAULT_ENTRY, NULL },
	{ "__dabt_svc", WF_ROLE_FAULT_ENTRY, NULL },

	{ "irq_exit", WF_ROLE_IRQ_EXIT, NULL },
	{ "irq_exit_rcu", WF_ROLE_IRQ_EXIT, NULL },
	{ "__irq_exit_rcu", WF_ROLE_IRQ_EXIT, NULL },
	{ "handle_softirqs", WF_ROLE_SOFTIRQ, NULL },
	{ "__do_softirq", WF_ROLE_SOFTIRQ, NULL },
	{ "__softirqentry_text_start", WF_ROLE_SOFTIRQ, NULL },
	{ "__local_bh_enable_ip", WF_ROLE_BH_ENABLE, NULL },
	{ "process_backlog", WF_ROLE_BACKLOG, NULL },
	{ "kthread", WF_ROLE_KTHREAD, NULL },
	{ "kthreadd", WF_ROLE_KTHREAD, NULL },
	{ "irqentry_exit*", WF_ROLE_BACK_IN_TASK, NULL },
	{ "exit_to_user_mode_*", WF_ROLE_BACK_IN_TASK, NULL },
	{ "exit_to_usermode_loop", WF_ROLE_BACK_IN_TASK, NULL },
	{ "prepare_exit_to_usermode", WF_ROLE_BACK_IN_TASK, NULL },
	{ "interrupt_exit_user_prepare*", WF_ROLE_BACK_IN_TASK, NULL },
	{ "do_notify_resume", WF_ROLE_BACK_IN_TASK, NULL },
	{ "arch_do_signal_or_restart", WF_ROLE_BACK_IN_TASK, NULL },
	{ "__schedule", WF_ROLE_BACK_IN_TASK, NULL },
	{ "load_elf_binary", WF_ROLE_EXEC, NULL },
	{ "sched_ttwu_pending", WF_ROLE_REMOTE_WAKEUP, NULL },
};

const char *const wf_kernel_tick_functions[] = { "tick_sched_timer", "tick_nohz_highres_handler",
						 "tick_nohz_handler", NULL };

/* Drops what compilers and printers add to a function's name. */
static const char *base_name(const char *function, size_t *length)
{
	if (wf_starts_with(function, "__pfx_") || wf_starts_with(function, "__cfi_"))
		function += strlen("__pfx_");
	*length = strcspn(function, ".+ $");
	return function;
}

static bool matches(const char *pattern, const char *name, size_t length)
{
	if (*pattern != *name)
		return false;

	size_t fixed = strcspn(pattern, "*");

	return (pattern[fixed] ? length >= fixed : length == fixed) &&
	       memcmp(name, pattern, fixed) == 0;
}

static const struct rule *find_rule(const char *name, size_t length)
{
	for (const struct rule *rule = rules; rule < rules + WF_COUNT(rules); rule++)
		if (matches(rule->pattern, name, length))
			return rule;
	return NULL;
}

bool wf_kernel_is_boilerplate(const char *function)
{
	static const char *const patterns[] = {
		"entry_SYS*",
		"do_syscall_*",
		"x64_sys_call",
		"do_fast_syscall_32",
		"__do_fast_syscall_32",
		"el0t_64_sync*",
		"el0_svc*",
		"do_el0_svc",
		"invoke_syscall",
		"ret_from_fork*",
		"syscall_exit_to_user_mode*",
		"exit_to_user_mode_*",
		"irqentry_exit*",
		"__schedule",
		"schedule",
		"schedule_timeout*",
		"schedule_hrtimeout*",
		"schedule_preempt_disabled",
		"preempt_schedule*",
		"try_to_wake_up",
		"default_wake_function",
		"autoremove_wake_function",
		"wake_up_process",
		"wake_up_q",
		"__wake_up*",
	};
	size_t length;
	const char *name = base_name(function, &length);

	for (size_t i = 0; i < WF_COUNT(patterns); i++)
		if (matches(patterns[i], name, length))
			return true;
	return false;
}

uint32_t wf_kernel_roles(const char *function)
{
	size_t length;
	const char *name = base_name(function, &length);
	const struct rule *rule = find_rule(name, length);

	return rule ? rule->roles : 0;
}

const char *wf_kernel_stub_interrupt(const char *stub, size_t *length, bool *shared)
{
	const char *name = base_name(stub, length);
	const struct rule *rule = find_rule(name, *length);
	const char *vector = memmem(name, *length, "sysvec_", strlen("sysvec_"));

	*shared = !rule || (rule->roles & SHARED);
	if (rule && rule->interrupt) {
		*length = strlen(rule->interrupt);
		return rule->interrupt;
	}
	if (!vector)
		return NULL;
	vector += strlen("sysvec_");
	*length -= vector - name;
	return vector;
}

bool wf_kernel_is_timer(const char *handler)
{
	static const char *const timers[] = { "apic_timer", "arch_timer", "twd", "riscv-timer" };

	/* Xen's are timer0, timer1...; a PC without a local APIC has plain "timer". */
	if (wf_starts_with(handler, "timer")) {
		const char *number = handler + strlen("timer");

		return number[strspn(number, "0123456789")] == '\0';
	}
	for (size_t i = 0; i < WF_COUNT(timers); i++)
		if (strcmp(handler, timers[i]) == 0)
			return true;
	return false;
}

bool wf_kernel_is_thread_name(const char *name)
{
	static const char *const prefixes[] = {
		"kworker/", "ksoftirqd/", "ktimers/",	"migration/", "cpuhp/",	 "watchdog/",
		"irq/",	    "irq_work/",  "rcu_",	"rcuc/",      "rcub/",	 "rcuo",
		"kthreadd", "kswapd",	  "kcompactd",	"khugepaged", "kauditd", "khungtaskd",
		"jbd2/",    "kdevtmpfs",  "oom_reaper",
	};

	for (size_t i = 0; i < WF_COUNT(prefixes); i++)
		if (wf_starts_with(name, prefixes[i]))
			return true;
	return false;
}

char wf_kernel_state_letter(const char *flags)
{
	/* K (killable), W (waking) and N (no load) only qualify another flag. */
	if (strchr(flags, 'D') && strchr(flags, 'N'))
		return 'I';
	for (const char *letter = "ZXxtTDSIP"; *letter; letter++)
		if (strchr(flags, *letter))
			return (char)(*letter == 'x' ? 'X' : *letter);
	return 'R';
}
