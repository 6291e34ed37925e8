#include "traits.h"

#define KNOWN (1U << 31)

/* Each list has function names with spaces between them. One that ends in '*' is a prefix. */
static const struct {
	uint32_t trait;
	const char *functions;
} rules[] = {
	{ WF_TRAIT_DESCRIPTOR,
	  "do_readv do_writev do_preadv do_pwritev do_fsync do_sys_ftruncate" },
	{ WF_TRAIT_POLL, "do_sys_poll" },
	{ WF_TRAIT_FUTEX, "futex_wait futex_wait_queue* __futex_wait futex_do_wait futex_lock_pi "
			  "futex_wait_requeue_pi" },
	{ WF_TRAIT_MANY_FUTEXES, "futex_wait_multiple" },
	{ WF_TRAIT_FAULT, "handle_mm_fault do_user_addr_fault do_page_fault" },
	{ WF_TRAIT_FILE_FAULT, "filemap_fault" },
	{ WF_TRAIT_FILE_LOCK, "locks_lock_inode_wait flock_lock_inode_wait fcntl_setlk* "
			      "do_lock_file_wait nfs_flock nfs_lock" },
	{ WF_TRAIT_PIPE, "pipe_read pipe_write anon_pipe_read anon_pipe_write fifo_pipe_read "
			 "fifo_pipe_write pipe_wait* fifo_open" },
	{ WF_TRAIT_TCP, "tcp_recvmsg* tcp_sendmsg*" },
	{ WF_TRAIT_TCP | WF_TRAIT_AWAITS_HANDSHAKE,
	  "inet_csk_accept __inet_stream_connect inet_stream_connect" },
	{ WF_TRAIT_UDP, "udp_recvmsg udpv6_recvmsg udp_sendmsg udpv6_sendmsg __skb_recv_udp" },
	{ WF_TRAIT_UNIX, "unix_* __unix_dgram_recvmsg" },
	{ WF_TRAIT_SOCKET, "sock_read_iter sock_write_iter __sys_recv* __sys_send* __sys_accept* "
			   "__sys_connect*" },
	{ WF_TRAIT_NAMELESS,
	  "eventfd_read eventfd_write timerfd_read* signalfd_read* inotify_read" },
	{ WF_TRAIT_IO, "io_schedule* blk_io_schedule" },
	{ WF_TRAIT_JOURNAL, "jbd2_log_wait_commit wait_transaction_* add_transaction_credits "
			    "__jbd2_log_wait_for_space" },
	{ WF_TRAIT_DIRTY_PAGES, "balance_dirty_pages*" },
	{ WF_TRAIT_RECLAIM, "try_to_free_pages do_try_to_free_pages try_to_free_mem_cgroup_pages "
			    "throttle_direct_reclaim __alloc_pages_direct_reclaim node_reclaim" },
	{ WF_TRAIT_MEMORY_HIGH, "mem_cgroup_handle_over_high __mem_cgroup_handle_over_high" },
	{ WF_TRAIT_ENDS_REQUEST, "blk_update_request blk_mq_end_request* __blk_mq_end_request "
				 "blk_mq_free_request __blk_mq_free_request scsi_end_request "
				 "flush_end_io" },
	{ WF_TRAIT_ENDS_IO, "ext4_end_io_rsv_work iomap_dio_complete_work dio_aio_complete_work "
			    "xfs_end_io" },
	{ WF_TRAIT_TAKES_SEGMENT, "tcp_v4_do_rcv tcp_v6_do_rcv tcp_rcv_established" },
	{ WF_TRAIT_HANDSHAKE, "tcp_rcv_state_process tcp_child_process" },
};

static const char descriptor_calls[] =
	"read write readv writev pread64 pwrite64 preadv* pwritev* fsync fdatasync "
	"sync_file_range* "
	"fallocate ftruncate flock fcntl* ioctl getdents* readahead fadvise64* accept accept4 "
	"connect recvfrom recvmsg recvmmsg* sendto sendmsg sendmmsg";

static bool is_listed(const char *list, const char *name)
{
	size_t length = strcspn(name, ".+ $");

	for (size_t size; (size = strcspn(list, " ")); list += size + !!list[size])
		if (list[size - 1] == '*' ? strncmp(list, name, size - 1) == 0
					  : size == length && memcmp(list, name, size) == 0)
			return true;
	return false;
}

const char *wf_system_call_of(const char *function)
{
	static const char *const prefixes[] = { "__x64_sys_",	"__ia32_sys_", "__arm64_sys_",
						"__riscv_sys_", "__se_sys_",   "__do_sys_",
						"ksys_",	"sys_",	       "SyS_" };

	for (size_t i = 0; i < WF_COUNT(prefixes); i++)
		if (wf_starts_with(function, prefixes[i]))
			return function + strlen(prefixes[i]);
	return NULL;
}

static uint32_t traits_of_function(const char *name)
{
	const char *call = wf_system_call_of(name);
	uint32_t traits = *name ? WF_TRAIT_NAMED : 0;

	for (size_t i = 0; i < WF_COUNT(rules); i++)
		traits |= is_listed(rules[i].functions, name) ? rules[i].trait : 0;
	if (call && is_listed(descriptor_calls, call))
		traits |= WF_TRAIT_DESCRIPTOR;
	/* The functions that wait for such a lock are often inlined into the call. */
	if (call && is_listed("flock", call))
		traits |= WF_TRAIT_FILE_LOCK;
	return traits;
}

uint32_t wf_stack_traits(struct wf_trait_cache *cache, const struct wf_trace *trace, wf_stack stack)
{
	uint32_t *known = wf_vec_slot(&cache->by_stack, stack);

	if (!known || *known)
		return known ? *known & ~KNOWN : 0;
	for (*known = KNOWN; stack; stack = wf_stack_caller(trace, stack)) {
		wf_name function = wf_stack_top(trace, stack)->key.function;
		uint32_t *own = wf_vec_slot(&cache->by_function, function);

		if (own && !*own)
			*own = KNOWN | traits_of_function(wf_trace_text(trace, function));
		*known |= own ? *own : 0;
	}
	return *known & ~KNOWN;
}

void wf_trait_cache_free(struct wf_trait_cache *cache)
{
	wf_vec_free(&cache->by_stack);
	wf_vec_free(&cache->by_function);
}
