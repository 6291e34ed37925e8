# shellcheck shell=dash
# An hour of rotation, while processes come and go.

ip link set lo up
churn() {
	while :; do
		workload chain 5
		workload execs 5
		workload threads 50
		workload loopback 5
		workload contend 2
		workload lockstep 300
		sleep 2
	done >/dev/null
}

churn &
churning=$!
start soak --rotate 1m
for _ in $(seq 60); do
	sleep 60
	pid=$(cat soak.pid)
	echo "$(anonymous_memory soak) $(find "/proc/$pid/fd" | wc -l) $(wc -l <"/proc/$pid/maps")" >>soak.use
done
finish soak INT
kill $churning
