# shellcheck shell=bash disable=SC2034
# Redis: once in two seconds a reporter asks for KEYS over many keys, which stalls the clients' quick requests.
seconds=14

start() {
	redis-server --save '' --enable-debug-command yes >/dev/null &
	await redis-cli debug populate 60000
	for _ in 1 2 3; do spawn client ask 6379 5 $'GET key:1\r\n' value:1; done
	spawn reporter ask 6379 2000 $'KEYS *missing*\r\n' '*0'
	warm reporter 2
}
