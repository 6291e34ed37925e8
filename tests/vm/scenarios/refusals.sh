# shellcheck shell=dash
# What must fail before anything is changed. This runs first, while tracefs is not mounted.

echo precious >old.wft
chmod 777 . old.wft
ln -s old.wft link.wft
printf '#!/no/such/shell\n' >script
chmod +x script

step no-command recorder -o old.wft -- no-such-command
step unwritable recorder -o /no/such/folder/t.wft -- true
step link recorder -o link.wft -- true
mkfifo /tmp/planted && chown 1234 /tmp/planted
step planted recorder -o /tmp/planted -- true
step no-process recorder -o old.wft -p 99999
step unmounted-user workload as-nobody wakeflame record -o old.wft -- true
step no-tracefs unshare -m sh -c 'mount -t tmpfs none /sys/kernel && wakeflame record -o old.wft -- true'
step namespace-pid unshare -pf --mount-proc sh -c 'wakeflame record -o old.wft -d 1 -p 1; exit $?'
grep -c tracefs /proc/mounts >mounts

step bad-script recorder -o old.wft -- ./script
step huge-buffer recorder -o old.wft -b 100G -- true
step user workload as-nobody wakeflame record -o old.wft -- true
step user-doctor workload as-nobody wakeflame doctor
rm link.wft
