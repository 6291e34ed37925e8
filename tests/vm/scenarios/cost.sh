# shellcheck shell=dash
# One ping-pong under each tracer, at two lengths. In this guest a nanosecond is an instruction.

SHORT=20000 LONG=60000 WORK=pingpong
mount -t tracefs tracefs "$TRACEFS"
mount -t debugfs debugfs /sys/kernel/debug

# Idle time passes too, so what counts is the time in which any thread ran.
busy_ns() {
	awk '$1 == "cpu0" { print $8 }' /proc/schedstat
}

# both NAME COMMAND...: the command gets the workload as its last arguments
both() {
	local name=$1 length rounds before
	shift
	echo $((LONG - SHORT)) >"$name.rounds"
	for length in short long; do
		[ $length = short ] && rounds=$SHORT || rounds=$LONG
		before=$(busy_ns)
		step "$name-$length" "$@" workload $WORK $rounds
		echo "busy_ns $(($(busy_ns) - before))" >"$name-$length.time"
		[ ! -e /tmp/t.wft ] || mv /tmp/t.wft "$name-$length.wft"
		rm -f /tmp/peer*
	done
}

bare=$TRACEFS/instances/bare
unread() {
	mkdir "$bare"
	echo mono >"$bare/trace_clock"
	for event in sched_switch sched_waking; do
		echo 1 >"$bare/events/sched/$event/enable"
		[ "$1" = events ] || echo stacktrace >"$bare/events/sched/$event/trigger"
	done
	shift
	"$@"
	rmdir "$bare"
}

# The kernel's part of a budget: the events, and a second instance whose filters refuse them.
filtered() {
	local second=$TRACEFS/instances/second
	mkdir "$second"
	for event in sched_switch sched_waking; do
		echo 'common_pid>=0&&common_pid<0' >"$second/events/sched/$event/filter"
		echo 1 >"$second/events/sched/$event/enable"
	done
	unread events "$@"
	rmdir "$second"
}

# They drop a stack whose place in their table is taken, so the table is large.
bpf() {
	offcputime --stack-storage-size 16384 >/tmp/peer1 &
	wakeuptime --stack-storage-size 16384 >/tmp/peer2 &
	sleep 5
	"$@"
	killall -INT offcputime wakeuptime
	wait
	grep -q pipe_read /tmp/peer1 && grep -q pipe_write /tmp/peer2
}

trace_cmd() {
	trace-cmd record -o /tmp/peer.dat -b 32768 -e sched_switch -R stacktrace -e sched_waking -R stacktrace "$@"
}

ours() {
	wakeflame record -o /tmp/t.wft "$@"
}

both none env
both events unread events
both filtered filtered
both floor unread stacks
both kernel ours --budget 0 --user-stacks none --
both user ours --budget 0 --
both no-resources ours --budget 0 --without descriptors,block,work,stalls,tcp,cgroups --
both no-copy ours --budget 0 --stack-copy 0 --
both ftrace ours --budget 0 --user-stacks ftrace --
both trace-cmd trace_cmd
both perf perf record -q -B -N -o /tmp/peer.data -a -g -e sched:sched_switch -e sched:sched_waking --
both bpf bpf

WORK=lockstep
both lockstep-none env
both lockstep-trace-cmd trace_cmd

# A budget takes a varying time to settle, which would show in a short run.
SHORT=40000 LONG=200000
both lockstep-budget ours --budget 5000 --user-stacks none --
both lockstep-budget-user ours --budget 5000 --
WORK=pingpong
both budget ours --budget 5000 --user-stacks none --
both budget-user ours --budget 5000 --
both default ours --

# What the recorder itself takes of an idle system.
begin idle
sleep 15
before=$(busy_ns)
sleep 60
echo "recording $(($(busy_ns) - before))" >idle.time
finish idle INT
before=$(busy_ns)
sleep 60
echo "alone $(($(busy_ns) - before))" >>idle.time
