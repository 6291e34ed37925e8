# shellcheck shell=dash
# The default recording, on a very busy system and on an idle one.

switches_in_ten_seconds() {
	local before
	before=$(awk '$1 == "ctxt" { print $2 }' /proc/stat)
	sleep 10
	echo $(($(awk '$1 == "ctxt" { print $2 }' /proc/stat) - before))
}

sleep 5
echo "before $(switches_in_ten_seconds)" >idle.switches
begin idle
sleep 2
echo "recording $(switches_in_ten_seconds)" >>idle.switches
finish idle INT

record messaging -- perf bench sched messaging
