# shellcheck shell=bash disable=SC2034
# PostgreSQL under a light load over its Unix socket, with nothing planted.
bin=/usr/lib/postgresql/15/bin
as_postgres='setpriv --reuid postgres --regid postgres --clear-groups'

build() {
	install -d -o postgres -m 700 data
	$as_postgres $bin/initdb -D data -A trust --locale=C --wal-segsize=1 --no-sync
	$as_postgres $bin/postgres --single -F -D data postgres <<<'CREATE TABLE orders (amount int)'
}

start() {
	export PGHOST=/tmp PGUSER=postgres
	$as_postgres $bin/postgres -D data -k /tmp -h '' -c log_statement=all 2>>/tmp/waits/log &
	await $bin/pg_isready
	$bin/pgbench -n -T 900 -c 4 -j 2 -R 10 -f - <<<'INSERT INTO orders VALUES (1);' >/dev/null &
	warm log 40
}

truth() { wc -l </tmp/waits/log; }
