/* What the events of one trace share: names, stacks, facts about the machine, and warnings. */
#ifndef WAKEFLAME_TRACE_H
#define WAKEFLAME_TRACE_H

#include <wakeflame/bytes.h>
#include <wakeflame/event.h>
#include <wakeflame/table.h>

#define WF_MAX_STACK_DEPTH 4096

/* Their numbers are part of the .wft format. */
enum wf_address_kind {
	WF_ADDRESS_RAW = 0,    /* as it ran; a return address unless it is innermost */
	WF_ADDRESS_LINKED = 1, /* inside the instruction, as the module's linker placed it */
	WF_ADDRESS_OFFSET = 2, /* the same as an offset in the file, which could not be read */
	WF_ADDRESS_JIT = 3,    /* as it ran, in code with no file; `build_id` names its perf map */
};

/* Frames that stand for others. The module of WF_TRUNCATED, if any, lacks frame pointers. */
#define WF_TRUNCATED "[truncated]"
#define WF_FRAMES_MISSING "[frames missing]"

/* The process that cleans up after a recorder that was killed. */
#define WF_WATCHDOG_NAME "wf-watchdog"

#define WF_LOST_USER_STACKS_WARNING                                                                \
	"at least %s user stacks were lost, so their events have kernel frames only; record with " \
	"a larger buffer"

/* A place in code. `function` is empty when only the address is known. */
struct wf_location {
	uint64_t address;
	wf_name function;
	wf_name module;
	wf_name build_id;
	uint32_t address_kind;
};

struct wf_location_row {
	struct wf_location key;
	uint32_t roles; /* enum wf_role bits */
};

/* A stack is its innermost location, and the stack of its caller. */
struct wf_stack_row {
	struct wf_stack_key {
		wf_stack caller;
		uint32_t location;
	} key;
	uint32_t depth;
};

struct wf_fact {
	char *key, *value;
};

/* Sentences for the user, each kept once. */
struct wf_notes {
	char **items;
	size_t count, capacity;
};

void wf_notes_add(struct wf_notes *notes, const char *format, ...) WF_PRINTF(2, 3);
/* Each with "LABEL: " before it, unless `label` is NULL. */
void wf_notes_add_all(struct wf_notes *notes, const struct wf_notes *more, const char *label);
/* A line for each, after `prefix`. */
void wf_notes_write(const struct wf_notes *notes, const char *prefix, FILE *out);
void wf_notes_free(struct wf_notes *notes);

/* All zeros is an empty trace. */
struct wf_trace {
	struct wf_pool names;
	WF_TABLE(struct wf_location_row) locations;
	WF_TABLE(struct wf_stack_row) stacks;
	WF_VEC(struct wf_fact) facts; /* docs/format.md lists the keys */
	struct wf_notes warnings;
	const struct wf_kallsyms *kallsyms; /* names kernel addresses that come without; or NULL */
	struct wf_buffer late_names; /* while recording: the body of the file's "late" chunk */
};

void wf_trace_free(struct wf_trace *trace);
/* Moves the names, locations and stacks to `old`, an empty trace. Their ids go with them. */
void wf_trace_retire_tables(struct wf_trace *trace, struct wf_trace *old);
/* Rewrites the ids in an event of `from` so that it is the same event of `trace`. */
void wf_trace_adopt_event(struct wf_trace *trace, const struct wf_trace *from,
			  struct wf_event *event);
size_t wf_trace_memory(const struct wf_trace *trace);

/* The name ends at the first NUL, or after `size` bytes. */
static inline wf_name wf_trace_name_bytes(struct wf_trace *trace, const void *text, size_t size)
{
	return wf_pool_intern(&trace->names, text, strnlen(text, size));
}

static inline wf_name wf_trace_name(struct wf_trace *trace, const char *text)
{
	return wf_pool_intern(&trace->names, text, strlen(text));
}

wf_name wf_trace_format_name(struct wf_trace *trace, const char *format, ...) WF_PRINTF(2, 3);

static inline const char *wf_trace_text(const struct wf_trace *trace, wf_name name)
{
	return wf_pool_text(&trace->names, name);
}

uint32_t wf_trace_location(struct wf_trace *trace, const struct wf_location *location);
/* The stack in which `caller` has called `location`. */
wf_stack wf_trace_call(struct wf_trace *trace, wf_stack caller, uint32_t location);

static inline wf_stack wf_stack_caller(const struct wf_trace *trace, wf_stack stack)
{
	return trace->stacks.items[stack - 1].key.caller;
}

static inline uint32_t wf_stack_depth(const struct wf_trace *trace, wf_stack stack)
{
	return stack ? trace->stacks.items[stack - 1].depth : 0;
}

/* The innermost frame of a stack that is not empty. */
static inline const struct wf_location_row *wf_stack_top(const struct wf_trace *trace,
							 wf_stack stack)
{
	return &trace->locations.items[trace->stacks.items[stack - 1].key.location - 1];
}

/* The function of the innermost frame, else its module in brackets, else its address. */
wf_name wf_stack_label(struct wf_trace *trace, wf_stack stack);

void wf_trace_set_fact(struct wf_trace *trace, const char *key, const char *value);
void wf_trace_set_number(struct wf_trace *trace, const char *key, uint64_t value);
/* NULL and 0 for a fact that the trace does not have. */
const char *wf_trace_fact(const struct wf_trace *trace, const char *key);
uint64_t wf_trace_number(const struct wf_trace *trace, const char *key);

static inline uint64_t wf_trace_lost_user_stacks(const struct wf_trace *trace)
{
	uint64_t lost = wf_trace_number(trace, "lost_user_stacks");

	return lost - WF_MIN(lost, wf_trace_number(trace, "lost_user_stacks_before"));
}

/*
 * The recorded command as a result may show it: its program alone, unless `with_arguments`.
 * NULL if there was none. The caller frees it.
 */
char *wf_trace_command(const struct wf_trace *trace, bool with_arguments);

/* Notes that the input ends early or has a hole because of `cause`, and frees that. */
void wf_trace_damaged(struct wf_trace *trace, struct wf_error *cause, const char *consequence);

#endif
