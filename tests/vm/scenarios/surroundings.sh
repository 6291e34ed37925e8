# shellcheck shell=dash
# Recording from unusual places, and the whole job on one machine.

in_namespace() {
	unshare -pf --mount-proc wakeflame record "$@" -- workload chain 25
}
workload family &
step namespace in_namespace -o namespace.wft
step namespace-only in_namespace -o namespace-only.wft --only
kill $!

step terminal workload on-terminal wakeflame record -o terminal.wft -d 2
step terminal-stream workload on-terminal wakeflame record -o - -d 2

echo old >sudo.wft
SUDO_UID=1234 SUDO_GID=567 record sudo -- workload chain 10
stat -c '%a %u %g' sudo.wft >sudo.owner
for view in oncpu offcpu chain; do step $view wakeflame $view sudo.wft --no-inlines -o $view.svg; done

echo 2 >/proc/sys/kernel/kptr_restrict
record hidden --user-stacks none -- workload chain 10
step hidden-doctor wakeflame doctor
echo 0 >/proc/sys/kernel/kptr_restrict
