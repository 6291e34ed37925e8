#include "limits.h"
#include "libtrace/events/kinds.h"
#include "libtrace/resources/quotas.h"

/* A limit is often set just after a process has joined, and seldom later. */
#define FIRST_CHECK_INTERVAL (50 * WF_MS)
#define LAST_CHECK_INTERVAL (2 * WF_SECOND)
#define TIMER_LIFE WF_SECOND
#define TIMER_TRIES 3
#define SHORTEST_PERIOD WF_MS
#define FEW_GONE 256

struct counter {
	uint64_t count;
	bool is_known;
};

struct limited {
	uint64_t next_check, check_interval; /* of which limits it has */
	uint64_t period;		     /* of its quota, or 0 */
	bool has_high, is_gone, is_throttled, was_throttled;
	struct counter throttlings, highs;
};

static void watch_one(struct wf_limits *limits, const char *path, size_t length, bool is_new)
{
	size_t known = limits->paths.blobs.count;
	uint32_t id = wf_pool_intern(&limits->paths, path, length);
	struct limited *cgroup = id ? wf_vec_slot(&limits->cgroups, id - 1) : NULL;

	if (!cgroup)
		return;
	if (id > known || cgroup->is_gone) {
		limits->gone -= cgroup->is_gone;
		*cgroup = (struct limited){ .throttlings.is_known = is_new,
					    .highs.is_known = is_new };
	}
	if (is_new)
		cgroup->next_check = cgroup->check_interval = 0;
}

void wf_limits_watch(struct wf_limits *limits, const char *cgroup, bool is_new)
{
	for (size_t length = strlen(cgroup); length > 1;) {
		const char *slash = memrchr(cgroup, '/', length);

		watch_one(limits, cgroup, length, is_new);
		length = slash ? (size_t)(slash - cgroup) : 0;
	}
}

static uint64_t read_period(const struct wf_hierarchy *hierarchy, const char *path)
{
	bool is_unified = hierarchy->id == WF_UNIFIED_HIERARCHY;
	char text[64], *period = text;

	wf_cgroup_read(hierarchy, path, is_unified ? "cpu.max" : "cpu.cfs_quota_us", text,
		       sizeof(text));
	if (strtoll(text, &period, 10) <= 0)
		return 0;
	if (!is_unified)
		wf_cgroup_read(hierarchy, path, "cpu.cfs_period_us", period = text, sizeof(text));
	return WF_MAX(strtoull(period, NULL, 10) * WF_US, SHORTEST_PERIOD);
}

static void check(struct wf_limits *limits, const char *path, struct limited *cgroup, uint64_t now)
{
	const struct wf_hierarchy *hierarchy = limits->hierarchy;
	char text[32];

	cgroup->period = read_period(hierarchy, path);
	cgroup->has_high = wf_cgroup_read(hierarchy, path, "memory.high", text, sizeof(text)) &&
			   strcmp(text, "max") != 0;
	cgroup->is_gone =
		!cgroup->period && !*text &&
		!wf_cgroup_read(hierarchy, path,
				hierarchy->id == WF_UNIFIED_HIERARCHY ? "cgroup.type"
								      : "notify_on_release",
				text, sizeof(text));
	limits->gone += cgroup->is_gone;
	/* A limit that is set later has not been met before. */
	cgroup->throttlings.is_known |= !cgroup->period;
	cgroup->highs.is_known |= !cgroup->has_high;
	cgroup->check_interval = WF_MIN(WF_MAX(2 * cgroup->check_interval, FIRST_CHECK_INTERVAL),
					LAST_CHECK_INTERVAL);
	cgroup->next_check = now + cgroup->check_interval;
}

/* `key` starts with the newline before it. */
static bool has_risen(const struct wf_limits *limits, const char *path, const char *file,
		      const char *key, struct counter *counter)
{
	char text[1024] = "\n";

	wf_cgroup_read(limits->hierarchy, path, file, text + 1, sizeof(text) - 1);

	const char *line = strstr(text, key);
	struct counter before = *counter;

	if (line)
		*counter = (struct counter){ strtoull(line + strlen(key), NULL, 10), true };
	return before.is_known && counter->count && counter->count != before.count;
}

static void tell(struct wf_stage *next, struct wf_event event)
{
	event.cpu = WF_NO_CPU;
	next->take(next, WF_LANE_LIMITS, &event);
}

static void read_timers(struct wf_limits *limits, size_t expected, uint64_t now)
{
	size_t known = limits->timers.count;

	/* The kernel's list skips a timer if another one expires while it is being read. */
	for (int tries = 0; tries < TIMER_TRIES && limits->timers.count - known < expected;
	     tries++) {
		limits->timers.count = known;
		wf_proc_quota_timers(&limits->timers);
	}
	limits->timers_read = now;
	/* A timer stops while its cgroup is idle, but then goes on in the same rhythm. */
	if (limits->timers.count == known)
		return;
	limits->timers.count -= known;
	memmove(limits->timers.items, limits->timers.items + known,
		limits->timers.count * sizeof(uint64_t));
}

static bool is_first_with_period(const struct wf_limits *limits, const struct limited *cgroup)
{
	for (const struct limited *other = limits->cgroups.items; other < cgroup; other++)
		if (other->is_throttled && other->period == cgroup->period)
			return false;
	return true;
}

/* The kernel does not say whose a timer is, so each is taken with each period that matters. */
static void tell_of_refills(const struct wf_limits *limits, uint64_t since, uint64_t now,
			    struct wf_stage *next)
{
	WF_VEC(struct wf_event) refills = { 0 };
	uint64_t from = since - WF_REFILL_DELAY;

	wf_vec_for_each(cgroup, &limits->cgroups) {
		uint64_t period = cgroup->period;

		if (!cgroup->is_throttled || !is_first_with_period(limits, cgroup))
			continue;
		wf_vec_for_each(expiry, &limits->timers) {
			uint64_t phase = *expiry % period;

			for (uint64_t time = from + (phase + period - from % period) % period;
			     time <= now; time += period)
				wf_vec_push(&refills,
					    (struct wf_event){ .type = WF_EVENT_REFILL,
							       .time = WF_MAX(time, since),
							       .value = period + phase });
		}
	}
	wf_vec_sort(&refills, wf_events_by_time);
	wf_vec_for_each(refill, &refills)
		tell(next, *refill);
	wf_vec_free(&refills);
}

static void drop_gone(struct wf_limits *limits)
{
	struct wf_pool old = limits->paths;
	size_t kept = 0;

	limits->paths = (struct wf_pool){ 0 };
	for (size_t i = 0; i < limits->cgroups.count; i++)
		if (!limits->cgroups.items[i].is_gone &&
		    wf_pool_intern(&limits->paths, old.blobs.items[i].data,
				   old.blobs.items[i].size))
			limits->cgroups.items[kept++] = limits->cgroups.items[i];
	limits->cgroups.count = kept;
	limits->gone = 0;
	wf_pool_free(&old);
}

void wf_limits_poll(struct wf_limits *limits, uint64_t since, uint64_t now, struct wf_stage *next)
{
	bool has_unknown_timer = false;
	size_t throttled = 0;

	for (uint32_t i = 0; i < limits->cgroups.count; i++) {
		struct limited *cgroup = &limits->cgroups.items[i];
		const char *path = wf_pool_text(&limits->paths, i + 1);
		struct wf_event event = { .time = since, .value = now - since };

		if (!cgroup->is_gone && now >= cgroup->next_check)
			check(limits, path, cgroup, now);
		cgroup->is_throttled =
			cgroup->period && has_risen(limits, path, "cpu.stat", "\nnr_throttled ",
						    &cgroup->throttlings);
		if (cgroup->is_throttled) {
			event.type = WF_EVENT_THROTTLED;
			event.other_name = wf_trace_name(limits->trace, path);
			tell(next, event);
		}
		if (cgroup->has_high &&
		    has_risen(limits, path, "memory.events.local", "\nhigh ", &cgroup->highs)) {
			event.type = WF_EVENT_MEMORY_HIGH;
			event.other_name = wf_trace_name(limits->trace, path);
			tell(next, event);
		}
		throttled += cgroup->is_throttled;
		has_unknown_timer |= cgroup->is_throttled && !cgroup->was_throttled;
		cgroup->was_throttled |= cgroup->is_throttled;
	}
	if (has_unknown_timer || (throttled && now - limits->timers_read >= TIMER_LIFE))
		read_timers(limits, throttled, now);
	if (throttled)
		tell_of_refills(limits, since, now, next);
	if (limits->gone > FEW_GONE + limits->cgroups.count / 2)
		drop_gone(limits);
}

void wf_limits_free(struct wf_limits *limits)
{
	wf_pool_free(&limits->paths);
	wf_vec_free(&limits->cgroups);
	wf_vec_free(&limits->timers);
}
