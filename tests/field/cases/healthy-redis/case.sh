# shellcheck shell=bash disable=SC2034
# Redis under a light load, with a subscriber and a worker that wait for news. Nothing is planted.

start() {
	redis-server --appendonly yes --dir /tmp >/dev/null &
	await redis-cli ping
	redis-cli subscribe news >/dev/null &
	redis-cli -r -1 blpop jobs 0 >/dev/null &
	spawn client ask 6379 100 $'SET stock 5\r\n' +OK
	spawn client ask 6379 400 $'PUBLISH news sale\r\n' :
	spawn client ask 6379 500 $'RPUSH jobs mail\r\n' :
	warm client 30
}
