/* What /proc and /sys say about threads and the machine. */
#ifndef WF_PROCFS_H
#define WF_PROCFS_H

#include <wakeflame/bytes.h>
#include <wakeflame/trace.h>

struct wf_kernel_symbols;

struct wf_pids {
	int32_t *items;
	size_t count, capacity;
};

struct wf_proc_thread {
	char name[64];
	char state;
	int32_t parent;
	bool kernel;
	uint64_t switches;
};

/* Where in its program a thread waits. */
struct wf_proc_call {
	uint64_t sp, ip;
	long number; /* of its system call, or -1 if it is in none */
	uint64_t arguments[2];
};

struct wf_proc_program {
	bool is_loaded; /* not so for a kernel thread, a zombie, or one halfway through an exec */
	bool is_exiting;
	uint64_t started; /* nanoseconds after boot */
};

/* Reads the start of a small file as a string without its last newline. False if it cannot. */
bool wf_read_text(char *text, size_t size, const char *path_format, ...) WF_PRINTF(3, 4);

void wf_pids_free(struct wf_pids *pids);
/* These append. Threads come and go, so whatever cannot be read is passed over. */
void wf_proc_processes(struct wf_pids *pids);
void wf_proc_family(int32_t ancestor, struct wf_pids *pids);
void wf_proc_threads(int32_t pid, struct wf_pids *tids);

bool wf_proc_thread(int32_t pid, int32_t tid, struct wf_proc_thread *thread);
/* The process that a thread belongs to, or 0 if there is no such thread. */
int32_t wf_proc_process_of(int32_t tid);
bool wf_proc_is_alive(int32_t pid);
/* Whether /proc's thread ids are those that the kernel traces. */
bool wf_proc_has_kernel_ids(void);

/* Whether this process has CAP_SYS_PTRACE. */
bool wf_proc_may_trace_all(void);
/* Whether /proc's ids are those of our own pid namespace. */
bool wf_proc_is_ours(void);
/* The number that a process has in its own pid namespace. */
int32_t wf_proc_own_pid(int32_t pid);

/* locked.c: these need the process's locks, and give up on one that holds them for long. */
/* Appends a file's bytes. This one does wait, so it is for a chore. */
void wf_read_whole(const char *path, struct wf_buffer *text);
bool wf_proc_is_stuck(int32_t pid);
bool wf_proc_program(int32_t pid, int32_t tid, struct wf_proc_program *program);
/* Of a stuck process, just the function that the thread waits in. */
wf_stack wf_proc_stack(int32_t pid, int32_t tid, const struct wf_proc_thread *thread,
		       struct wf_kernel_symbols *symbols, struct wf_trace *trace);
/* False unless the thread is asleep. */
bool wf_proc_call(int32_t pid, int32_t tid, struct wf_proc_call *call);
/* Replaces `bytes` by as many as there are at the address, up to `size`. False if none. */
bool wf_proc_memory(int32_t pid, int32_t tid, uint64_t address, size_t size,
		    struct wf_buffer *bytes);
/* Its arguments, each with a NUL after it. */
bool wf_proc_command_line(int32_t pid, struct wf_buffer *words);
/* The text of its maps file. False if it has no program just now. */
bool wf_proc_mappings(int32_t pid, struct wf_buffer *text, struct wf_proc_thread *process);

bool wf_machine_cpu_is_online(int cpu);
/* A nohz_full CPU stops its tick while just one thread runs on it. */
bool wf_machine_cpu_is_tickless(int cpu);
/* Their list, such as "1-3". False if there are none. */
bool wf_machine_tickless_cpus(char *list, size_t size);
uint64_t wf_machine_tick_period(void);
/* `version` is that of uname(). */
bool wf_kernel_version_is_realtime(const char *version);
bool wf_machine_is_realtime(void);
/* That version, or a later one. */
bool wf_machine_has_linux(long major, long minor);
uint64_t wf_machine_memory(void);
/* Of the quickest one. It shows how much other work a slow or emulated machine can afford. */
uint64_t wf_machine_system_call_time(void);
/* "xen", "kvm" and so on, "none", or "unknown". */
const char *wf_machine_hypervisor(void);
bool wf_machine_is_dom0(void);
void wf_machine_describe(struct wf_trace *trace);
/* Nanoseconds since 1970. */
uint64_t wf_real_time(void);
/* Ties the trace's clock, which reads `now`, to the calendar, and gives the date of `start`. */
void wf_machine_set_date(struct wf_trace *trace, uint64_t now, uint64_t start);
/* Raises one of this process's soft limits to the hard one. */
void wf_raise_limit(int resource);

/* text.c: the text of a thread's status, stat, syscall and stack files. */
bool wf_parse_thread(const char *text, struct wf_proc_thread *thread);
bool wf_parse_program(const char *text, struct wf_proc_program *program);
bool wf_parse_call(const char *text, struct wf_proc_call *call);
wf_stack wf_parse_stack(char *text, struct wf_trace *trace);

#endif
