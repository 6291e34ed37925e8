# shellcheck shell=dash
# Quotas and loopback packets on two CPUs.

ip link set lo up
groups=/sys/fs/cgroup
mount -t tmpfs none $groups
mkdir $groups/cpu
# The first version of cgroups, where the kernel still has it.
if ! mount -t cgroup -o cpu none $groups/cpu; then
	mount -t cgroup2 none $groups/cpu
	echo +cpu >$groups/cpu/cgroup.subtree_control
fi
mkdir -p $groups/cpu/shop/web
echo 40000 >$groups/cpu/shop/cpu.cfs_quota_us || echo "40000 100000" >$groups/cpu/shop/cpu.max

for name in quota quota-only; do
	[ $name = quota ] && only= || only=--only
	cp $groups/cpu/shop/cpu.stat $name.before
	# shellcheck disable=SC2086 # perhaps no word
	record $name $only -- sh -c "echo \$\$ >$groups/cpu/shop/web/cgroup.procs
		taskset 1 workload spin 5000 left & taskset 2 workload spin 5000 right; wait"
	cp $groups/cpu/shop/cpu.stat $name.after
done

# Each packet is steered to the second CPU, where ksoftirqd or an interrupt delivers it.
echo 2 >/sys/class/net/lo/queues/rx-0/rps_cpus
record steered -- taskset 1 workload loopback 30
echo 0 >/sys/class/net/lo/queues/rx-0/rps_cpus
# A flood of packets keeps ksoftirqd busy, and then it delivers everyone's.
for cpu in 1 2; do
	taskset $cpu workload flood-loopback &
	floods="$floods $!"
done
# Only a fifth of the packets may meet a busy ksoftirqd.
record deferred -- workload loopback 200
# shellcheck disable=SC2086 # several words
kill $floods
wait
