# shellcheck shell=dash
# Starts /domu.cfg as a PV guest on this domain's disks, and waits for its end.
export PATH="$PATH:/usr/lib/xen-4.17/bin" LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu:/lib/x86_64-linux-gnu
mkdir -p /var/run/xen /var/run/xenstored /var/lib/xen /var/lib/xenstored /var/lock /var/log/xen \
	/etc/xen/scripts
mount -t xenfs xenfs /proc/xen
echo 'autoballoon="off"' >/etc/xen/xl.conf
cp /guest/attach-disk.sh /etc/xen/scripts/block
chmod +x /etc/xen/scripts/block
xenstored --pid-file /var/run/xenstored.pid
xen-init-dom0
xenconsoled --log=guest --log-dir=/tmp
# Shown as it comes, so that a guest that never ends still leaves its messages.
touch /tmp/guest-guest.log
tail -f /tmp/guest-guest.log &
xl create -F /domu.cfg
