# shellcheck shell=bash disable=SC2034
# Perl: a search walks over a table that is larger than its cgroup's memory.max, so it waits for the swap disk.
group=/sys/fs/cgroup/search

start() {
	dd if=/dev/zero of=/slow/swap bs=4M count=16 conv=fsync status=none
	chmod 600 /slow/swap
	mkswap -q /slow/swap && swapon /slow/swap
	cgroup memory search
	# shellcheck disable=SC2016 # Perl's variables
	(echo 0 >$group/cgroup.procs && spawn search perl -e '$| = 1; $table = "x"; $table x= 24 << 20;
		for (;;) { substr($table, rand(length $table), 1) = "y" for 1 .. 20; print "1\n" }')
	warm search 3
	echo 8M >$group/memory.max
	sleep 3
}

truth() { grep -H . $group/memory.{swap.current,pressure}; }
