# shellcheck shell=dash
# In dom0: brings up what xl needs to create guests. Source it.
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
