# shellcheck shell=dash
# Records with other tools. /manual.sh holds the commands of docs/inputs.md.

mount -t tracefs tracefs "$TRACEFS"
# shellcheck source=/dev/null
. /manual.sh
job='workload chain 25; workload burn 500'

step trace-cmd manual_trace_cmd sh -c "$job"
step option trace-cmd record -o option.dat -B other -C mono -T -O userstacktrace -e sched_switch \
	-e sched_waking sh -c "$job"
step perf manual_perf sh -c "$job"
step blocks trace-cmd record -o blocks.dat -e block_rq_issue -R stacktrace \
	dd if=/dev/zero of=/data/written bs=64k count=20 oflag=direct conv=fsync

ip link set lo up
make_slow_disks
cp /sys/block/nullb0/dev disk-number
job='workload objects 5 tcp; workload commit 3 committer /slow/log; workload write-buffered 2 dirtier /slow/log
	chrt -f 1 sync; workload read-directly 3 direct /slow/table'
# shellcheck disable=SC2046 # several words
step resources-trace-cmd trace-cmd record -o resources.dat -C mono -e sched_switch -R stacktrace \
	-e sched_waking -R stacktrace $(resource_events) sh -c "$job"
trace-cmd report resources.dat >resources.report
# shellcheck disable=SC2046 # several words
step resources-perf perf record -o resources.data -a -g -e sched:sched_switch -e sched:sched_waking \
	$(resource_events) sh -c "$job"
perf script -i resources.data >resources.script
record resources -- sh -c "$job"
job='workload chain 25; workload burn 500'

cd "$TRACEFS" || exit
echo 8192 >buffer_size_kb
for option in record-tgid sym-offset sym-addr stacktrace userstacktrace; do echo 1 >"options/$option"; done
echo sched_switch sched_waking >set_event
cd - || exit
step text sh -c "$job"
echo 0 >"$TRACEFS/tracing_on"
cat "$TRACEFS/trace" >trace.txt
echo 0 >"$TRACEFS/options/irq-info"
cat "$TRACEFS/trace_pipe" >trace_pipe.txt
