# shellcheck shell=bash
# The words come from --help, so that they match this build and its plugins.

_wakeflame() {
	local program=${COMP_WORDS[0]/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]} command=() words=

	[[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " != *" -- "* ]] || return 0
	[[ $program == *-record ]] || command=("${COMP_WORDS[1]}")
	if [[ $COMP_CWORD == 1 && $word != -* ]]; then
		words="doctor mark reset"
		[[ $program == *-record ]] ||
			words=$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z][^ ]*\)  .*/\1/p')
	elif [[ $COMP_CWORD == 1 && $program != *-record ]]; then
		words="--help --version --plugin"
	elif [[ $word == -* ]]; then
		words="--help $("$program" "${command[@]}" --help 2>/dev/null |
			sed -n 's/^  \(-.,\|   \) \(--[^ ]*\).*/\2/p')"
	elif [[ ${COMP_WORDS[COMP_CWORD - 1]} =~ ^(-f|--format)$ ]]; then
		words=$("$program" plugins 2>/dev/null | awk '$1 == "output" { print $2 }')
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _wakeflame wakeflame wakeflame-record
