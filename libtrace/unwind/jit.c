#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "libtrace/events/late_names.h"

#include "jit.h"

#define OPENING_INTERVAL (100 * WF_MS)
/* A file's time comes from a clock that moves once in a jiffy. */
#define LONGEST_JIFFY (10 * WF_MS)
#define GROWING_SPELL WF_SECOND
/* A map is often begun just after the first code. */
#define FIRST_LINE_SPELL (100 * WF_MS)
#define MOST_ANCESTORS 8
/* A runtime lacks names if one in this many of its addresses has none. */
#define UNNAMED_SHARE_DIVISOR 10

struct wf_jit *wf_jit_new(int32_t pid, struct wf_jit *parent, uint64_t forked)
{
	struct wf_jit *jit = wf_alloc(1, sizeof(*jit));

	if (!jit)
		return NULL;
	*jit = (struct wf_jit){ .home = { .pid = pid, .own_pid = pid, .folder = -1 },
				.holders = 1 };
	if (parent && parent->ancestors < MOST_ANCESTORS) {
		jit->parent = parent;
		jit->forked = forked;
		jit->ancestors = parent->ancestors + 1;
		parent->holders++;
	}
	return jit;
}

static void free_edition(struct jit_edition *edition)
{
	wf_perf_map_free(edition->map);
	wf_table_free(&edition->questions);
	wf_vec_free(&edition->nameless);
}

void wf_jit_release(struct wf_jit *jit)
{
	for (struct wf_jit *parent; jit && !--jit->holders; jit = parent) {
		parent = jit->parent;
		free_edition(&jit->present);
		free_edition(&jit->previous);
		wf_drop_fd(&jit->home.folder);
		free(jit);
	}
}

/* A location's build id. Its number keeps late names from other editions and processes. */
static struct wf_build_id label(const struct wf_jit *jit, uint32_t edition)
{
	struct wf_build_id id;

	snprintf(id.text, sizeof(id.text), "perf-%d.map#%u", jit->home.own_pid, edition);
	return id;
}

/* Gives the present map's names to the addresses of an edition that had none. */
static void name_late(struct wf_jit *jit, struct jit_edition *edition)
{
	struct wf_function_name name;
	size_t kept = 0;

	wf_vec_for_each(row, &edition->nameless) {
		struct jit_question *question = &edition->questions.items[*row];
		struct wf_map_answer answer = wf_perf_map_find(jit->present.map, question->key, 0);

		if (answer.kind == WF_MAP_SILENT) {
			edition->nameless.items[kept++] = *row;
		} else if (wf_perf_map_name(jit->present.map, answer, &name)) {
			wf_late_name_add(jit->trace, label(jit, edition->number).text,
					 question->key, name.text);
			question->is_named = true;
			question->name_hash = answer.name_hash;
			jit->unnamed--;
		}
	}
	edition->nameless.count = kept;
}

/* If two editions differ on an address, its code was replaced at an unknown time between them. */
static void withdraw_names(struct wf_jit *jit)
{
	wf_vec_for_each(question, &jit->previous.questions) {
		if (!question->is_named || question->is_settled)
			continue;

		struct wf_map_answer answer = wf_perf_map_find(jit->present.map, question->key, 0);

		question->is_settled = answer.kind != WF_MAP_SILENT;
		if (answer.kind == WF_MAP_UNSURE ||
		    (answer.kind == WF_MAP_NAMES && answer.name_hash != question->name_hash))
			wf_late_name_add(jit->trace, label(jit, jit->previous.number).text,
					 question->key, "");
	}
}

struct last_write {
	uint64_t after, by;
	uint64_t size; /* that it left */
};

/*
 * The file's own time gives closer bounds than those of the looks, unless it is in whole seconds.
 */
static struct last_write last_write_to(int fd, uint64_t now)
{
	struct timespec real;
	struct stat status;

	if (fstat(fd, &status) < 0 || !status.st_mtim.tv_nsec)
		return (struct last_write){ .by = now };
	clock_gettime(CLOCK_REALTIME, &real);

	int64_t age = (real.tv_sec - status.st_mtim.tv_sec) * (int64_t)WF_SECOND + real.tv_nsec -
		      status.st_mtim.tv_nsec;
	int64_t least_age = WF_MAX(age - (int64_t)LONGEST_JIFFY, 0);

	return (struct last_write){ age < 0 ? 0 : now - WF_MIN((uint64_t)age, now),
				    now - WF_MIN((uint64_t)least_age, now),
				    (uint64_t)status.st_size };
}

static void begin_edition(struct wf_jit *jit, int fd, uint64_t now)
{
	if (jit->present.map) {
		jit->first_version += 2 * (wf_perf_map_version(jit->present.map, UINT64_MAX) + 1);
		jit->rewritten_by = last_write_to(fd, now).by;
		free_edition(&jit->previous);
		jit->previous = jit->present;
		jit->present = (struct jit_edition){ 0 };
	}
	jit->present.map = wf_perf_map_new(fd);
}

/* Renaming or deleting a file moves its change time past its last write. */
static bool may_have_moved(const struct stat *file)
{
	return !file->st_nlink || file->st_ctim.tv_sec != file->st_mtim.tv_sec ||
	       file->st_ctim.tv_nsec != file->st_mtim.tv_nsec;
}

/* A descriptor of the map, if that has appeared, been replaced or been rewritten; or -1. */
static int open_new_edition(struct wf_jits *jits, struct wf_jit *jit, uint64_t now)
{
	struct wf_perf_map *map = jit->present.map;
	struct stat held, found;

	if (map && wf_perf_map_is_rewritten(map))
		return fcntl(wf_perf_map_fd(map), F_DUPFD_CLOEXEC, 0);
	if (map ? fstat(wf_perf_map_fd(map), &held) < 0 || !may_have_moved(&held)
		: now < jit->next_opening)
		return -1;
	jit->next_opening = now + OPENING_INTERVAL;

	int fd = jits->provider->open_jit_map(jits->provider, &jit->home);

	if (map && fd >= 0 && fstat(fd, &found) == 0 && found.st_dev == held.st_dev &&
	    found.st_ino == held.st_ino)
		wf_drop_fd(&fd);
	return fd;
}

static void read_changes(struct wf_jits *jits, struct wf_jit *jit)
{
	if (!jit->is_followed || jit->is_closed)
		return;

	uint64_t now = jits->provider->now(jits->provider), after = jit->last_read;
	int fd = open_new_edition(jits, jit, now);

	if (fd >= 0)
		begin_edition(jit, fd, now);
	if (!jit->present.map)
		return;
	jit->last_read = now;
	if (!wf_perf_map_update(jit->present.map))
		return;

	struct last_write write = last_write_to(wf_perf_map_fd(jit->present.map),
						jits->provider->now(jits->provider));

	if (wf_perf_map_gained_one_line(jit->present.map, write.size))
		after = WF_MAX(after, write.after);
	jit->last_growth = now;
	wf_perf_map_date(jit->present.map, after, WF_MAX(write.by, after));
	withdraw_names(jit);
	name_late(jit, &jit->previous);
	name_late(jit, &jit->present);
}

void wf_jit_update(struct wf_jits *jits, struct wf_jit *jit)
{
	jit->next_opening = 0;
	read_changes(jits, jit);
}

void wf_jit_follow(struct wf_jits *jits, struct wf_jit *jit)
{
	if (jit->is_followed || jit->is_closed || !wf_vec_push(&jits->followed, jit))
		return;
	jit->holders++;
	jit->is_followed = true;
	jit->last_growth = jits->provider->now(jits->provider);
	jit->is_closed = !jits->provider->find_jit_home(jits->provider, &jit->home);
	read_changes(jits, jit);
}

uint32_t wf_jit_version(struct wf_jits *jits, struct wf_jit *jit, uint64_t time)
{
	if (time >= jit->last_read)
		read_changes(jits, jit);
	if (!jit->present.map)
		return jit->first_version;
	return jit->first_version + 2 * wf_perf_map_version(jit->present.map, time) +
	       (time < jit->rewritten_by);
}

static struct wf_map_answer find(struct wf_jit *jit, uint64_t address, uint64_t time)
{
	struct wf_map_answer answer = { 0 }, earlier = { 0 };

	if (jit->present.map)
		answer = wf_perf_map_find(jit->present.map, address, time);
	if (time < jit->rewritten_by && jit->previous.map)
		earlier = wf_perf_map_find(jit->previous.map, address, time);
	if (earlier.kind != WF_MAP_SILENT &&
	    (earlier.kind != answer.kind || earlier.name_hash != answer.name_hash))
		answer.kind = WF_MAP_UNSURE;
	return answer;
}

static void remember_question(struct wf_jit *jit, uint64_t address, struct wf_map_answer answer,
			      wf_name name)
{
	struct jit_edition *edition = &jit->present;
	size_t row = edition->questions.count;
	struct jit_question *question = wf_table_put(&edition->questions, &address);

	if (question && answer.kind == WF_MAP_NAMES) {
		question->is_named = true;
		question->name_hash = answer.name_hash;
		question->name = name;
	}
	if (edition->questions.count == row)
		return;
	jit->asked++;
	if (answer.kind == WF_MAP_SILENT)
		jit->unnamed += wf_vec_push(&edition->nameless, (uint32_t)row);
}

/* An address is asked for again whenever the map has grown, and reading the file is slow. */
static wf_name name_of(const struct wf_jit *jit, struct wf_trace *trace, uint64_t address,
		       struct wf_map_answer answer)
{
	const struct jit_question *asked = wf_table_get(&jit->present.questions, &address);
	struct wf_function_name name;

	if (asked && asked->name && asked->name <= trace->names.blobs.count) {
		const char *text = wf_trace_text(trace, asked->name);

		if (wf_hash(text, strlen(text)) == answer.name_hash)
			return asked->name;
	}
	return wf_perf_map_name(jit->present.map, answer, &name) ? wf_trace_name(trace, name.text)
								 : 0;
}

/* The process whose map speaks of the address: its own, or else an ancestor's at the fork. */
static struct wf_jit *find_author(struct wf_jits *jits, struct wf_jit *own, uint64_t address,
				  uint64_t time, uint64_t mapped, struct wf_map_answer *answer)
{
	for (struct wf_jit *jit = own; jit; time = jit->forked, jit = jit->parent) {
		wf_jit_follow(jits, jit);
		/* A late name would not reach the child, so its parent's map cannot wait. */
		if (jit != own && jit->next_opening <= time + OPENING_INTERVAL)
			jit->next_opening = 0;
		if (time >= jit->last_read)
			read_changes(jits, jit);
		*answer = find(jit, address, time);
		if (answer->kind != WF_MAP_SILENT)
			return jit;
		if (mapped > jit->forked)
			break;
	}
	return own;
}

struct wf_location wf_jit_locate(struct wf_jits *jits, struct wf_jit *jit, struct wf_trace *trace,
				 uint64_t address, uint64_t time, uint64_t mapped)
{
	struct wf_location location = { .address = address,
					.module = wf_trace_name(trace, "[anon]"),
					.address_kind = WF_ADDRESS_JIT };
	struct wf_map_answer answer = { 0 };

	jit = find_author(jits, jit, address, time, mapped, &answer);
	if (answer.kind == WF_MAP_NAMES)
		location.function = name_of(jit, trace, address, answer);
	if (!location.function && answer.kind != WF_MAP_SILENT) {
		location.build_id = wf_trace_name(trace, WF_DISPUTED_CODE);
		return location;
	}
	if (!jit->present.number)
		jit->present.number = ++jits->editions;
	jit->trace = trace;
	remember_question(jit, address, answer, location.function);
	location.build_id = wf_trace_name(trace, label(jit, jit->present.number).text);
	return location;
}

static void note_lack_of_names(struct wf_jits *jits, const struct wf_jit *jit)
{
	if (!jit->runtime || !jit->home.is_target)
		return;
	if (jit->runtime->is_interpreter && !jit->asked
		    ? !jit->present.map
		    : jit->unnamed * UNNAMED_SHARE_DIVISOR > jit->asked)
		jits->lacks_names[jit->runtime - wf_runtimes] = true;
}

bool wf_jits_update_growing(struct wf_jits *jits)
{
	uint64_t now = jits->followed.count ? jits->provider->now(jits->provider) : 0;
	bool any_grows = false;

	wf_vec_for_each(each, &jits->followed) {
		struct wf_jit *jit = *each;

		uint64_t spell = jit->present.map ? GROWING_SPELL : FIRST_LINE_SPELL;

		if (jit->is_closed || now > jit->last_growth + spell)
			continue;
		any_grows = true;
		if (now >= jit->last_read + WF_GROWING_MAP_INTERVAL)
			wf_jit_update(jits, jit);
	}
	return any_grows;
}

void wf_jits_collect(struct wf_jits *jits)
{
	size_t kept = 0;

	wf_vec_for_each(each, &jits->followed) {
		struct wf_jit *jit = *each;

		/* The wait is for its last stacks, which are read some time after they came. */
		if (jit->has_ended) {
			note_lack_of_names(jits, jit);
			wf_drop_fd(&jit->home.folder);
			wf_jit_release(jit);
			continue;
		}
		jit->has_ended =
			jit->is_closed || jits->provider->has_ended(jits->provider, jit->home.pid);
		wf_jit_update(jits, jit);
		jit->is_closed = jit->has_ended;
		jits->followed.items[kept++] = jit;
	}
	jits->followed.count = kept;
}

void wf_jits_finish(struct wf_jits *jits, struct wf_notes *warnings)
{
	wf_vec_for_each(jit, &jits->followed) {
		wf_jit_update(jits, *jit);
		note_lack_of_names(jits, *jit);
	}
	for (size_t i = 0; i < WF_RUNTIMES; i++)
		if (jits->lacks_names[i])
			wf_notes_add(warnings, "%s", wf_runtimes[i].remedy);
}

void wf_jits_free(struct wf_jits *jits)
{
	wf_vec_for_each(jit, &jits->followed)
		wf_jit_release(*jit);
	wf_vec_free(&jits->followed);
}
