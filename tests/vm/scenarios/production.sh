# shellcheck shell=dash
# The flight recorder, markers and the budget.

copy_kallsyms

mkfifo never
cat never &
start spike --last 2s --dump-on-wait runnable:400ms -- workload spike 16000
flying spike
for seconds in 5 2 2; do
	sleep $seconds
	anonymous_memory spike >>spike.memory
	ls spike*.wft >>spike.early 2>/dev/null
done
finish spike
killall cat

mkdir /data/dumps
start dumps --last 3s --dump-on-mark dump -o /data/dumps/t.wft
flying dumps
workload chain 10
"$TOOL" mark before
workload chain 10
echo after >"$(echo "$TRACEFS"/instances/wakeflame-*[0-9a-f])/trace_marker"
signal dumps USR1
eventually test -e /data/dumps/t-1.wft
cp /data/dumps/t-1.wft first.copy
dd if=/dev/zero of=/data/filler bs=64k
dd if=/dev/zero of=/data/crumbs bs=1k
sync
signal dumps USR1
eventually grep -q "goes on" dumps.err
rm /data/filler /data/crumbs
sync
"$TOOL" mark dump it
eventually test -e /data/dumps/t-3.wft
finish dumps INT
ls -A /data/dumps >dumps.listing
mv /data/dumps/* .
step nobody-listens "$TOOL" mark hello

record small --last 1m --memory 256K -- workload rename 100000

# The storm must pass the budget, so that is below the stack walks that this guest can do in a
# second. But the chain and the kernel's threads, at some 700 a second, must fit in half of it.
record pace -- taskset 1 workload lockstep 1000
budget=$(awk '{ rate = 0.8 * 4e9 / $2; print int(rate < 1500 ? 1500 : rate > 2000 ? 2000 : rate) }' pace.out)
record budget --budget "$budget" -- sh -c 'workload chain 200 & sleep 1; workload storm 5000; wait'
