# shellcheck shell=bash disable=SC2034
# A Python script waits for its child before it reads the child's output, which does not fit into the pipe.

start() {
	spawn runner python3 -uSc 'import subprocess as s; c = s.Popen(["seq", "900000"], stdout=s.PIPE); print(0); c.wait()'
	warm runner 1
	sleep 2
}

truth() { echo 'seq never gets room in the pipe'; }
