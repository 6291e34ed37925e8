# shellcheck shell=dash
# QEMU 7.2 can keep a stale translation when one vCPU patches code that another runs, and
# the guest then hangs on a breakpoint that is no longer there. The kernel patches a tracepoint
# when it gains its first or second user. So two stopped instances take those places for good,
# while only one CPU is online. The same goes for the scheduler's hooks for perf, and for the
# function that the recorder's kprobe is on.

set_other_cpus() {
	for cpu in /sys/devices/system/cpu/cpu[1-9]*; do echo "$1" >"$cpu/online"; done
}

set_other_cpus 0
mount -t tracefs tracefs /sys/kernel/tracing
if [ -e /sys/hypervisor/guest_type ]; then
	echo r:pin/steal xen_steal_clock >/sys/kernel/tracing/kprobe_events
fi
for pin in pin1 pin2; do (
	mkdir "/sys/kernel/tracing/instances/$pin" && cd "/sys/kernel/tracing/instances/$pin" || exit
	echo 0 >tracing_on
	echo 8 >buffer_size_kb
	for event in sched/sched_switch sched/sched_waking sched/sched_wakeup sched/sched_wakeup_new \
		sched/sched_process_fork sched/sched_process_exec sched/sched_process_exit \
		sched/sched_process_free timer/hrtimer_expire_entry task irq irq_vectors \
		block/block_getrq block/block_rq_issue block/block_rq_complete workqueue \
		writeback/writeback_dirty_inode_enqueue writeback/writeback_single_inode_start \
		writeback/balance_dirty_pages jbd2/jbd2_start_commit vmscan tcp/tcp_probe \
		sock/inet_sock_set_state net/netif_rx net/netif_receive_skb cgroup/cgroup_attach_task \
		syscalls/sys_enter_close block/block_bio_remap pin; do
		[ ! -d "events/$event" ] || echo 1 >"events/$event/enable"
	done
); done
umount /sys/kernel/tracing
workload pin-perf
set_other_cpus 1
