# shellcheck shell=dash
# Ends recordings by signal, beside someone else's tracing.

copy_kallsyms

mkdir "$TRACEFS/instances/wakeflame-theirs"
echo stacktrace >"$TRACEFS/instances/wakeflame-theirs/events/sched/sched_waking/trigger"
echo 1 >"$TRACEFS/events/sched/sched_process_exec/enable"
echo 0 >"$TRACEFS/options/overwrite"
all_settings() {
	settings "$TRACEFS"
	settings "$TRACEFS/instances/wakeflame-theirs"
}
all_settings >before

begin INT
begin TERM -- sleep 100
begin HUP
step reset-while-live "$TOOL" reset
workload chain 10
for name in INT TERM HUP; do finish $name $name; done
all_settings >after-signals

kill_recorder_and_watchdog() {
	begin "$1"
	kill -KILL "$(pidof wf-watchdog)"
	finish "$1" KILL
}
kill_recorder_and_watchdog first-kill
step reset "$TOOL" reset
all_settings >after-reset
kill_recorder_and_watchdog second-kill
record next -- true
all_settings >after-next

rmdir "$TRACEFS/instances/wakeflame-theirs"
echo 0 >"$TRACEFS/events/sched/sched_process_exec/enable"
echo 1 >"$TRACEFS/options/overwrite"
