#include <wakeflame/kernel.h>

#include "task_state.h"

#define INDEX_PREEMPTED 0x1000
#define INDEX_IDLE 8
#define SHIFTED_IDLE 0x100

static const char modern_letters[] = "SDTtXZPI";

void wf_task_states_parse(struct wf_task_states *states, const char *print_format)
{
	bool found = false;

	*states = (struct wf_task_states){ 0 };
	for (const char *at = print_format; (at = strchr(at, '{')); at++) {
		char *end;
		uint64_t value = strtoull(at + 1, &end, 0);
		const char *quote = end + strspn(end, ", ");

		if (__builtin_popcountll(value) != 1 || value >> WF_STATE_BITS || *quote != '"')
			continue;
		states->letters[__builtin_ctzll(value)] = quote[1];
		found = true;
	}
	if (!found)
		memcpy(states->letters, modern_letters, strlen(modern_letters));
}

static void notice_encoding(struct wf_task_states *states, uint64_t value, int32_t tid,
			    const char *name)
{
	/* The idle task never sleeps, and no debugger can stop a kernel thread. */
	if (tid == 0 && value == 1)
		states->encoding = WF_STATES_SHIFTED;
	else if (value == INDEX_PREEMPTED || value == 3 || (value >= 5 && value <= 7) ||
		 (value == INDEX_IDLE && wf_kernel_is_thread_name(name)))
		states->encoding = WF_STATES_INDEX;
}

char wf_task_state(struct wf_task_states *states, uint64_t value, int32_t tid, const char *name)
{
	char flags[WF_STATE_BITS + 1] = { 0 };
	size_t count = 0;

	/* Only kernels that have the letter I had the faults. */
	if (states->encoding == WF_STATES_AS_PRINTED && states->letters[7] == 'I')
		notice_encoding(states, value, tid, name);
	if (states->encoding == WF_STATES_INDEX)
		return (char)(value && value <= INDEX_IDLE ? modern_letters[value - 1] : 'R');
	if (states->encoding == WF_STATES_SHIFTED) {
		/* Here idle and preempted have one value. */
		if (value == SHIFTED_IDLE)
			return wf_kernel_is_thread_name(name) ? 'I' : 'R';
		value >>= 1;
	}

	/* The preempted bit has no letter, so it reads as R. */
	for (value &= (1 << WF_STATE_BITS) - 1; value; value &= value - 1)
		if (states->letters[__builtin_ctzll(value)])
			flags[count++] = states->letters[__builtin_ctzll(value)];
	if (count == 1 && (flags[0] == 'S' || flags[0] == 'D'))
		return flags[0];
	return (char)(count ? wf_kernel_state_letter(flags) : 'R');
}
