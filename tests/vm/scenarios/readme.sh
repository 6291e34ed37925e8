# shellcheck shell=dash
# The README's commands in a checkout, then the packages. This guest also plays "guest".

mv /bin/wakeflame /bin/wakeflame-record /tmp
ln -s /checkout/build build
# The chain runs so little that the tick may miss it.
printf '#!/bin/sh\nworkload chain 20\nworkload burn 100\n' >your-program
printf '#!/bin/sh\nexec "$@"\n' >/bin/sudo
# shellcheck disable=SC2016 # for the script
printf '#!/bin/sh\ncp "$1" /tmp\n' >/bin/scp
printf '#!/bin/sh\nshift && cd /tmp && exec "$@"\n' >/bin/ssh
chmod +x your-program /bin/sudo /bin/scp /bin/ssh
rm /tmp/wakeflame-record
step readme sh -e /readme.sh

rm -r build /checkout
for package in /packages/*.deb; do dpkg-deb -x "$package" /; done
step packaged /usr/bin/wakeflame record -o packaged.wft -- workload chain 20
step packaged-static /usr/bin/wakeflame-record -o packaged-static.wft -- workload chain 20
step packaged-chain /usr/bin/wakeflame chain packaged.wft
