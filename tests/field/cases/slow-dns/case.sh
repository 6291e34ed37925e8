# shellcheck shell=bash disable=SC2034
# Two fetchers look a name up for each request, and the stub resolver on loopback takes 400 ms to answer.

start() {
	echo 'nameserver 127.0.0.53' >/etc/resolv.conf
	spawn resolver python3 -S /case/resolver.py
	warm resolver 1
	for _ in 1 2; do spawn fetcher python3 -S /case/fetcher.py; done
	warm fetcher 4
}
