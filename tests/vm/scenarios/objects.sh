# shellcheck shell=dash
# Waits on locks, futexes, sockets and pipes, and descriptors that change.

copy_kallsyms
ip link set lo up
step doctor "$TOOL" doctor
# Enough waits that the one which a long drain hides is well under a twentieth.
record all -- workload objects 44
record only --only -- workload objects 44
record late -- sh -c "sleep 1.5; workload objects 12 unix"
record budget --budget 5000 -- workload objects 44 flock,global,tcp,unix
step no-perf workload without-perf sh -c "$RECORD -o no-perf.wft --user-stacks none -- workload objects 66 flock,futex,tcp,unix"
record flight --last 400ms -- workload objects 100 accepted
record without --without descriptors,tcp,block,work,stalls,cgroups -- workload objects 2 flock,global,tcp

record quiet -d 8 -- workload poll-two
record churn -- workload churn 240
record replace -- workload replace 24

# hold FILE: locks it until `let_go`
hold() {
	exec 8>>"$1"
	flock 8
}
let_go() {
	exec 8>&-
}

odd=$(printf '/tmp/a;b\n<i>&"\033[31m\377]]>')
begin names
for file in /tmp/before /tmp/deleted "$odd"; do
	hold "$file"
	exec 7<"$file"
	[ "$file" != /tmp/before ] || mv /tmp/before /tmp/after
	[ "$file" != /tmp/deleted ] || rm /tmp/deleted
	flock 7 8>&- &
	usleep 300000
	let_go
	wait $!
	exec 7<&-
done
# The same path is another file out here.
mkdir /tmp/private
touch /tmp/private/outer
unshare -m sh -c 'mount -t tmpfs none /tmp/private; flock /tmp/private/inner usleep 400000 &
	usleep 100000; flock /tmp/private/inner true'
finish names INT

hold /tmp/held
flock /tmp/held true 8>&- &
usleep 100000
record asleep -p $! -d 300ms
record asleep-in-flight -p $! -d 900ms --last 200ms
let_go
