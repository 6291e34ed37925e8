/* Who held each CPU when. */
#ifndef WF_HOLDERS_H
#define WF_HOLDERS_H

#include <wakeflame/plugin.h>

struct tenure {
	uint64_t start, end;
	wf_name name;
	bool idle;
};

struct tenures {
	struct tenure *items;
	size_t count, capacity;
};

/* All zeros is empty. */
struct holders {
	WF_VEC(struct tenures) cpus;
};

void holders_remember(struct holders *holders, const struct wf_span *span);
void holders_free(struct holders *holders);

/* Set all but `next`. A runnable span's CPU has had all its holders by the time that it ends. */
struct holder_walk {
	const struct holders *holders;
	int32_t cpu;
	uint64_t from, to;
	size_t next;
};

/* The next part of the walk's time, whose name is 0 if its holder is not known. */
bool holders_next(struct holder_walk *walk, struct tenure *part);

#endif
