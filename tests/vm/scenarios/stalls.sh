# shellcheck shell=dash
# Waits for a disk, a journal, a kworker, memory and a CPU quota.

make_slow_disks
copy_kallsyms

record direct -- workload read-directly 40 direct /slow/table
record direct-only --only -- workload read-directly 40 direct /slow/table
record mapped -- workload touch-mapping 40 mapped /slow/table
record journal -- workload commit 20 committer /slow/log
record journal-only --only -- workload commit 5 committer /slow/log
# The reader must meet a full queue. The kernel would hold the writes back in its favour.
echo 0 >/sys/block/nullb0/queue/wbt_lat_usec
record writeback -- sh -c 'workload write-buffered 48 dirtier /slow/bulk; sync &
	usleep 200000; workload read-directly 20 direct /slow/table; wait'
echo -1 >/sys/block/nullb0/queue/wbt_lat_usec
rm /slow/bulk
echo 4000000 >/proc/sys/vm/dirty_bytes
record dirty -- workload write-buffered 72 dirtier /slow/bulk
echo 20 >/proc/sys/vm/dirty_ratio
umount /slow

groups=/sys/fs/cgroup
mount -t cgroup2 none $groups
echo "+cpu +memory" >$groups/cgroup.subtree_control
mkdir -p $groups/shop/web $groups/other $groups/small
echo "+cpu +memory" >$groups/shop/cgroup.subtree_control
cat >/bin/within <<'END'
#!/bin/sh
echo $$ >"/sys/fs/cgroup/$1/cgroup.procs"
shift
exec "$@"
END
chmod +x /bin/within

echo 2M >$groups/shop/memory.high
record high -- within shop/web workload touch-memory 640 over-high
echo max >$groups/shop/memory.high

mkswap /dev/nullb1 16384
swapon /dev/nullb1
echo 2M >$groups/small/memory.max
record reclaim -- within small workload touch-memory 900 allocator
swapoff /dev/nullb1

# throttled NAME ARGUMENT...: records a spinner whose parent cgroup has a quota
throttled() {
	local name=$1
	shift
	cp $groups/shop/cpu.stat "$name.before"
	record "$name" "$@" -- within shop/web workload spin 1500 limited
	cp $groups/shop/cpu.stat "$name.after"
}

echo "10000 100000" >$groups/shop/cpu.max
throttled quota
throttled quota-only --only
throttled quota-flight --last 10s
# Another quota with its own rhythm, and a rival for the CPU that has none.
echo "3000 30000" >$groups/other/cpu.max
within other workload spin 60000 neighbour &
neighbour=$!
workload spin 60000 rival &
throttled crowded
kill $neighbour $!
wait

within shop/web workload spin 60000 resident &
resident=$!
workload spin 60000 outsider &
outsider=$!
usleep 300000
for name in service service-only; do
	[ $name = service ] && only= || only=--only
	# shellcheck disable=SC2086 # perhaps no word
	begin $name --cgroup $groups/shop/ $only
	within shop/web sh -c 'usleep 600000; workload spin 300 newcomer'
	finish $name INT
done
kill $resident $outsider
wait
record missing --cgroup /nowhere
record empty --cgroup small
umount $groups
