# shellcheck shell=dash
# In a PV guest with more vCPUs than the machine has CPUs.

echo 3 >/proc/sys/vm/drop_caches
record tar -- sh -c 'tar -cf - /data 2>/dev/null | gzip >/dev/null'
record demo -- workload demo
# The pauses keep the recorder's start, and the edges of its polls, out of the comparison.
count_steal() {
	sleep 1
	echo "$1" >"$(echo "$TRACEFS"/instances/wakeflame-*)/trace_marker"
	grep ^cpu /proc/stat >"steal.$1"
	sleep 1
}
begin steal
count_steal before
(
	for cpu in 1 2 4 8; do taskset $cpu workload burn 5000 & done
	wait
)
count_steal after
finish steal INT
record line --tick interrupt --without irq -- workload burn 1000
step doctor "$TOOL" doctor
