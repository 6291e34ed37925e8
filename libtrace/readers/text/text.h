/* What the inputs for ftrace's text and perf's share. */
#ifndef WF_INPUT_TEXT_H
#define WF_INPUT_TEXT_H

#include "libtrace/events/merge.h"
#include "libtrace/ftrace/ftrace.h"
#include <wakeflame/lines.h>
#include <wakeflame/plugin.h>

/* match.c */

/* What a pattern's %d, %x and %w (a word) matched, in order. */
struct match {
	const char *start, *end;
	int64_t numbers[4];
	const char *word;
	size_t word_length;
};

bool match_at(const char *text, const char *pattern, struct match *match);
/* These need a pattern that starts with a plain character. */
bool match_first(const char *text, const char *pattern, struct match *match);
bool match_last(const char *text, const char *pattern, struct match *match);

struct wf_fields;
/* Reads a tracepoint's fields by the `printed` pattern of its decoder. */
bool match_fields(const char *text, const char *pattern, struct wf_fields *fields);

/* Reads "12.345678:" as nanoseconds, and returns what follows; or NULL. */
char *match_time(char *text, uint64_t *time);
/* The start of the word that ends at `end`, or before spaces that do. `*length` may be 0. */
char *word_before(const char *line, char *end, size_t *length);
/* Whether the word is a number of at most 31 bits, or -1. */
bool word_as_id(const char *word, size_t length, int32_t *id);

/* tracepoints.c */

bool is_tracepoint_name(const char *name);
/* Fills in `event` from what the kernel printed for it. False if that is malformed. */
bool parse_tracepoint(struct wf_trace *trace, const char *name, const char *fields,
		      struct wf_event *event);

/* perf_ids.c */

struct id_pair {
	int32_t key, other;
};

/* perf in a pid namespace prints that one's ids in a record's header, and the host's in its fields.
 */
struct perf_ids {
	WF_TABLE(struct id_pair) host_of_own, own_of_host;
};

/* From a switch, which has both. */
void perf_ids_learn(struct perf_ids *ids, int32_t in_header, int32_t in_fields);
/* Gives an event the host's ids. `running` is whom its CPU's last switch brought in, or 0. */
void perf_ids_translate(const struct perf_ids *ids, struct wf_event *event, int32_t running);
void perf_ids_free(struct perf_ids *ids);

/* collector.c */

struct collector;

struct text_cpu {
	struct wf_pairing pairing;
	uint64_t last_time;
	uint64_t lost;
	bool has_records, has_gap;
	int32_t current; /* by its last switch */
};

struct named_thread {
	int32_t key;
	size_t hint; /* its offset among the hints plus one, until the scheduler has named it */
	bool exiting;
};

/*
 * Gathers all events before it sends any: text reports a loss only after the other CPUs' events of
 * that time. Set `trace` and leave the rest zero.
 */
struct collector {
	struct wf_trace *trace;
	struct wf_merge merge;
	WF_VEC(struct text_cpu) cpus;
	WF_TABLE(struct named_thread) threads;
	struct wf_pool stacks; /* lists of locations; each blob's value is its stack */
	struct wf_bad_lines bad_lines;
	uint64_t records, first_time;
	bool has_samples;
	bool has_periods; /* they differ, so samples keep them as their values */
	struct perf_ids ids;
};

void collector_free(struct collector *collector);
/* A thread's name and process (or 0) as a line's header shows them. The scheduler's names win. */
void collector_hint(struct collector *collector, const struct wf_event *event, const char *name,
		    size_t length, int32_t pid);
WF_MUST_CHECK struct wf_error *collector_event(struct collector *collector, struct wf_event *event);
WF_MUST_CHECK struct wf_error *collector_stack(struct collector *collector,
					       const struct wf_event *record);
/* Records were lost before this CPU's next. `count` is 0 if it is not known. */
void collector_gap(struct collector *collector, int32_t cpu, uint64_t count);
/* Lost records that no gap has counted. */
void collector_loss(struct collector *collector, uint64_t count);
/* What stands before the first record is a banner, and no fault. */
void collector_bad_line(struct collector *collector, const struct wf_line *line);
WF_MUST_CHECK struct wf_error *collector_send(struct collector *collector,
					      const struct wf_event_sink *sink);

/* The locations of one stack, innermost first. */
struct frames {
	uint32_t *items;
	size_t count, capacity;
};

wf_stack frames_to_stack(struct collector *collector, const uint32_t *locations, size_t count);
/* The length of "function+0x1c/0x40" without its offset. */
size_t without_offset(const char *symbol, size_t length);

static inline struct wf_error *check_depth(size_t frames)
{
	return frames > WF_MAX_STACK_DEPTH ? wf_too_deep(WF_MAX_STACK_DEPTH) : NULL;
}

#endif
