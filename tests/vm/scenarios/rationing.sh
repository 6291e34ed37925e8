# shellcheck shell=dash
# Storms under default settings, and over loopback.

copy_kallsyms
ip link set lo up

record default -- workload lockstep 30000
record quiet -- workload chain 20
record only --only -- sh -c 'workload chain 70 & workload storm 1500; wait'
record hiring --only -- workload hire 4
record volley -- workload volley 12000
record volley-only --only -- workload volley 12000
record volley-blind --without tcp -- workload volley 4000

# The client is outside the target, though it hands the server its CPU and waits long for it.
mount -t cgroup2 none /sys/fs/cgroup
mkdir /sys/fs/cgroup/shop
for load in volley loopback; do
	workload $load 1000000 &
	until pidof server; do sleep 0.1; done
	record $load-server --only -p "$(pidof server)" -d 2
	pidof server >/sys/fs/cgroup/shop/cgroup.procs
	record $load-shop --only --cgroup /shop -d 2
	killall client server
	wait
	while pidof server; do sleep 0.1; done
done
