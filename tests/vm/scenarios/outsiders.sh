# shellcheck shell=dash
# What --only keeps of the processes around its target.

copy_kallsyms
ip link set lo up

end_pair() {
	killall client server
	wait
	while pidof server; do sleep 0.1; done
}

# The client is outside the target, though it hands the server its CPU and waits long for it.
mount -t cgroup2 none /sys/fs/cgroup
mkdir /sys/fs/cgroup/shop
for load in volley loopback; do
	workload $load 1000000 &
	eventually pidof server
	record $load-server --only -p "$(pidof server)" -d 2
	record $load-ftrace --only -p "$(pidof server)" -d 2 --user-stacks ftrace
	pidof server >/sys/fs/cgroup/shop/cgroup.procs
	record $load-shop --only --cgroup /shop -d 2
	end_pair
done

# The outsiders' packets arrive while the target has the CPU, right after packets of its own.
workload corked 1000000 &
eventually pidof server
cp "$(command -v workload)" /tmp/busy
busy='/tmp/busy loopback 25 & /tmp/busy spin 1000 spinner; wait'
record beside-all -- sh -c "$busy"
record beside --only -- sh -c "$busy"
record beside-no-irq --only --without irq -- sh -c "$busy"
record beside-by-option --only --budget 0 --stacks option -- sh -c "$busy"
netstat -ltn | awk -F'[: ]+' '/127.0.0.1/ { print $5 }' >outsiders.port
end_pair

# The workload loses its parent at once. Without perf, only ftrace shows that it is traced.
sh -c 'until [ -e go ]; do usleep 50000; done; (workload loopback 50 &); sleep 2' &
parent=$!
begin orphan --only -p $parent --user-stacks ftrace
touch go
finish orphan
wait
