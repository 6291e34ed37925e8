#include "lineage.h"

#define MOST_GENERATIONS 256
/* The recorder and its watchdog. */
#define OWN_PROCESSES 2

/* A recorder that was started with children of its own may adopt their orphans too. */
struct wf_lineage wf_lineage_of(const struct wf_target *target)
{
	const struct wf_command *command = target->command;

	if (!command)
		return (struct wf_lineage){ .founder = target->pid };
	return (struct wf_lineage){ command->pid,
				    command->bystanders.count <= OWN_PROCESSES ? getpid() : 0 };
}

bool wf_lineage_includes(struct wf_lineage lineage, int32_t pid)
{
	struct wf_proc_thread process;

	for (int generation = 0; pid > 0 && generation < MOST_GENERATIONS; generation++) {
		if (pid == lineage.founder || pid == lineage.adopter)
			return true;
		pid = wf_proc_thread(pid, pid, &process) ? process.parent : 0;
	}
	return false;
}
