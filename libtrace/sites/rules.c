#include <fnmatch.h>

#include "rules.h"

#define LONGEST_PATTERN 80
#define LONGEST_NAME 400

static const struct wf_rule rules[] = {
	/* The kernel */
	{ WF_ON_KERNEL, WF_FOR_ANYTHING, WF_RULE_ONLY_SLEEPS, NULL, "Linux, kernel/sched/core.c",
	  "__schedule schedule schedule_* preempt_schedule* __cond_resched* __switch_to* "
	  "context_switch __preempt_count*" },
	{ WF_ON_KERNEL, WF_FOR_KERNEL, WF_RULE_ONLY_SLEEPS | WF_RULE_DISK, NULL,
	  "Linux, kernel/sched/core.c", "io_schedule*" },
	/* A stack from /proc lacks io_schedule. These sleep in no other way. */
	{ WF_ON_KERNEL, WF_FOR_ANYTHING, WF_RULE_DISK_IF_LAST, NULL,
	  "Linux, mm/filemap.c, fs/buffer.c and block/",
	  "folio_wait_bit* folio_wait_writeback __folio_lock* wait_on_page_bit* "
	  "wait_on_page_writeback __lock_page* __wait_on_buffer __lock_buffer submit_bio_wait "
	  "blk_io_schedule blk_mq_get_tag rq_qos_wait wait_for_completion_io*" },
	{ WF_ON_KERNEL, WF_FOR_KERNEL, WF_RULE_NAMES_CALL, "a page fault on swap",
	  "Linux, mm/memory.c", "do_swap_page swapin_readahead swap_readpage swap_read_folio" },
	{ WF_ON_KERNEL, WF_FOR_KERNEL, WF_RULE_NAMES_CALL, "a page fault", "Linux, mm/memory.c",
	  "handle_mm_fault" },
	{ WF_ON_KERNEL, WF_FOR_TIME, WF_RULE_NAMES_CALL, "nanosleep",
	  "Linux, kernel/time/hrtimer.c", "do_nanosleep hrtimer_nanosleep*" },
	{ WF_ON_KERNEL, WF_FOR_TIME, 0, NULL, "Linux, kernel/signal.c",
	  "sigsuspend do_sigtimedwait msleep*" },
	{ WF_ON_KERNEL, WF_FOR_RESULT, 0, "a stop signal", "Linux, kernel/signal.c",
	  "do_signal_stop" },
	{ WF_ON_KERNEL, WF_FOR_CHILD, 0, NULL, "Linux, kernel/exit.c and fork.c",
	  "do_wait wait_for_vfork_done" },
	{ WF_ON_KERNEL, WF_FOR_EVENTS, 0, NULL, "Linux, fs/select.c and eventpoll.c, io_uring/",
	  "do_epoll_wait ep_poll do_sys_poll do_select io_cqring_wait" },
	{ WF_ON_KERNEL, WF_FOR_LOCK, 0, NULL, "Linux, fs/locks.c",
	  "locks_lock_inode_wait flock_lock_inode_wait fcntl_setlk* do_lock_file_wait" },
	{ WF_ON_KERNEL, WF_FOR_LOCK, 0, "a mutex", "Linux, kernel/futex/pi.c", "futex_lock_pi" },
	{ WF_ON_KERNEL, WF_FOR_ROOM, 0, "a full pipe", "Linux, fs/pipe.c",
	  "pipe_write anon_pipe_write fifo_pipe_write pipe_wait_writable" },
	{ WF_ON_KERNEL, WF_FOR_ROOM, 0, "a full socket", "Linux, net/core/",
	  "sk_stream_wait_memory sock_alloc_send_pskb unix_wait_for_peer" },
	{ WF_ON_KERNEL, WF_FOR_ROOM, 0, "a slow terminal", "Linux, drivers/tty/n_tty.c",
	  "n_tty_write" },
	{ WF_ON_KERNEL, WF_FOR_RESULT, 0, NULL, "Linux, fs/fuse/dev.c and fs/aio.c",
	  "request_wait_answer read_events" },
	{ WF_ON_KERNEL, WF_FOR_DATA, 0, NULL, "Linux, net/",
	  "tcp_recvmsg* unix_stream_read_generic __unix_dgram_recvmsg __skb_recv_udp "
	  "sock_read_iter" },
	{ WF_ON_KERNEL, WF_FOR_ANYTHING, WF_RULE_BRINGS_WORK, NULL, "Linux, fs/ and ipc/",
	  "*pipe_read pipe_wait_readable eventfd_read inotify_read do_mq_timedreceive do_msgrcv" },
	/* process_timeout ends in a tail call, so only its caller may show. */
	{ WF_ON_KERNEL, WF_FOR_ANYTHING, WF_RULE_IS_TIMER, NULL, "Linux, kernel/time/",
	  "hrtimer_wakeup timerfd_tmrproc call_timer_fn it_real_fn posix_timer_fn" },
	{ WF_ON_KERNEL, WF_FOR_ANYTHING, WF_RULE_SENDS_SIGNAL, NULL, "Linux, kernel/signal.c",
	  "complete_signal zap_other_threads signal_wake_up*" },
	{ WF_ON_CALL, WF_FOR_TIME, WF_RULE_NAMES_CALL, "nanosleep", "nanosleep(2)", "*nanosleep*" },
	{ WF_ON_CALL, WF_FOR_TIME, 0, NULL, "pause(2)", "pause" },
	{ WF_ON_CALL, WF_FOR_CHILD, 0, NULL, "wait(2) and vfork(2)", "wait4 waitid waitpid vfork" },
	{ WF_ON_CALL, WF_FOR_EVENTS, 0, NULL,
	  "poll(2), select(2), epoll_wait(2) and io_uring_enter(2)",
	  "poll ppoll* select pselect6* epoll_wait epoll_pwait* io_uring_enter" },
	{ WF_ON_CALL, WF_FOR_CALLER, 0, NULL, "accept(2)", "accept accept4" },
	{ WF_ON_CALL, WF_FOR_DATA, 0, NULL, "recv(2)", "recv recvfrom recvmsg recvmmsg*" },
	{ WF_ON_CALL, WF_FOR_LOCK, 0, NULL, "flock(2)", "flock" },
	{ WF_ON_CALL, WF_FOR_RESULT, 0, NULL, "connect(2) and io_getevents(2)",
	  "connect io_getevents* io_pgetevents*" },
	{ WF_ON_CALL, WF_FOR_ANYTHING, WF_RULE_COUNTS, NULL, "semop(2)", "semop semtimedop*" },
	{ WF_ON_LABEL, WF_FOR_KERNEL, 0, NULL, "docs/resources.md",
	  "?disk?* ?journal?* ?dirty?pages? ?reclaim? ?memory.high*" },
	{ WF_ON_LABEL, WF_FOR_LOCK, 0, NULL, "docs/resources.md", "?lock?*" },
	/* A stripped interpreter names no take_gil, but the GIL is a part of this variable. */
	{ WF_ON_LABEL, WF_FOR_LOCK, 0, "the GIL", "CPython, Include/internal/pycore_runtime.h",
	  "?futex?_PyRuntime+*" },

	/* libc and the C++ library */
	{ WF_ON_FUNCTION, WF_FOR_LOCK, 0, "a mutex", "glibc, nptl/; musl, src/thread/",
	  "*pthread_mutex_*lock* __lll_lock_wait* __lll_clocklock_wait mtx_lock mtx_timedlock" },
	{ WF_ON_FUNCTION, WF_FOR_LOCK, 0, "a read-write lock", "glibc, nptl/; musl, src/thread/",
	  "pthread_rwlock_*lock* __pthread_rwlock_*lock* ___pthread_rwlock_*lock*" },
	{ WF_ON_FUNCTION, WF_FOR_RESULT, WF_RULE_MAY_PARK, "a barrier",
	  "glibc, nptl/; musl, src/thread/", "*pthread_barrier_wait" },
	{ WF_ON_FUNCTION, WF_FOR_CHILD, 0, NULL, "glibc, nptl/; libstdc++, <thread>",
	  "pthread_*join* __pthread_*join* ___pthread_*join* thrd_join std::thread::join" },
	{ WF_ON_FUNCTION, WF_FOR_RESULT, 0, "a name lookup", "glibc, resolv/",
	  "getaddrinfo getnameinfo gethostbyname* gethostbyaddr* __res_context_send res_nquery "
	  "res_query" },
	{ WF_ON_FUNCTION, WF_FOR_ANYTHING, WF_RULE_COUNTS, "a semaphore",
	  "glibc, nptl/; musl, src/thread/",
	  "sem_wait sem_timedwait sem_clockwait *__new_sem_wait* do_futex_wait" },
	{ WF_ON_FUNCTION, WF_FOR_ANYTHING, 0, "a condition variable",
	  "glibc, nptl/; musl, src/thread/", "*pthread_cond_*wait* cnd_wait cnd_timedwait" },
	{ WF_ON_FUNCTION, WF_FOR_RESULT, 0, "a future", "libstdc++, <future>",
	  "std::__future_base::*wait* std::__atomic_futex_unsigned_base::* std::future<*>::get" },
	{ WF_ON_FUNCTION, WF_FOR_LOCK, 0, "a one-time initialization",
	  "libstdc++, libsupc++/guard.cc", "__cxa_guard_acquire" },
	{ WF_ON_FUNCTION, WF_FOR_RESULT, 0, "a barrier", "libgomp, barrier.c",
	  "GOMP_barrier GOMP_loop_end GOMP_parallel_end gomp_team_end" },
	{ WF_ON_FUNCTION, WF_FOR_WORK, 0, NULL, "libgomp, team.c",
	  "gomp_simple_barrier_wait gomp_barrier_wait*" },

	/* Rust */
	{ WF_ON_FUNCTION, WF_FOR_LOCK, 0, "a mutex", "Rust, library/std/src/sys/; parking_lot",
	  "std::sys*::Mutex::lock* parking_lot::raw_mutex::*::lock*" },
	{ WF_ON_FUNCTION, WF_FOR_LOCK, 0, "a read-write lock",
	  "Rust, library/std/src/sys/; parking_lot",
	  "std::sys*::RwLock::*_contended parking_lot::raw_rwlock::*::lock*" },
	{ WF_ON_FUNCTION, WF_FOR_CHILD, 0, NULL, "Rust, library/std/src/thread/",
	  "std::sys*::Thread::join std::thread::Join*::join" },
	{ WF_ON_FUNCTION, WF_FOR_WORK, 0, NULL, "tokio, runtime/; rayon, sleep/",
	  "tokio::runtime::scheduler::*::park_condvar rayon_core::sleep::*" },
	{ WF_ON_FUNCTION, WF_FOR_ANYTHING, 0, "a condition variable",
	  "Rust, library/std/src/sys/; parking_lot",
	  "std::sys*::Condvar::wait* parking_lot::condvar::*" },

	/* CPython, Ruby and Perl */
	{ WF_ON_FUNCTION, WF_FOR_LOCK, 0, "the GIL", "CPython, Python/ceval_gil.c",
	  "take_gil drop_gil PyEval_RestoreThread PyEval_AcquireThread PyGILState_Ensure" },
	{ WF_ON_FUNCTION, WF_FOR_WORK, 0, NULL, "CPython, Modules/_queuemodule.c",
	  "_queue_SimpleQueue_get* ?_queue.cpython*" },
	{ WF_ON_FUNCTION, WF_FOR_ANYTHING, WF_RULE_COUNTS, "a lock or condition",
	  "CPython, Python/thread_pthread.h", "PyThread_acquire_lock*" },
	{ WF_ON_FUNCTION, WF_FOR_LOCK, 0, "the GVL", "Ruby, thread_pthread.c",
	  "gvl_acquire* thread_sched_to_running* thread_sched_wait_running_turn" },
	{ WF_ON_FUNCTION, WF_FOR_LOCK, WF_RULE_OWN_WORD, "a mutex", "Ruby, thread_sync.c",
	  "rb_mutex_lock do_mutex_lock rb_mutex_synchronize" },
	{ WF_ON_FUNCTION, WF_FOR_ANYTHING, WF_RULE_INTERPRETS, NULL, "each interpreter's main loop",
	  "_PyEval_EvalFrameDefault PyEval_EvalFrameEx vm_exec_core rb_vm_exec Perl_runops_* "
	  "execute_ex Interpreter Builtins_InterpreterEntryTrampoline" },

	/* The JVM */
	{ WF_ON_FUNCTION, WF_FOR_LOCK, WF_RULE_OWN_WORD, "a monitor",
	  "HotSpot, runtime/objectMonitor.cpp",
	  "ObjectMonitor::enter* ObjectMonitor::EnterI ObjectMonitor::ReenterI "
	  "ObjectMonitor::reenter*" },
	{ WF_ON_FUNCTION, WF_FOR_RESULT, 0, "a safepoint",
	  "HotSpot, runtime/safepoint.cpp and vmThread.cpp",
	  "SafepointSynchronize::block SafepointMechanism::process* VMThread::execute "
	  "VMThread::wait_until_executed" },
	{ WF_ON_FUNCTION, WF_FOR_RESULT, 0, "the collector", "HotSpot, gc/",
	  "WorkGang::run_task WorkerThreads::run_task GCLocker::stall_until_clear "
	  "ZPageAllocator::alloc_page_stall ShenandoahControlThread::handle_alloc_failure*" },
	{ WF_ON_FUNCTION, WF_FOR_LOCK, 0, "a lock of the JVM", "HotSpot, runtime/mutex.cpp",
	  "Mutex::lock_contended" },
	{ WF_ON_FUNCTION, WF_FOR_TIME, 0, "Thread.sleep", "HotSpot, prims/jvm.cpp", "JVM_Sleep*" },
	{ WF_ON_FUNCTION, WF_FOR_WORK, 0, NULL, "HotSpot, runtime/",
	  "Monitor::wait_without_safepoint_check CompileQueue::get "
	  "JVM_WaitForReferencePendingList Threads::destroy_vm" },
	{ WF_ON_FUNCTION, WF_FOR_ANYTHING, WF_RULE_OWN_WORD | WF_RULE_COUNTS, "LockSupport.park",
	  "HotSpot, prims/unsafe.cpp", "Unsafe_Park" },
	{ WF_ON_FUNCTION, WF_FOR_ANYTHING, 0, "Object.wait", "HotSpot, prims/jvm.cpp",
	  "JVM_MonitorWait" },
	{ WF_ON_FUNCTION, WF_FOR_WORK, 0, NULL, "OpenJDK, java.util.concurrent",
	  "*ThreadPoolExecutor?getTask* *ForkJoinPool?awaitWork* *Queue?take* "
	  "*ReferenceQueue?remove*" },
	{ WF_ON_FUNCTION, WF_FOR_LOCK, WF_RULE_OWN_WORD, "a lock", "OpenJDK, java.util.concurrent",
	  "*concurrent?locks?Reentrant*?lock* *concurrent?locks?StampedLock* "
	  "*concurrent?Semaphore?*cquire*" },
	{ WF_ON_FUNCTION, WF_FOR_RESULT, 0, "a future", "OpenJDK, java.util.concurrent",
	  "*FutureTask?get* *CompletableFuture?get* *CompletableFuture?join* "
	  "*CountDownLatch?await* *CyclicBarrier?*await*" },
	{ WF_ON_FUNCTION, WF_FOR_ROOM, 0, "a full queue", "OpenJDK, java.util.concurrent",
	  "*BlockingQueue?put*" },
	{ WF_ON_FUNCTION, WF_FOR_CHILD, 0, NULL, "OpenJDK, java.lang.Thread",
	  "*java?lang?Thread?join*" },

	/* Go */
	{ WF_ON_FUNCTION, WF_FOR_WORK, WF_RULE_SCHEDULES, NULL, "Go, runtime/proc.go",
	  "runtime.stopm runtime.stoplockedm runtime.sysmon runtime.templateThread "
	  "runtime.notetsleepg runtime.runqgrab runtime.mPark" },
	{ WF_ON_FUNCTION, WF_FOR_EVENTS, WF_RULE_SCHEDULES, NULL, "Go, runtime/netpoll_epoll.go",
	  "runtime.netpoll" },

	/* Wrappers that say nothing of a wait */
	{ WF_ON_FUNCTION, WF_FOR_ANYTHING, 0, NULL,
	  "glibc and musl, where they are linked statically",
	  "__* _IO_* _start clone clone3 start_thread syscall sleep usleep *nanosleep pause "
	  "read readv pread* write writev pwrite* open open64 openat close fsync fdatasync "
	  "flock fcntl* poll ppoll select pselect epoll_*wait* accept accept4 connect recv "
	  "recvfrom recvmsg send sendto sendmsg wait wait4 waitid waitpid sigsuspend sigwait* "
	  "sigtimedwait futex_wait lll_* fread fwrite fgets fputs fflush getline getdelim "
	  "*printf malloc free system" },
	{ WF_ON_FUNCTION, WF_FOR_ANYTHING, 0, NULL, "the standard libraries of C++ and Rust",
	  "std::* <std::* core::* <core::* alloc::* <alloc::* parking_lot* tokio::* mio::* "
	  "rayon_core::*" },
	{ WF_ON_FUNCTION, WF_FOR_ANYTHING, 0, NULL, "the standard library of Go",
	  "runtime.* runtime/* syscall.* internal/* os.* io.* net.* sync.* bufio.* time.*" },
	{ WF_ON_FUNCTION, WF_FOR_ANYTHING, 0, NULL,
	  "the standard libraries of Java, Node and Python, as perf maps name them",
	  "java?[lui]* *[!a-z.]java?[lui][ato]*(* jdk?internal* *[!a-z.]jdk?internal* "
	  "*[!a-z.]sun?nio* *[!a-z]node:* Builtins_* StubRoutines* I2C* "
	  "py::*:/usr/lib/python3*/[a-z]*.py "
	  "py_trampoline_*" },
	{ WF_ON_MODULE, WF_FOR_ANYTHING, 0, NULL, "libc, and the compilers' libraries",
	  "libc.so* libc-[0-9]* libpthread* ld-linux* ld-musl* libm.so* libresolv* libnss_* "
	  "libstdc++* libc++* libgcc_s* libgomp* libstd-* ?vdso?" },
	{ WF_ON_MODULE, WF_FOR_ANYTHING, 0, NULL, "runtimes",
	  "python[23]* libpython* *.cpython-* libjvm.so libjava.so libjli.so libnio.so "
	  "libnet.so node libnode.so* libuv.so* ruby* libruby* perl perl5* libperl.so* "
	  "libcoreclr.so" },
};

static bool is_listed(const char *list, const char *name)
{
	char pattern[LONGEST_PATTERN];

	for (size_t size; (size = strcspn(list, " ")); list += size + !!list[size]) {
		if (*list != *name && *list != '*' && *list != '?')
			continue;
		*(char *)mempcpy(pattern, list, WF_MIN(size, sizeof(pattern) - 1)) = '\0';
		if (fnmatch(pattern, name, 0) == 0)
			return true;
	}
	return false;
}

/* Without what a compiler adds to a function's copies, or --lines to a frame. */
static void cut_suffixes(char *name)
{
	static const char *const suffixes[] = { ".constprop", ".part.", ".isra.", ".cold",
						".llvm.",     "@",	" (" };

	for (size_t i = 0; i < WF_COUNT(suffixes); i++) {
		char *found = strstr(name, suffixes[i]);

		if (found)
			*found = '\0';
	}
}

const struct wf_rule *wf_find_rule(enum wf_rule_subject subject, const char *name)
{
	char plain[LONGEST_NAME];

	snprintf(plain, sizeof(plain), "%s", name);
	cut_suffixes(plain);
	for (const struct wf_rule *rule = rules; rule < rules + WF_COUNT(rules); rule++)
		if (rule->subject == subject && is_listed(rule->patterns, plain))
			return rule;
	return NULL;
}
