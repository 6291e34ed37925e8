/* The options of record. */
#include <wakeflame/text.h>

#include "recording.h"

#define SMALLEST_BUFFER (8 << 10)
#define SMALLEST_FILE (32 << 10)
#define LARGEST_STACK_COPY (32 << 10)
#define HIGHEST_FREQUENCY 100000
#define SMALLEST_MEMORY (256 << 10)
#define SMALLEST_BUDGET 100
/* In a second. At some 3 microseconds each, these are 3% and under 1% of one CPU. */
#define WALKS_FOR_A_CPU 10000
#define DEFAULT_SAMPLES 2500

static struct wf_error *parse_size_from(uint64_t least, uint64_t *size, const char *value)
{
	WF_TRY(wf_parse_size(value, size));
	if (*size < least)
		return wf_fail(WF_ERR_USAGE, "it must be at least %dK", (int)(least >> 10));
	return NULL;
}

static struct wf_error *set_buffer_size(void *target, const char *value)
{
	return parse_size_from(SMALLEST_BUFFER, target, value);
}

static struct wf_error *set_max_size(void *target, const char *value)
{
	return parse_size_from(SMALLEST_FILE, target, value);
}

static struct wf_error *set_stacks(void *target, const char *value)
{
	return cli_choose(value, "auto|trigger|option", target);
}

static struct wf_error *set_tick(void *target, const char *value)
{
	return cli_choose(value, "auto|hrtimer|interrupt", target);
}

static struct wf_error *set_user_stacks(void *target, const char *value)
{
	return cli_choose(value, "auto|none|ftrace|perf", target);
}

static struct wf_error *set_stack_copy(void *target, const char *value)
{
	WF_TRY(wf_parse_size(value, target));
	if (*(uint64_t *)target > LARGEST_STACK_COPY)
		return wf_fail(WF_ERR_USAGE, "it must be at most %dK", LARGEST_STACK_COPY >> 10);
	return NULL;
}

static struct wf_error *set_frequency(void *target, const char *value)
{
	return wf_parse_number(value, 1, HIGHEST_FREQUENCY, target);
}

static struct wf_error *set_budget(void *target, const char *value)
{
	uint64_t rate = 0;

	if (strcmp(value, "0") != 0)
		WF_TRY(wf_error_in(wf_parse_number(value, SMALLEST_BUDGET, UINT32_MAX, &rate),
				   "unless it is 0"));
	*(struct wf_budget_limits *)target = (struct wf_budget_limits){ rate, rate, rate, false };
	return NULL;
}

static struct wf_error *set_memory(void *target, const char *value)
{
	return parse_size_from(SMALLEST_MEMORY, target, value);
}

static struct wf_error *set_count(void *target, const char *value)
{
	return wf_parse_number(value, 1, UINT32_MAX, target);
}

static struct wf_error *set_rotation(void *target, const char *value)
{
	WF_TRY(cli_set_span(target, value));
	return *(uint64_t *)target < WF_SECOND ? wf_fail(WF_ERR_USAGE, "it must be at least 1s")
					       : NULL;
}

static struct wf_error *set_min_wait(void *target, const char *value)
{
	WF_TRY(cli_set_span(target, value));
	/* Events are held in memory for this long. */
	return *(uint64_t *)target > WF_SECOND ? wf_fail(WF_ERR_USAGE, "it must be at most 1s")
					       : NULL;
}

static struct wf_error *set_pattern(void *target, const char *value)
{
	return wf_pattern_set(target, value);
}

static struct wf_error *set_wait(void *target, const char *value)
{
	struct wf_flight_options *options = target;
	const char *colon = strchr(value, ':');
	char kind[16];

	snprintf(kind, sizeof(kind), "%.*s", colon ? (int)(colon - value) : 0, value);
	WF_TRY(cli_choose(colon ? kind : "either", "either|blocked|runnable|any",
			  (int *)&options->wait_kind));
	return cli_set_span(&options->wait, colon ? colon + 1 : value);
}

#define AT(member) offsetof(struct recording, member)

const struct cli_option record_options[] = {
	{ "output", 'o', "FILE", "or - for standard output (default: trace.wft)", cli_set_text,
	  AT(path) },
	{ "duration", 'd', "TIME", "stop after this long, and end the command", cli_set_span,
	  AT(duration) },
	{ "pid", 'p', "PID", "the target is this process and its descendants", cli_set_pid,
	  AT(options.pid) },
	{ "cgroup", 0, "PATH", "the target is this cgroup, such as a service or a container",
	  cli_set_text, AT(options.cgroup) },
	{ "only", 0, NULL, "trace just the target; chains end at outside wakers", cli_set_true,
	  AT(options.only) },
	{ "jit", 0, NULL, "have Node, Java, Python and .NET name their functions", cli_set_true,
	  AT(command.asks_for_maps) },
	{ "max-size", 0, "SIZE", "stop before the file passes this size", set_max_size,
	  AT(options.max_size) },
	{ "rotate", 0, "TIME", "write a whole, numbered file for each span of this length",
	  set_rotation, AT(options.rotation) },
	{ "keep", 0, "N", "with --rotate, delete all but the newest N files", set_count,
	  AT(parts.keep) },
	{ "buffer-size", 'b', "SIZE", "of each CPU's ring buffer (default: by the memory)",
	  set_buffer_size, AT(options.buffer_size) },
	{ "budget", 0, "RATE",
	  "past this many stacks a second, only sample the busiest threads'; 0 for all", set_budget,
	  AT(options.budget) },
	{ "min-wait", 0, "TIME", "keep the stacks of only the waits that are this long",
	  set_min_wait, AT(options.min_wait) },
	{ "user-stacks", 0, "METHOD", "auto, none, ftrace (8 frames) or perf", set_user_stacks,
	  AT(options.user_stacks) },
	{ "stack-copy", 0, "SIZE", "of the user stack at every switch and waking (default 1K)",
	  set_stack_copy, AT(options.stack_copy) },
	{ "frequency", 'F', "HZ", "sample at this rate, with perf (default: at each tick)",
	  set_frequency, AT(options.frequency) },
	{ "without", 0, "NAME,...", "leave out recorders, which the doctor command lists",
	  cli_set_text, AT(options.without) },
	{ "stacks", 0, "METHOD", "auto, trigger, or option as for old kernels", set_stacks,
	  AT(options.stacks) },
	{ "tick", 0, "SOURCE", "auto, hrtimer or interrupt", set_tick, AT(options.tick) },
	{ 0 },
};

const struct cli_option flight_options[] = {
	{ "last", 0, "TIME", "keep just this much, and write it on SIGUSR1, a marker or the end",
	  cli_set_span, AT(options.flight.span) },
	{ "memory", 0, "SIZE", "to keep it in (default: 1/64 of the memory, 1M to 64M)", set_memory,
	  AT(options.flight.memory) },
	{ "dump-on-wait", 0, "[KIND:]TIME",
	  "also when work is held up this long; blocked, runnable, either, or any wait", set_wait,
	  AT(options.flight) },
	{ "dump-on-comm", 0, "REGEX", "only the waits of threads with such a name cause a dump",
	  set_pattern, AT(options.flight.threads) },
	{ "dump-on-mark", 0, "TEXT", "only markers that start with this cause a dump", cli_set_text,
	  AT(options.flight.marker) },
	{ "max-dumps", 0, "N", "that markers and waits may cause (default 100)", set_count,
	  AT(options.flight.most_dumps) },
	{ 0 },
};

struct wf_capture_options default_record_options(void)
{
	uint64_t cpus = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);

	return (struct wf_capture_options){
		.stack_copy = WF_DEFAULT_STACK_COPY,
		.budget = { cpus * WALKS_FOR_A_CPU, WALKS_FOR_A_CPU, DEFAULT_SAMPLES, true },
	};
}

void record_options_check(const struct cli_command *usage, const struct recording *recording,
			  bool has_command)
{
	const struct wf_capture_options *options = &recording->options;
	const struct wf_flight_options *flight = &options->flight;
	bool has_target = has_command || options->pid || options->cgroup;

	if (has_command && options->pid)
		cli_usage_error(usage, "give a command or -p, not both");
	if (options->cgroup && (has_command || options->pid))
		cli_usage_error(
			usage,
			"--cgroup is a target of its own, so it goes with no command and no -p");
	if (options->only && !has_target)
		cli_usage_error(usage, "--only needs a command, -p or --cgroup");
	if (recording->command.asks_for_maps && !has_command)
		cli_usage_error(usage, "--jit needs a command; for a running process, a warning "
				       "will say what to do");
	if (strcmp(recording->path, "-") == 0 && isatty(STDOUT_FILENO))
		cli_usage_error(
			usage,
			"standard output is a terminal; redirect it, and use ssh without -t");
	if (!flight->span &&
	    (flight->memory || flight->wait || flight->marker || flight->most_dumps))
		cli_usage_error(usage, "the options of the flight recorder need --last");
	if (flight->span && options->max_size)
		cli_usage_error(usage, "with --last, --memory limits the size");
	if (flight->threads.text && !flight->wait)
		cli_usage_error(usage, "--dump-on-comm needs --dump-on-wait");
	if (flight->wait_kind == WF_WAIT_ANY && !has_target && !flight->threads.text)
		cli_usage_error(usage, "some thread is always asleep, so any:TIME needs a command, "
				       "-p or --dump-on-comm");
	if (recording->parts.keep && !options->rotation)
		cli_usage_error(usage, "--keep needs --rotate");
	if (options->rotation && (flight->span || options->max_size))
		cli_usage_error(usage, "--rotate goes with neither --last nor --max-size; --keep "
				       "limits its files");
	if (options->rotation && strcmp(recording->path, "-") == 0)
		cli_usage_error(usage, "--rotate writes several files, so -o must give their name");
	if (options->budget.all && !options->budget.is_default &&
	    options->stacks == WF_STACKS_TRIGGER)
		cli_usage_error(usage, "--budget does not work with --stacks trigger");
}
