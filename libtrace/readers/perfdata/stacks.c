/* Turns a sample's call chain, branches, or copy of the stack into an event's two stacks. */
#include "perfdata.h"

#define CONTEXT_OF_LATER_USER_STACK ((uint64_t)-640)
#define USUAL_MAX_STACK 127U
#define SMALLEST_BRANCH_MEMORY 16
#define NO_REGISTER 63

/* Places in perf's mask of registers. Only `ip` is known where we cannot unwind. */
static const struct architecture {
	const char *name; /* its start */
	uint64_t whole_mask;
	uint8_t ip, sp, fp, bx, link;
	bool is_arm64;
} architectures[] = {
	{ "x86_64", 0xff0fff, 8, 7, 6, 1, 5, false },
	{ "i", 0xffff, 8, 7, 6, 1, 5, false },
	{ "aarch64", 0x1ffffffff, 32, 31, 29, NO_REGISTER, 30, true },
	{ "arm64", 0, 32, 31, 29, NO_REGISTER, 30, true },
	{ "arm", .ip = 15 },
	{ "ppc", .ip = 32 },
	{ "s390", .ip = 33 },
	{ "riscv", .ip = 0 },
	{ "loongarch", .ip = 0 },
	{ "mips", .ip = 0 },
};

struct chain {
	uint64_t *kernel, *user;
	size_t kernel_depth, user_depth;
	bool is_full;
};

/* A file that is cut short does not name its machine. */
void data_find_architecture(const struct data_file *file, struct data_event *event)
{
	const char *name = wf_trace_fact(file->trace, "arch");

	for (size_t i = 0; i < WF_COUNT(architectures) && !event->machine; i++)
		if (name ? wf_starts_with(name, architectures[i].name)
			 : event->user_registers &&
				    event->user_registers == architectures[i].whole_mask)
			event->machine = &architectures[i];
}

/* Markers in the chain say whose addresses follow. A guest's are of no use to us. */
static struct chain split_chain(struct data_file *file, const struct data_sample *sample)
{
	struct chain chain = { .kernel = file->addresses };
	struct wf_cursor in = sample->chain;
	uint64_t context = PERF_CONTEXT_HV;

	while (wf_cursor_left(&in) && chain.kernel_depth + chain.user_depth < WF_MAX_STACK_DEPTH) {
		uint64_t address = data_word(&in);

		if (address >= PERF_CONTEXT_MAX)
			context = address;
		else if (context == PERF_CONTEXT_USER)
			file->addresses[chain.kernel_depth + chain.user_depth++] = address;
		else if (context == PERF_CONTEXT_KERNEL && !chain.user_depth)
			file->addresses[chain.kernel_depth++] = address;
	}
	if (context == CONTEXT_OF_LATER_USER_STACK)
		wf_notes_add(&file->trace->warnings,
			     "user stacks that the kernel deferred are left out; run "
			     "'" DATA_SCRIPT_COMMAND "' and use that");
	chain.user = file->addresses + chain.kernel_depth;
	chain.is_full = chain.kernel_depth + chain.user_depth >=
			(sample->origin.event->max_stack ?: USUAL_MAX_STACK);
	return chain;
}

static wf_stack kernel_stack(struct data_file *file, const uint64_t *addresses, size_t count)
{
	struct data_kernel *kernel = &file->kernel;
	/* Most stacks repeat, so they are looked up whole. */
	uint32_t id = wf_pool_intern(&kernel->stacks, addresses, count * sizeof(*addresses));

	if (!id)
		return 0;

	uint32_t *stack = &kernel->stacks.blobs.items[id - 1].value;

	if (!*stack)
		*stack = wf_kallsyms_stack(data_kallsyms(file), file->trace, addresses, count,
					   &kernel->frames);
	return *stack;
}

/* For addresses that lie inside their instructions, and need no unwinding. */
static wf_stack plain_stack(struct data_file *file, const struct data_sample *sample,
			    uint64_t *words, size_t count)
{
	struct view view;

	if (!wf_resolver_view(&file->resolver, sample->origin.pid, sample->origin.time, &view) ||
	    !wf_view_frame(&view, *words |= WALK_INTERRUPTED))
		return 0;
	return wf_view_stack(&view, wf_cursor_over(words, count * sizeof(*words)));
}

/* With '--call-graph lbr' the CPU keeps the latest calls that have not returned. */
static wf_stack stack_of_branches(struct data_file *file, const struct data_sample *sample)
{
	struct wf_cursor in = sample->branches;
	uint64_t *words = file->addresses;
	size_t count = 1;

	for (; wf_cursor_left(&in) && count < WF_MAX_STACK_DEPTH; count++) {
		words[count] = data_word(&in);

		uint64_t callee = data_word(&in);

		if (count == 1)
			*words = sample->mode == PERF_RECORD_MISC_USER ? sample->ip : callee;
		data_word(&in);
	}
	/* Its memory may have been too small. */
	if ((count - 1) % SMALLEST_BRANCH_MEMORY == 0)
		words[count++] = WALK_CUT;
	return plain_stack(file, sample, words, count);
}

static uint64_t user_register(const struct data_sample *sample, uint8_t number)
{
	uint64_t mask = sample->origin.event->user_registers, bit = UINT64_C(1) << number;
	struct wf_cursor in = sample->registers;

	data_words(&in, (uint64_t)__builtin_popcountll(mask & (bit - 1)), 1);
	return mask & bit ? data_word(&in) : 0;
}

static wf_stack stack_of_copy(struct data_file *file, const struct data_sample *sample)
{
	const struct architecture *machine = sample->origin.event->machine;
	bool is_32_bit = sample->user_abi == PERF_SAMPLE_REGS_ABI_32;
	bool is_own_order = file->big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	uint64_t words[] = { machine ? user_register(sample, machine->ip) : 0, WALK_CUT };

	if (!machine || !machine->sp || (machine->is_arm64 && is_32_bit) || !is_own_order) {
		wf_notes_add(
			&file->trace->warnings,
			"its user stacks cannot be unwound here, so only their innermost frames "
			"are shown; run '" DATA_SCRIPT_COMMAND "' where it was recorded");
		return plain_stack(file, sample, words, WF_COUNT(words));
	}

	struct wf_raw_stack raw = {
		.pid = sample->origin.pid,
		.time = sample->origin.time,
		.chain = words,
		.depth = 1,
		.cut = true,
		.is_32_bit = is_32_bit,
		.is_arm64 = machine->is_arm64,
		.registers = { user_register(sample, machine->sp),
			       user_register(sample, machine->fp),
			       user_register(sample, machine->bx),
			       user_register(sample, machine->link) },
		.memory = sample->stack,
	};

	return wf_resolver_resolve(&file->resolver, &raw).stack;
}

static wf_stack stack_of_chain(struct data_file *file, const struct data_sample *sample,
			       const struct chain *chain)
{
	const struct architecture *machine = sample->origin.event->machine;
	struct wf_raw_stack raw = { .pid = sample->origin.pid,
				    .time = sample->origin.time,
				    .chain = chain->user,
				    .depth = chain->user_depth,
				    .cut = chain->is_full,
				    .is_arm64 = machine && machine->is_arm64,
				    .memory = wf_cursor_over(NULL, 0) };

	return wf_resolver_resolve(&file->resolver, &raw).stack;
}

static wf_stack user_stack(struct data_file *file, const struct data_sample *sample,
			   const struct chain *chain)
{
	const struct data_event *event = sample->origin.event;

	if ((event->sample_type & PERF_SAMPLE_STACK_USER) && sample->user_abi)
		return stack_of_copy(file, sample);
	if ((event->branch_type & PERF_SAMPLE_BRANCH_CALL_STACK) &&
	    wf_cursor_left(&sample->branches))
		return stack_of_branches(file, sample);
	if (chain->user_depth)
		return stack_of_chain(file, sample, chain);
	return sample->mode == PERF_RECORD_MISC_USER
		       ? plain_stack(file, sample, &(uint64_t){ sample->ip }, 1)
		       : 0;
}

static wf_stack note_stack(struct wf_trace *trace, const char *note)
{
	return wf_trace_call(
		trace, 0,
		wf_trace_location(trace,
				  &(struct wf_location){ .function = wf_trace_name(trace, note) }));
}

void data_add_stacks(struct data_file *file, const struct data_sample *sample,
		     struct wf_event *event)
{
	struct chain chain = split_chain(file, sample);
	bool is_counter = sample->origin.event->type != PERF_TYPE_TRACEPOINT;

	event->stack = kernel_stack(file, chain.kernel, chain.kernel_depth);
	if (!event->stack && is_counter && sample->mode == PERF_RECORD_MISC_KERNEL && sample->ip)
		event->stack = kernel_stack(file, &sample->ip, 1);
	if (sample->mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    sample->mode == PERF_RECORD_MISC_GUEST_USER)
		event->stack = note_stack(file->trace, "[guest]");

	struct wf_event shown = *event;

	/* Whatever --event names has a user stack, as a sample does. */
	shown.type = sample->origin.event->uses ? WF_EVENT_SAMPLE : event->type;
	if (wf_resolver_wants(&file->resolver, &shown))
		event->user_stack = user_stack(file, sample, &chain);
	if (!event->stack && !event->user_stack && sample->mode == PERF_RECORD_MISC_USER)
		event->user_stack = note_stack(file->trace, "[unknown]");
}
