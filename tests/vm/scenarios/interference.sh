# shellcheck shell=dash
# Other tracers and other recorders, beside a recording.

copy_kallsyms

ours() {
	echo "$TRACEFS"/instances/wakeflame-*[0-9a-f]
}

# disturb NAME FILE VALUE OPTION...: a second into three of work
disturb() {
	local name=$1 file=$2 value=$3
	shift 3
	begin "$name" "$@" -- workload burn 3000
	sleep 1
	echo "$value" >"$(ours)/$file"
	finish "$name"
}
disturb stopped tracing_on 0
disturb disabled events/sched/sched_switch/enable 0 --only
disturb clock trace_clock x86-tsc

start flight --last 10s -- workload burn 3000
flying flight
sleep 1
echo 0 >"$(ours)/tracing_on"
finish flight

begin resumed -- sh -c 'sleep 1; workload chain 150'
echo 0 >"$(ours)/tracing_on"
sleep 2
echo 1 >"$(ours)/tracing_on"
finish resumed

# in_storm NAME SUFFIX EVENT: the plain instance has every event, and the other their stacks
in_storm() {
	begin "$1" -d 3 -- workload pingpong 100000000
	sleep 1
	echo 0 >"$(ours)$2/events/sched/$3/enable"
	finish "$1"
	killall pong
}
in_storm storm -plain sched_waking
in_storm storm-stacks "" sched_switch

begin reset -- workload burn 100000
sleep 1
trace-cmd reset -a
sleep 2
finish reset TERM

begin first --only -- workload forks 100000
for name in second third; do start $name --only -- true; done
for name in second third; do finish $name; done
finish first TERM

begin beside-perf
step own-mapping workload watch-mapping
finish beside-perf INT

begin hidden-later --only -- workload chain 150
workload hide-switches &
finish hidden-later
record hidden -- workload chain 25
killall hider
