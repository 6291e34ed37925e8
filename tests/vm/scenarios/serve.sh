# shellcheck shell=dash
# In the guest of a pair: runs each line that its host types on the console, and answers.

exec </dev/console >/dev/console 2>&1
stty -echo
copy_kallsyms
echo @done
while read -r line && [ "$line" != stop ]; do
	eval "$line" </dev/null
	echo @done
done
