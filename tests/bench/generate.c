/* Makes the benchmarks' large inputs, on standard output. */
#include <inttypes.h>

#include <wakeflame/wft.h>

#define CPUS 64
#define THREADS 10000
#define STAGES 10
#define CALL_PATHS 40 /* for each stage */
#define FUNCTIONS 5000
#define CHUNK_EVENTS 65536
#define FIRST_TID 1000

static struct wf_trace trace;
static struct wf_writer *writer;
static uint64_t seed = 1;

static void must(struct wf_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "generate: %s\n", error->message);
	exit(1);
}

static uint32_t pick(uint32_t count)
{
	seed = seed * UINT64_C(6364136223846793005) + 1442695040888963407;
	return (uint32_t)(seed >> 33) % count;
}

/* Low numbers are far more likely, as some code is far hotter. */
static uint32_t pick_hot(uint32_t count)
{
	return pick(pick(pick(count) + 1) + 1);
}

static struct wf_error *put(void *context, const void *data, size_t size)
{
	return fwrite(data, 1, size, stdout) == size ? NULL
						     : wf_fail(WF_ERR_OS, "cannot write: %m");
}

static struct wf_error *add(void *shift, const struct wf_event *event)
{
	struct wf_event moved = *event;

	moved.time += shift ? *(uint64_t *)shift : 0;
	if (wf_writer_pending(writer) >= CHUNK_EVENTS)
		must(wf_writer_flush(writer, moved.time));
	wf_writer_add(writer, (uint32_t)(event->cpu + 1), &moved);
	return NULL;
}

static void repeat(const char *path, long times, uint64_t length)
{
	for (uint64_t shift = 0; times--; shift += length) {
		struct wf_source *source;

		must(wf_source_open(path, &source));
		must(wf_wft_read(source, &trace, &(struct wf_event_sink){ add, &shift }));
		wf_source_close(source);
	}
}

static wf_stack call_path(const char *prefix, uint32_t trunk, uint32_t depth)
{
	wf_stack stack = 0;

	for (uint32_t i = 0; i < depth; i++) {
		uint32_t function = i < depth / 2 ? trunk * 50 + i : pick_hot(FUNCTIONS);
		struct wf_location location = { .address = 0x400000 + function * 256,
						.function = wf_trace_format_name(
							&trace, "%s_%u", prefix, function) };

		stack = wf_trace_call(&trace, stack, wf_trace_location(&trace, &location));
	}
	return stack;
}

struct stage {
	wf_name name;
	wf_stack sleeps[CALL_PATHS], wakes[CALL_PATHS], kernel_sleep, kernel_wake;
};

/* One request on one CPU: it goes down through the stages, and its answer comes back up. */
struct request {
	int32_t tids[STAGES];
	int step;
	uint32_t path;
};

static void hand_on(const struct stage *stages, struct request *request, int cpu, uint64_t *time)
{
	int from = request->step < STAGES - 1 ? request->step : 2 * (STAGES - 1) - request->step;
	int to = request->step < STAGES - 1 ? from + 1 : from - 1;
	int32_t tid = request->tids[from];

	/* A CPU keeps to threads of its own, so none runs twice at once. */
	if (to > from)
		request->tids[to] =
			FIRST_TID +
			(int32_t)((pick(THREADS / STAGES / CPUS + 1) * STAGES + to) * CPUS) + cpu;

	struct wf_event event = { .type = WF_EVENT_WAKING,
				  .cpu = cpu,
				  .tid = tid,
				  .other = request->tids[to],
				  .other_name = stages[to].name,
				  .stack = stages[from].kernel_wake,
				  .user_stack = stages[from].wakes[request->path],
				  .time = *time += pick(400) };

	add(NULL, &event);
	event.type = WF_EVENT_SWITCH;
	event.name = stages[from].name;
	event.detail = 'S';
	event.stack = stages[from].kernel_sleep;
	event.user_stack = stages[from].sleeps[to > from ? request->path : 0];
	event.time = *time += pick(400);
	add(NULL, &event);
	request->step = (request->step + 1) % (2 * (STAGES - 1));
	if (!request->step)
		request->path = pick_hot(CALL_PATHS);
}

static void deep(long events)
{
	static struct stage stages[STAGES];
	static struct request requests[CPUS];
	uint64_t time = WF_SECOND;

	for (int i = 0; i < STAGES; i++) {
		stages[i].name = wf_trace_format_name(&trace, "stage%d", i);
		stages[i].kernel_sleep = call_path("sleep", 0, 10);
		stages[i].kernel_wake = call_path("wake", 0, 10);
		for (int j = 0; j < CALL_PATHS; j++) {
			stages[i].sleeps[j] = call_path("app", i, 10 + pick(30));
			stages[i].wakes[j] = call_path("app", i, 10 + pick(30));
		}
	}
	for (int cpu = 0; cpu < CPUS; cpu++)
		requests[cpu].tids[0] = FIRST_TID + cpu;
	for (; events > 0; events -= 2) {
		int cpu = (int)pick(CPUS);

		hand_on(stages, &requests[cpu], cpu, &time);
	}
}

static void perf_text(long samples)
{
	static wf_stack paths[FUNCTIONS];

	for (int i = 0; i < FUNCTIONS; i++)
		paths[i] = call_path("service::handler::step", i % STAGES, 5 + pick(35));
	for (long i = 0; i < samples; i++) {
		printf("stage%u %5u [%03u] %ld.%06ld:     250000 cpu-clock:pppH: \n", pick(STAGES),
		       FIRST_TID + pick(200), pick(CPUS), 100 + i / 4000, i % 4000 * 250);
		for (wf_stack stack = paths[pick_hot(FUNCTIONS)]; stack;
		     stack = wf_stack_caller(&trace, stack)) {
			const struct wf_location *at = &wf_stack_top(&trace, stack)->key;

			printf("\t    %" PRIx64 " %s+0x1c (/usr/local/bin/service)\n",
			       0x55d000000000 + at->address, wf_trace_text(&trace, at->function));
		}
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (argc == 3 && strcmp(argv[1], "perf-text") == 0) {
		perf_text(count);
		return 0;
	}
	must(wf_writer_open(&trace, (struct wf_byte_sink){ put, NULL }, &writer));
	if (argc == 3 && strcmp(argv[1], "deep") == 0)
		deep(count);
	else if (argc == 5 && strcmp(argv[1], "repeat") == 0)
		repeat(argv[3], count, strtoull(argv[4], NULL, 10));
	else
		must(wf_fail(WF_ERR_USAGE,
			     "perf-text SAMPLES | deep EVENTS | repeat TIMES FILE NANOSECONDS"));
	must(wf_writer_finish(writer));
	return 0;
}
