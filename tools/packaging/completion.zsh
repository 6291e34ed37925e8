#compdef wakeflame wakeflame-record
# The words come from --help, so that they match this build and its plugins.

local -a command choices
local program=${~words[1]}

[[ $service == wakeflame ]] && command=($words[2])
if (( ${words[(i)--]} < CURRENT )); then
	_default
elif [[ $CURRENT == 2 && $service == wakeflame ]]; then
	choices=(${(f)"$($program --help 2>/dev/null | sed -n 's/^  \([a-z][^ ]*\)   */\1:/p')"})
	_describe command choices
elif [[ $PREFIX == -* ]]; then
	choices=(${(f)"$($program $command --help 2>/dev/null |
		sed -n 's/^  \(-.,\|   \) \(--[^ ]*\).*  /\2:/p')"})
	_describe option choices
elif [[ $CURRENT == 2 ]]; then
	compadd doctor mark reset
elif [[ $words[CURRENT-1] == (-f|--format) ]]; then
	choices=(${(f)"$($program plugins 2>/dev/null | sed -n 's/^output  *\([^ ]*\)  */\1:/p')"})
	_describe format choices
else
	_files
fi
