# shellcheck shell=bash disable=SC2034
# An indexer's heap is a twentieth over its cgroup's memory.high, with no swap, so each batch of new pages stalls it
# in fruitless reclaim and the kernel's penalty sleep. A light heartbeat does the same work outside the cgroup.
group=/sys/fs/cgroup/search/index

build() { program churn; }

start() {
	cgroup memory search/index
	(echo 0 >$group/cgroup.procs; spawn indexer churn 32 512 10)
	spawn heartbeat churn 0 16 50
	warm indexer 3
	echo $(($(<$group/memory.current) * 95 / 100)) >$group/memory.high
	sleep 2
}

truth() { waits /tmp/waits/*; grep -H . $group/memory.{current,high,events,pressure}; }
