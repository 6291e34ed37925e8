#include "closes.h"

#define MOST_GENERATIONS 64
#define FEW_ENDED 1024

static const char *const calls[] = { "sys_enter_close", "sys_enter_dup2", "sys_enter_dup3" };

bool wf_closes_can_be_traced(const struct wf_tracer *tracer)
{
	return wf_tracer_has_event(tracer, "syscalls", calls[0]);
}

int32_t wf_closes_process_of(const struct wf_closes *closes, int32_t tid)
{
	for (int i = 0; i < MOST_GENERATIONS; i++) {
		const struct wf_kin *kin = wf_table_get(&closes->kin, &tid);

		if (!kin || kin->pid == tid)
			break;
		tid = kin->pid;
	}
	return tid;
}

static void set_process(struct wf_closes *closes, int32_t tid, int32_t pid)
{
	struct wf_kin *kin = wf_table_put(&closes->kin, &tid);

	if (kin)
		*kin = (struct wf_kin){ tid, pid, false };
}

static void add_thread(struct wf_closes *closes, int32_t tid, int32_t sibling)
{
	int32_t pid = wf_closes_process_of(closes, sibling);

	set_process(closes, tid, pid);
	if (!wf_table_get(&closes->kin, &pid))
		set_process(closes, pid, pid);
}

void wf_closes_note(struct wf_closes *closes, const struct wf_event *event)
{
	struct wf_kin *kin;

	if (event->type == WF_EVENT_CLOSE) {
		wf_vec_push(&closes->fresh,
			    (struct wf_close){ { event->tid, (int32_t)event->value },
					       event->time,
					       event->tid });
	} else if (event->type == WF_EVENT_THREAD && event->other && event->other != event->tid) {
		add_thread(closes, event->tid, event->other);
	} else if (event->type == WF_EVENT_FORK && (event->flags & WF_FLAG_SAME_PROCESS)) {
		add_thread(closes, event->other, event->tid);
	} else if (event->type == WF_EVENT_FORK &&
		   (kin = wf_table_get(&closes->kin, &event->other))) {
		kin->pid = event->other;
	} else if (event->type == WF_EVENT_EXIT &&
		   (kin = wf_table_get(&closes->kin, &event->tid))) {
		kin->has_ended = true;
		closes->ended++;
	}
}

void wf_closes_trace(struct wf_closes *closes, bool on, const struct wf_clock *clock)
{
	if (on == (closes->traced_since != 0))
		return;
	for (size_t i = 0; i < WF_COUNT(calls); i++) {
		struct wf_tracepoint call = { "syscalls", .stack = false };

		snprintf(call.event, sizeof(call.event), "%s", calls[i]);
		if (wf_tracer_has_event(closes->tracer, call.system, call.event))
			wf_error_free(on ? wf_tracer_enable(closes->tracer, &call)
					 : wf_tracer_disable(closes->tracer, &call));
	}
	closes->traced_since = on ? wf_clock_now(clock) : 0;
}

static void drop_ended(struct wf_closes *closes)
{
	struct wf_closes old = *closes;

	memset(&closes->kin, 0, sizeof(closes->kin));
	memset(&closes->latest, 0, sizeof(closes->latest));
	wf_vec_for_each(kin, &old.kin)
		if (!kin->has_ended)
			set_process(closes, kin->key, wf_closes_process_of(&old, kin->key));
	wf_vec_for_each(close, &old.latest) {
		struct wf_close *kept = wf_table_get(&closes->kin, &close->key.pid)
						? wf_table_put(&closes->latest, &close->key)
						: NULL;

		if (kept)
			*kept = *close;
	}
	wf_table_free(&old.kin);
	wf_table_free(&old.latest);
	closes->ended = 0;
}

void wf_closes_settle(struct wf_closes *closes,
		      void (*take)(void *context, const struct wf_close *close), void *context)
{
	wf_vec_for_each(close, &closes->fresh) {
		if (!wf_table_get(&closes->kin, &close->key.pid))
			continue;
		close->key.pid = wf_closes_process_of(closes, close->key.pid);

		struct wf_close *latest = wf_table_put(&closes->latest, &close->key);

		if (latest)
			latest->time = WF_MAX(latest->time, close->time);
		take(context, close);
	}
	closes->fresh.count = 0;
	if (closes->ended > FEW_ENDED + closes->kin.count / 2)
		drop_ended(closes);
}

uint64_t wf_closes_latest(const struct wf_closes *closes, struct wf_close_key key)
{
	const struct wf_close *latest = wf_table_get(&closes->latest, &key);

	return latest ? latest->time : 0;
}

void wf_closes_free(struct wf_closes *closes)
{
	wf_table_free(&closes->kin);
	wf_vec_free(&closes->fresh);
	wf_table_free(&closes->latest);
}
