# shellcheck shell=bash disable=SC2034
# SQLite: an importer keeps a write transaction open for 800 ms, and the writers retry inside the library until it ends.

start() {
	sqlite3 /tmp/shop.db 'CREATE TABLE orders (amount)'
	spawn importer python3 -S /case/insert.py 0.8 0.25
	for _ in 1 2 3; do spawn writer python3 -S /case/insert.py 0 0.05; done
	warm writer 20
}
