/* Reads a root cause off each line of a chain, and tells waits for work from waits that hold work
 * up. */
#include <stdarg.h>

#include "why.h"

#define ARROW " \u2190 "
#define SENTENCE_SIZE 512
/* Threads that wake each other at least this evenly are working together. */
#define MUTUAL_RATIO 4

static const struct call_row *call_of(const struct why *why, wf_path path)
{
	return wf_table_get(&why->calls, &path);
}

static const char *text_of(const struct why *why, wf_name name)
{
	return wf_trace_text(wf_host_trace(why->host), name);
}

static WF_PRINTF(2, 3) void append(char *sentence, const char *format, ...)
{
	size_t length = strlen(sentence);
	va_list args;

	va_start(args, format);
	vsnprintf(sentence + length, SENTENCE_SIZE - length, format, args);
	va_end(args);
}

static void append_call(const struct why *why, char *sentence, const struct call_row *row)
{
	append(sentence, "%s%s%s", text_of(why, row->call.name),
	       row->call.disk ? " (disk I/O)" : "",
	       row->no_waker && !row->call.sleep ? " (no waker seen)" : "");
}

wf_name why_cpu_sentence(struct why *why, const struct tenure *holder)
{
	struct wf_trace *trace = wf_host_trace(why->host);
	wf_name *known = wf_vec_slot(&why->cpu_sentences, holder->idle ? 0 : holder->name + 1);

	if (!known || *known)
		return known ? *known : 0;
	if (holder->idle)
		return *known = wf_trace_name(
			       trace, "for an idle CPU to start it (wake-up latency or steal)");
	if (!holder->name)
		return *known = wf_trace_name(trace, "for a CPU");
	return *known = wf_trace_format_name(trace, "for a CPU held by %s",
					     text_of(why, holder->name));
}

static void append_ending(struct why *why, char *sentence, wf_name owner, wf_path doing)
{
	const struct chains *chains = &why->chains;
	const struct call_row *call = call_of(why, doing);
	wf_name holder = owner < why->main_holders.count ? why->main_holders.items[owner] : 0;

	if (call) {
		append(sentence, ARROW);
		append_call(why, sentence, call);
	} else if (doing == chains->running) {
		append(sentence, ", which was running");
	} else if (doing == chains->runqueue) {
		append(sentence, ARROW "a CPU%s%s", holder ? ", mostly held by " : "",
		       text_of(why, holder));
	} else {
		append(sentence, ", whose time is unknown");
	}
}

/* The line's steps that are user threads, outermost last. Kernel threads only finish their calls.
 */
static size_t user_steps(const struct why *why, uint32_t line, const struct line **steps,
			 size_t room)
{
	size_t count = 0;

	for (const struct line *step = &why->chains.lines.items[line - 1]; step->key.before;
	     step = &why->chains.lines.items[step->key.before - 1]) {
		const struct hop *hop =
			step->cut ? NULL : chains_hop_with(&why->chains, step->key.hop);

		if (hop && (!hop->thread || hop->thread->kernel || hop->thread->idle))
			count = 0;
		else if (hop && step->key.doing && count < room)
			steps[count++] = step;
	}
	return count;
}

static wf_name waker_of(const struct why *why, const struct line *step)
{
	return chains_hop_with(&why->chains, step->key.hop)->name;
}

static bool is_named_in(const struct why *why, const struct line *const *steps, size_t count,
			wf_name name)
{
	for (size_t i = 0; i < count; i++)
		if (waker_of(why, steps[i]) == name)
			return true;
	return false;
}

static bool is_resting(const struct call_row *call)
{
	return call && call->call.interruptible &&
	       (call->call.sleep || call->no_waker || call->times_out);
}

static bool passes_tracing(const struct why *why, uint32_t line)
{
	for (; line; line = why->chains.lines.items[line - 1].key.before) {
		const struct call_row *row =
			call_of(why, why->chains.lines.items[line - 1].key.doing);

		if (row && row->call.tracing)
			return true;
	}
	return false;
}

static void judge_line(struct why *why, uint32_t line, const struct shown_wait *wait,
		       struct verdict *verdict)
{
	const struct line *steps[WF_MAX_CHAIN_DEPTH + 1];
	size_t count = user_steps(why, line, steps, WF_COUNT(steps));
	wf_name waiter = wait->slice.name;
	char sentence[SENTENCE_SIZE] = "";

	*verdict = (struct verdict){ .waiter = waiter, .tracing = passes_tracing(why, line) };
	if (verdict->tracing) {
		verdict->sentence = wf_trace_name(wf_host_trace(why->host),
						  "for a fork or exit that perf's events held up");
		return;
	}
	if (!count) {
		append(sentence, "in ");
		append_call(why, sentence, call_of(why, wait->slice.path));
	}
	/* Threads of one name that hand a lock around are named once, where they last appear. */
	for (size_t i = count; i-- > 0;) {
		wf_name name = waker_of(why, steps[i]);
		const struct call_row *call = call_of(why, steps[i]->key.doing);

		if (name != waiter && !verdict->first_other) {
			verdict->first_other = name;
			verdict->first_other_waits = call && call->call.interruptible;
		}
		if ((name != waiter || !i) && !is_named_in(why, steps, i, name))
			append(sentence, "%s%s%s", *sentence ? ARROW : "for ",
			       name == waiter ? "another " : "", text_of(why, name));
	}
	if (count) {
		append_ending(why, sentence, waker_of(why, steps[0]), steps[0]->key.doing);
		verdict->root_rests = is_resting(call_of(why, steps[0]->key.doing));
	}
	verdict->sentence = wf_trace_name(wf_host_trace(why->host), sentence);
}

static bool is_idle(const struct why *why, const struct shown_wait *wait,
		    const struct verdict *verdict)
{
	const struct call *call = &call_of(why, wait->slice.path)->call;
	const struct wf_thread *thread = wait->slice.thread;

	if (!call->interruptible)
		return false;
	if (call->sleep || wait->timed_out || thread->kernel)
		return true;
	if (thread == wf_host_summary(why->host)->target || (call->child && wait->hop))
		return false;
	if (!wait->hop)
		return true;
	if (!verdict->first_other)
		return false;
	/* It was parked for most of its life by someone who was waiting too. */
	if (verdict->first_other_waits && wait->length > why->lifetimes.items[thread->id] / 2)
		return true;

	uint64_t given = pairs_sum(&why->wakings, verdict->waiter, verdict->first_other);

	return verdict->root_rests &&
	       given * MUTUAL_RATIO <
		       pairs_sum(&why->wakings, verdict->first_other, verdict->waiter);
}

static void rank_wait(struct why *why, struct long_wait candidate)
{
	for (size_t i = 0; i < LONGEST_WAITS && candidate.wait; i++) {
		struct long_wait placed = why->longest[i];

		if (placed.wait && placed.wait->length >= candidate.wait->length)
			continue;
		why->longest[i] = candidate;
		candidate = placed;
	}
}

static const struct verdict *verdict_on(struct why *why, uint32_t line,
					const struct shown_wait *wait)
{
	struct verdict *verdict = wf_vec_slot(&why->verdicts, line);

	if (verdict && verdict->waiter != wait->slice.name)
		judge_line(why, line, wait, verdict);
	return verdict;
}

/* A wait is judged whole, or a large pool's crumbs could outweigh the real cause. */
static void judge_wait(struct why *why, const struct shown_wait *wait, struct shares *shares)
{
	struct wf_slice slice = wait->slice;
	struct long_wait candidate = { 0 };
	uint64_t idle_ns = 0, largest = 0;

	shares->count = 0;
	chains_divide(&why->chains, slice.path, wait->hop, slice.start, slice.end, shares);
	chains_sum_shares(shares);
	wf_vec_for_each(share, shares) {
		const struct verdict *verdict = verdict_on(why, share->line, wait);

		idle_ns += verdict && is_idle(why, wait, verdict) ? share->ns : 0;
	}

	bool idle = idle_ns > slice.weight / 2;

	wf_vec_for_each(share, shares) {
		const struct verdict *verdict = verdict_on(why, share->line, wait);

		slice.path = chains_path(&why->chains, share->line);
		if (!verdict || !wf_host_keeps_line(why->host, &slice))
			continue;

		enum finding_class class = verdict->tracing ? FINDING_TRACING
					   : idle	    ? FINDING_IDLE
							    : FINDING_HELD;

		why_add_finding(why, (struct finding_key){ slice.name, verdict->sentence, class },
				share->ns);
		if (share->ns > largest) {
			largest = share->ns;
			candidate = (struct long_wait){ verdict->tracing ? NULL : wait,
							verdict->sentence };
		}
	}
	if (wait->ranks && !idle)
		rank_wait(why, candidate);
}

static void find_main_holders(struct why *why)
{
	wf_vec_for_each(pair, &why->held_by.table) {
		wf_name *holder = wf_vec_slot(&why->main_holders, pair->key.first);

		if (holder && pair->sum > pairs_sum(&why->held_by, pair->key.first, *holder))
			*holder = pair->key.second;
	}
}

void why_find_causes(struct why *why)
{
	struct shares shares = { 0 };

	find_main_holders(why);
	wf_vec_for_each(wait, &why->waits) {
		if (wait->cpu_sentence)
			rank_wait(why, (struct long_wait){ wait, wait->cpu_sentence });
		else
			judge_wait(why, wait, &shares);
	}
	wf_vec_free(&shares);
}
