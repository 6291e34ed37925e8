# shellcheck shell=bash disable=SC2034
# Ruby: a reporter thread computes, so the responder must win the interpreter's lock back after each call.

start() {
	ruby --disable-gems server.rb &
	spawn client ask 8080 20 $'status\n' $'done\n'
	warm client 8
}
