# shellcheck shell=bash disable=SC2034
# PostgreSQL: the auditor's transaction holds a row lock across pg_sleep(2), and four pgbench connections update that row.
seconds=15
bin=/usr/lib/postgresql/15/bin
as_postgres='setpriv --reuid postgres --regid postgres --clear-groups'

build() {
	install -d -o postgres -m 700 data
	$as_postgres $bin/initdb -D data -A trust --locale=C --wal-segsize=1 --no-sync >/dev/null
	$as_postgres $bin/postgres --single -F -D data -c log_checkpoints=off postgres >/dev/null <<<'CREATE TABLE stock AS SELECT 1 AS id, 0 AS sold'
}

start() {
	export PGHOST=/tmp PGUSER=postgres
	$as_postgres $bin/postgres -D data -k /tmp -h '' -c log_min_duration_statement=0 2>>/tmp/waits/log &
	await $bin/pg_isready
	spawn auditor $bin/pgbench -n -T 900 -f audit.sql
	await grep pg_sleep /tmp/waits/log
	$bin/pgbench -n -T 900 -c 4 -j 4 -f sell.sql >/dev/null &
	warm log 30
	# Ten times a second: is each seller's backend waiting for a lock?
	printf '%s\n' "SET log_min_duration_statement = -1;" "SELECT count(*) FILTER (WHERE wait_event_type = 'Lock'), count(*)
		FROM pg_stat_activity WHERE query LIKE 'UPDATE%' \\watch 0.1" | $bin/psql -qAt >>/tmp/waits/activity &
	warm activity 3
}

truth() {
	awk -F '|' '{ locked += $1; all += $2 } END { print "lock_share", locked / all }' /tmp/waits/activity
	sed -n 's/.*duration: \(.*\) ms .*sold + 1.*/\1/p' /tmp/waits/log >/tmp/updates
	waits /tmp/updates
}
