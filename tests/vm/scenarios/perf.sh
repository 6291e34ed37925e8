# shellcheck shell=dash
# What the real perf writes, for the tests of the perf.data input.

mount -t tracefs none "$TRACEFS"
export HOME=/tmp

# by_perf NAME ARGUMENT...: a step that writes NAME.data
by_perf() {
	local name=$1
	shift
	step "$name" perf record --no-bpf-event -o "$name.data" "$@"
}

# A busy host can let nine in ten of this guest's samples pass, so the runs are long.
by_perf chains -a -g -F 500 -- sh -c 'workload-dynamic split 1500 & workload-dynamic burn 100; wait'
by_perf dwarf -F 300 --call-graph dwarf -- workload-bare split 1500
by_perf packed -z --buildid-mmap -F 300 --call-graph dwarf -- workload-bare split 1500
by_perf several -e cpu-clock/freq=300/ -e page-faults/period=1/ -e syscalls:sys_enter_write -g -- \
	workload-dynamic chain 5
by_perf group -F 300 -e '{cpu-clock,page-faults}:S' -- workload-dynamic split 200
by_perf switches --buildid-all --switch-events -e cs/period=1/ -g -- workload-dynamic chain 10
by_perf all-switches -a --switch-events -F 100 -- workload-dynamic chain 10
by_perf lossy -a -m 1 -g -e sched:sched_switch -e sched:sched_waking -- workload pingpong 2000
step sched perf sched record --no-bpf-event -g -o sched.data -- workload-dynamic chain 10
perf record --no-bpf-event -a -g -e sched:sched_switch -e sched:sched_waking -o - -- \
	workload-dynamic chain 10 2>piped.err | cat >piped.data
ended piped $?

cat /proc/kallsyms >kallsyms
mkdir cache
cp -r "$HOME/.debug/[kernel.kallsyms]" cache
(cd "$HOME/.debug" && find .build-id -type l) | while read -r link; do
	case $(readlink "$HOME/.debug/$link") in
	*workload-* | *libc.so* | *ld-linux* | *vdso*)
		mkdir -p "cache/$link"
		cp "$HOME/.debug/$link"/* "cache/$link"
		;;
	esac
done
