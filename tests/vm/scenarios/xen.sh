# shellcheck shell=dash
# In a PV guest with more vCPUs than the machine has CPUs.

copy_kallsyms
echo 3 >/proc/sys/vm/drop_caches
# gzip waits while tar reads small files from the disk, and tar waits on a large one from memory.
record tar -- sh -c 'tar -cf - /data/netfilter /bin/busybox 2>/dev/null | gzip >/dev/null'
record demo -- workload demo
# shellcheck disable=SC2016 # for the inner shell
record steal --user-stacks none -- sh -c 'grep ^cpu /proc/stat >steal.before; workload clock >steal.start
	for cpu in 1 2 4 8; do taskset $cpu workload burn 7000 & done; wait
	workload clock >steal.end; grep ^cpu /proc/stat >steal.after'
record line --tick interrupt --without irq -- workload burn 1000
step doctor "$TOOL" doctor

# By now there has been steal, so each recording adds a kprobe.
count_probes() {
	grep -c wakeflame/ "$TRACEFS/kprobe_events"
}
count_probes >probes-after-end
begin killed --user-stacks none
"$TOOL" reset
count_probes >probes-while-live
finish killed KILL
eventually sh -c '! pidof wf-watchdog'
count_probes >probes-after-kill
begin both-killed --user-stacks none
kill -KILL "$(pidof wf-watchdog)"
finish both-killed KILL
count_probes >probes-left
"$TOOL" reset
count_probes >probes-after-reset
