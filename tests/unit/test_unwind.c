/* This program's own stacks, as perf would give them, with the copy ending at every word. */
#include <pthread.h>
#include <signal.h>

#include "libtrace/unwind/resolver.h"
#include "recorders/user/live_code.h"
#include "unit.h"

#define OWN_FRAME __attribute__((noinline))
#define WORD sizeof(uint64_t)
#define COPY_SIZE 2048
#define KERNELS_DEPTH 127

struct snapshot {
	struct wf_registers registers;
	uint64_t chain[KERNELS_DEPTH], memory[COPY_SIZE / WORD];
	size_t depth;
};

static struct snapshot in_main, in_callee, in_thread, *volatile wanted;

static void take_snapshot(int number, siginfo_t *info, void *context)
{
	const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
	struct snapshot *shot = wanted;

#if defined(__x86_64__)
	shot->registers = (struct wf_registers){ machine->gregs[REG_RSP], machine->gregs[REG_RBP],
						 .bx = machine->gregs[REG_RBX] };
	shot->chain[shot->depth++] = machine->gregs[REG_RIP];
#elif defined(__aarch64__)
	shot->registers =
		(struct wf_registers){ machine->sp, machine->regs[29], .link = machine->regs[30] };
	shot->chain[shot->depth++] = machine->pc;
#else
	(void)machine;
	return;
#endif
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the register holds an address */
	memcpy(shot->memory, (const void *)(uintptr_t)shot->registers.sp, COPY_SIZE);
	for (uint64_t at = shot->registers.fp - shot->registers.sp;
	     at < COPY_SIZE - WORD && shot->depth < KERNELS_DEPTH;
	     at = shot->memory[at / WORD] - shot->registers.sp)
		shot->chain[shot->depth++] = shot->memory[at / WORD + 1];
}

OWN_FRAME static void inner(struct snapshot *shot)
{
	wanted = shot;
	raise(SIGUSR1);
	wanted = NULL;
}

OWN_FRAME static void *outer(void *shot)
{
	inner(shot);
	wanted = NULL;
	return NULL;
}

/* Outermost first, with a semicolon around each frame. A run of libc's frames reads "libc". */
static void describe(struct wf_trace *trace, wf_stack stack, char *text, size_t size)
{
	snprintf(text, size, ";");
	for (; stack; stack = wf_stack_caller(trace, stack)) {
		const struct wf_location *frame = &wf_stack_top(trace, stack)->key;
		const char *name = wf_trace_text(trace, frame->function);
		WF_SCOPED(wf_drop_memory) char *callees = wf_strdup(text);

		if (*name != '[' && strstr(wf_trace_text(trace, frame->module), "libc"))
			name = "libc";
		if (strcmp(name, "libc") != 0 || !wf_starts_with(callees, ";libc;"))
			snprintf(text, size, ";%s%s", name, callees);
	}
}

/* Frames of `truth` may be absent only above main, or where a marker says so. */
static void assert_honest(const char *seen, const char *truth)
{
	WF_SCOPED(wf_drop_memory) char *rest = wf_strdup(seen);
	bool may_skip = wf_starts_with(seen, ";main;");
	char frame[64];

	if (wf_starts_with(seen, ";" WF_TRUNCATED ";") &&
	    wf_ends_with(truth, seen + strlen(";" WF_TRUNCATED)))
		return;
	for (char *at = rest + 1, *name; (name = strsep(&at, ";")) && *name;) {
		snprintf(frame, sizeof(frame), ";%s;", name);

		const char *found = strstr(truth, frame);

		if (*name != '[' && (!found || (found != truth && !may_skip)))
			fail_msg("%s is wrong at %s", seen, name);
		may_skip = *name == '[';
		truth = found ? found + strlen(frame) - 1 : truth;
	}
	assert_string_equal(truth, ";");
}

static void check_every_copy(const struct snapshot *shot, const char *truth)
{
	struct wf_trace trace = { 0 };
	struct wf_resolver *resolver = wf_alloc(1, sizeof(*resolver));
	const struct wf_clock clock = { 0 };
	struct wf_live_code code;
	char seen[256];

	if (!shot->depth) {
		print_message("only x86-64 and arm64 step through a copy of the stack\n");
		skip();
	}
	resolver->trace = &trace;
	wf_live_code_attach(&code, &resolver->spaces, &clock);
	wf_live_code_look(&code, getpid());
	for (size_t size = 0; size <= COPY_SIZE; size += WORD) {
		struct wf_raw_stack raw = { .pid = getpid(),
					    .time = wf_spaces_now(&resolver->spaces),
					    .chain = shot->chain,
					    .depth = shot->depth,
					    .is_arm64 = WF_IS_ARM64,
					    .registers = shot->registers,
					    .memory = wf_cursor_over(shot->memory, size) };

		describe(&trace, wf_resolver_resolve(resolver, &raw).stack, seen, sizeof(seen));
		assert_honest(seen, truth);
		if (strstr(seen, ";main;") && !wf_starts_with(seen, ";main;"))
			fail_msg("with %zu bytes, main is not the root of %s", size, seen);
	}
	assert_string_equal(seen, strstr(truth, ";main;") ? strstr(truth, ";main;") : truth);
	wf_resolver_free(resolver);
	wf_live_code_free(&code);
	free(resolver);
	wf_trace_free(&trace);
}

static void main_is_the_root_when_it_calls_libc_itself(void **state)
{
	check_every_copy(&in_main, ";libc;main;libc;");
}

static void main_is_the_root_above_linked_frames(void **state)
{
	check_every_copy(&in_callee, ";libc;main;outer;inner;libc;");
}

static void a_thread_starts_in_libc(void **state)
{
	check_every_copy(&in_thread, ";libc;outer;inner;libc;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(main_is_the_root_when_it_calls_libc_itself),
		cmocka_unit_test(main_is_the_root_above_linked_frames),
		cmocka_unit_test(a_thread_starts_in_libc),
	};
	struct sigaction action = { .sa_sigaction = take_snapshot, .sa_flags = SA_SIGINFO };
	pthread_t thread;

	sigaction(SIGUSR1, &action, NULL);
	wanted = &in_main;
	raise(SIGUSR1);
	outer(&in_callee);
	if (pthread_create(&thread, NULL, outer, &in_thread) != 0 ||
	    pthread_join(thread, NULL) != 0)
		return 1;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
