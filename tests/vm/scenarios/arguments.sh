# shellcheck shell=dash
# The arguments of the target's execs, and of nobody else's.

# Reading the kernel's symbols would take most of the time.
mount --bind /dev/null /proc/kallsyms
echo text >input.txt
while :; do workload linger 50000 bystanders-secret input.txt; done &
bystander=$!

record default -- workload execs 60
record only --only -- workload execs 60
step static wakeflame-record -o static.wft --only --user-stacks none -- workload execs 20
record budget --budget 500 -- workload execs 20
record without --without arguments -- workload execs 5
step no-perf workload without-perf wakeflame record -o no-perf.wft -- workload execs 5
step no-perf-doctor workload without-perf wakeflame doctor
chmod 1777 /tmp
record orphan -- sh -c "( (sleep 0.2; exec workload linger 1000 $(mktemp) $PWD/input.txt) & ); sleep 0.6"
record flight --last 1s -- workload linger 3000000 input.txt

mkfifo go
attach() {
	sh -c 'read -r _ <go; exec workload execs 20' &
	begin "$@" -p $!
	echo >go
	finish "$1"
}
attach attached
attach attached-only --only
kill $bystander

record long --only -- workload linger 50000 $(seq 10000 10199) input.txt $(seq 10200 19999)

# The recorder is stopped, so /proc has changed by the time that it looks. The arguments are longer
# than perf's copy of the stack, so it has to look.
echo 'exec sh two.sh "$@"' >one.sh
echo 'sleep 2; true' >two.sh
cat >late.sh <<'END'
read -r _ <go
long=$(printf %016384d 0)
workload retitle "$long" &
retitled=$!
sh one.sh "$long" &
workload linger 0 input.txt "$long"
sleep 1
echo >go
read -r _ <go
kill $retitled
wait
END
begin late --only -- sh late.sh
sleep 0.5
signal late STOP
echo >go
read -r _ <go
signal late CONT
sleep 1
echo >go
finish late

workload hang-folder &
eventually pidof hanger
stat /tmp/hung/name &
sleep 0.2
cut -d' ' -f3 /proc/$!/stat >hung.state
begin hung --only -- sh -c 'workload linger 100000 /tmp/hung/name; workload execs 10'
eventually grep -q Recorded hung.err
cp hung.wft while-hung.wft
fsfreeze --unfreeze /data
finish hung
