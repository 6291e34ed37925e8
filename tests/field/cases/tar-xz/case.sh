# shellcheck shell=bash disable=SC2034
# A backup script pipes tar into xz, which is the slow stage.

start() {
	spawn backup sh -c 'tar -cC /usr/lib/x86_64-linux-gnu . | tee /dev/null | xz -T1 >/dev/null; true'
	sleep 4
}

truth() { echo 'xz computes, and the others wait for it'; }
