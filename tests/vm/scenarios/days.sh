# shellcheck shell=dash
# What a recording needs in order to run for days: rotation, --min-wait, and dumps for held waits.

copy_kallsyms
ip link set lo up

begin long
record rotated --rotate 1s -- workload chain 200
finish long INT

# Each recorder rations its large copies of stacks by itself. These two need none.
begin long-copied --stack-copy 32K
record copied --stack-copy 32K --rotate 1s -- workload chain 200
finish long-copied INT

touch kept-000007.wft
record kept --rotate 1s --keep 2 -d 4500ms

# It is killed in the middle of a part, which then holds some events.
start killed --rotate 3s
eventually test -e killed-000002.wft
usleep 1200000
finish killed KILL
eventually no_instances

record brief --min-wait 10ms --budget 0 -- sh -c 'workload lockstep 2000; workload chain 20'
record all --budget 0 -- sh -c 'workload lockstep 2000; workload chain 20'

# flight NAME OPTION...
flight() {
	local name=$1
	shift
	record "$name" --last 400ms "$@"
}

flight idle --dump-on-wait blocked:10ms -- sh -c 'workload forks 1000 & sleep 1 | cat; wait'
flight any --dump-on-wait any:10ms --dump-on-comm forker -- workload forks 1000
flight lock --dump-on-wait blocked:10ms -- workload contend 20
flight reply --dump-on-wait blocked:10ms -- workload loopback 40
flight others --dump-on-wait blocked:10ms --dump-on-comm '^serv' -- workload loopback 40
