# shellcheck shell=dash
# Starts /domu.cfg as a guest on this domain's disks, and waits for its end.
# shellcheck source=tests/vm/guest/xen-daemons.sh
. /guest/xen-daemons.sh
# Shown as it comes, so that a guest that never ends still leaves its messages.
touch /tmp/guest-guest.log
tail -f /tmp/guest-guest.log &
xl create -F /domu.cfg
