# shellcheck shell=bash disable=SC2034
# A CPU-bound cruncher lives in a cgroup whose cpu.max gives it 50 ms in every 250. A light heartbeat runs outside it.
build() { program work; }

start() {
	cgroup cpu batch/reports
	echo '50000 250000' >/sys/fs/cgroup/batch/reports/cpu.max
	spawn cruncher work 2000000 0
	echo $! >/sys/fs/cgroup/batch/reports/cgroup.procs
	spawn heartbeat work 20000 50
	warm heartbeat 40
}

truth() { cat /sys/fs/cgroup/batch/reports/cpu.stat; }
