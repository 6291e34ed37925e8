#!/bin/sh
# Stands in for Xen's hotplug script, which needs bash: tells blkback which device to serve.
if [ "$1" = add ]; then
	device=$(xenstore-read "$XENBUS_PATH/params")
	xenstore-write "$XENBUS_PATH/physical-device" "$(stat -c %t:%T "$device")" \
		"$XENBUS_PATH/hotplug-status" connected
fi
