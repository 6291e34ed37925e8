# shellcheck shell=bash disable=SC2034
# Python: the CPU-bound cruncher thread starves the responder thread, which must win the GIL back after each system call.
# The switch interval is twenty times the default, to suit the emulator's speed.

start() {
	python3 -S server.py &
	spawn client ask 8080 20 $'status\n' $'done\n'
	warm client 8
}
