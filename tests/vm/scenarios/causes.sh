# shellcheck shell=dash
# Slow programs with known causes, on a disk that is slowed to 2.5 MB/s.

copy_kallsyms

record fsync -- workload fsync 20
rm /data/journal
record convoy -- workload convoy 4
record hog -- workload hog 15
dd if=/dev/zero of=/data/large bs=256k count=10 conv=fsync
record disk -- dd if=/data/large of=/dev/null bs=256k iflag=direct

step at-once wakeflame why --save at-once.wft -- sh -c 'workload chain 20; exit 3'
step not-found wakeflame why -- no-such-command
