#include <dirent.h>
#include <sys/stat.h>

#include "cgroups.h"
#include "libtrace/resources/cgroup_path.h"
#include "libtrace/symbols/kallsyms.h"

#define FIRST_NAMESPACE_INODE 0xeffffffb
#define DEEPEST_CGROUP 64

static bool has_word(const char *list, size_t length, const char *word)
{
	for (size_t at = 0, size; at < length; at += size + 1) {
		size = WF_MIN(strcspn(list + at, ",\n"), length - at);
		if (size == strlen(word) && wf_starts_with(list + at, word))
			return true;
	}
	return false;
}

/* Each line is "ID:CONTROLLERS:PATH". */
bool wf_parse_membership(char *text, int *id, struct wf_cgroup_text *cgroup)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		char *controllers = strchr(line, ':'),
		     *path = controllers ? strchr(++controllers, ':') : NULL;
		int number = (int)strtol(line, NULL, 10);

		/* The unified hierarchy comes last. */
		if (!path ||
		    (*id >= 0 ? number != *id
			      : number && !has_word(controllers, path - controllers, "cpu")))
			continue;
		*id = number;
		snprintf(cgroup->path, sizeof(cgroup->path), "%s", path + 1);
		return true;
	}
	return false;
}

static bool read_membership(const char *thread, int *id, struct wf_cgroup_text *cgroup)
{
	char text[4 * PATH_MAX];

	wf_read_text(text, sizeof(text), "/proc/%s/cgroup", thread);
	return wf_parse_membership(text, id, cgroup);
}

void wf_parse_cgroup_mount(FILE *mounts, struct wf_hierarchy *hierarchy)
{
	WF_SCOPED(wf_drop_memory) char *line = NULL;
	bool is_unified = hierarchy->id == WF_UNIFIED_HIERARCHY;

	for (size_t size = 0; getline(&line, &size, mounts) > 0;) {
		const char *options = strrchr(line, ' ');

		if (strstr(line, is_unified ? " - cgroup2 " : " - cgroup ") && options &&
		    (is_unified || has_word(options + 1, strlen(options + 1), "cpu")) &&
		    sscanf(line, "%*s %*s %*s %255s %255s", hierarchy->root, hierarchy->mount) == 2)
			return;
	}
}

bool wf_hierarchy_find(struct wf_hierarchy *hierarchy)
{
	struct wf_cgroup_text own;

	*hierarchy = (struct wf_hierarchy){ .id = -1 };
	if (!read_membership("self", &hierarchy->id, &own))
		return false;

	WF_SCOPED(wf_drop_stream) FILE *mounts = fopen("/proc/self/mountinfo", "re");

	if (mounts)
		wf_parse_cgroup_mount(mounts, hierarchy);
	return true;
}

bool wf_proc_has_kernel_cgroup_paths(void)
{
	struct stat status;

	return stat("/proc/self/ns/cgroup", &status) < 0 || status.st_ino == FIRST_NAMESPACE_INODE;
}

bool wf_proc_cgroup(const struct wf_hierarchy *hierarchy, int32_t tid,
		    struct wf_cgroup_text *cgroup)
{
	char thread[16];
	int id = hierarchy->id;

	snprintf(thread, sizeof(thread), "%d", tid);
	return read_membership(thread, &id, cgroup);
}

/* What follows the mount point in its folder's name; or NULL if the mount does not reach it. */
static const char *below_mount(const struct wf_hierarchy *hierarchy, const char *cgroup)
{
	if (!*hierarchy->mount || !wf_cgroup_holds(hierarchy->root, cgroup))
		return NULL;
	return cgroup + (strcmp(hierarchy->root, "/") == 0 ? 0 : strlen(hierarchy->root));
}

bool wf_cgroup_read(const struct wf_hierarchy *hierarchy, const char *cgroup, const char *file,
		    char *text, size_t size)
{
	const char *folder = below_mount(hierarchy, cgroup);

	*text = '\0';
	return folder && wf_read_text(text, size, "%s%s/%s", hierarchy->mount, folder, file);
}

static bool add_processes(const char *folder, int depth_left, struct wf_pids *pids)
{
	WF_SCOPED(wf_drop_memory) char *path = wf_format("%s/cgroup.procs", folder);
	WF_SCOPED(wf_drop_stream) FILE *list = path ? fopen(path, "re") : NULL;
	DIR *children = list && depth_left ? opendir(folder) : NULL;

	for (char line[24]; list && fgets(line, sizeof(line), list);) {
		int32_t pid = (int32_t)strtol(line, NULL, 10);

		if (pid && pid != getpid())
			wf_vec_push(pids, pid);
	}
	for (const struct dirent *entry; children && (entry = readdir(children));) {
		if (entry->d_type != DT_DIR || strspn(entry->d_name, ".") == strlen(entry->d_name))
			continue;

		WF_SCOPED(wf_drop_memory) char *child = wf_format("%s/%s", folder, entry->d_name);

		if (child)
			add_processes(child, depth_left - 1, pids);
	}
	if (children)
		closedir(children);
	return list;
}

bool wf_cgroup_processes(const struct wf_hierarchy *hierarchy, const char *cgroup,
			 struct wf_pids *pids)
{
	const char *below = below_mount(hierarchy, cgroup);
	WF_SCOPED(wf_drop_memory)
	char *folder = below ? wf_format("%s%s", hierarchy->mount, below) : NULL;

	return folder && add_processes(folder, DEEPEST_CGROUP, pids);
}

/* A timer is " #0: ADDRESS, FUNCTION, S:01", and then " # expires at FIRST-LAST nsecs ...". */
void wf_parse_quota_timers(FILE *list, struct wf_times_list *times)
{
	static const char expiry[] = " # expires at ";
	bool is_quotas = false;

	for (char line[256]; fgets(line, sizeof(line), list);) {
		const char *function = strstr(line, ", ");

		if (is_quotas && wf_starts_with(line, expiry))
			wf_vec_push(times, strtoull(line + strlen(expiry), NULL, 10));
		is_quotas = function && wf_kernel_is_quota_timer(function + strlen(", "));
	}
}

void wf_proc_quota_timers(struct wf_times_list *times)
{
	WF_SCOPED(wf_drop_stream) FILE *list = fopen("/proc/timer_list", "re");

	if (list)
		wf_parse_quota_timers(list, times);
}
