# shellcheck shell=dash
# User stacks of dynamically linked programs, of Go, and of files that come and go.

copy_kallsyms

for method in perf ftrace; do
	record "lock-$method" --user-stacks $method -- workload-dynamic contend 15
	record "dlopen-$method" --user-stacks $method -- loader /lib/libfirst.so /lib/libsecond.so
	record "jit-$method" --user-stacks $method -- workload-dynamic jit 1
	# busybox and the workload are both linked at the same addresses.
	record "brief-$method" --user-stacks $method -- sh -c 'for i in 1 2 3 4 5 6 7 8; do workload brief 5000; done'
	record "lingering-$method" --user-stacks $method -- sh -c 'for i in 1 2 3; do workload brief 400000; done'
done
record lock-only --only -- workload-dynamic contend 15
record deep-perf -- workload-dynamic deep 40
record deep-ftrace --user-stacks ftrace -- workload-dynamic deep 40
record very-deep -- workload-dynamic deep 200
record too-deep --stack-copy 0 -- workload-dynamic deep 200
record none --user-stacks none -- workload-dynamic split 300
record mangled -- workload-dynamic mangled
record jit-unnamed -- workload-dynamic jit 0
record go -F 499 -- service 4000
record go-stripped -- service-stripped 1500
record stripped -- workload-stripped deep 3
record bare --stack-copy 0 -- workload-bare deep 40
record bare-copy -- workload-bare deep 40

# The file is gone, and another has its name, before the recording starts.
cp /bin/workload-dynamic /tmp/replaced
/tmp/replaced split 100000 &
eventually pidof splitter
rm /tmp/replaced
cp /bin/service /tmp/replaced
for method in perf ftrace; do
	record "replaced-$method" --user-stacks $method -d 1 -p $!
done
kill $!

# The same path holds another program outside the container.
mkdir -p /box/bin
cp /bin/workload /box/bin/service
cp /bin/busybox /box/bin/sh
record container -- unshare -m -p -f chroot /box /bin/sh -c '/bin/service brief 5000; /bin/service deep 3; true'

# A program runs as long as its segments are whole.
cp /bin/workload-dynamic /tmp/damaged
size=$(stat -c %s /tmp/damaged)
dd if=/dev/urandom of=/tmp/damaged bs=1 seek=$((size - 2400)) count=2400 conv=notrunc
record damaged -- /tmp/damaged deep 3

has_overrun() {
	[ "$(overruns)" -gt 0 ]
}

# Both kinds of buffer overflow, each at its own moments.
begin lossy -b 256K -- workload-dynamic alternate 4000
for _ in 1 2 3 4; do
	usleep 300000
	signal lossy STOP
	usleep 500000
	eventually has_overrun
	signal lossy CONT
done
finish lossy

real_kallsyms
echo 2 >/proc/sys/kernel/kptr_restrict
record hidden -- workload chain 10
echo 0 >/proc/sys/kernel/kptr_restrict
cat /proc/kallsyms >kallsyms


step forbidden workload without-perf wakeflame record -o forbidden.wft -- workload-dynamic deep 3
step forbidden-perf workload without-perf wakeflame record --user-stacks perf -- true
