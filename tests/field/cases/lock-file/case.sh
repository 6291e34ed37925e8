# shellcheck shell=bash disable=SC2034
# A backup job holds a lock file for 400 ms at a time; a deploy job needs it for an instant.
# A logrotate job takes another lock file, which nobody else wants.
build() { program locker; }

start() {
	spawn backup locker /run/app.lock 400 20
	spawn deploy locker /run/app.lock 0 50
	spawn logrotate locker /run/log.lock 100 100
	warm deploy 6
}
