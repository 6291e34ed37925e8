# shellcheck shell=bash disable=SC2034
# Two threads have each taken one of two mutexes, and want the other. A larger pool idles beside them.

build() { program bank; }

start() {
	spawn bank bank
	warm bank 1
}

truth() { echo 'deposit and withdraw never get their locks'; }
