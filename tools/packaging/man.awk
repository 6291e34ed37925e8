# Turns the output of --help into a man page.

function escaped(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	return "\\&" text
}

NR == 1 {
	synopsis = substr($0, length("Usage: ") + 1)
	name = $2 ($3 ~ /^[a-z]/ ? "-" $3 : "")
	printf ".TH %s 1 \"\" \"wakeflame %s\" \"User Commands\"\n", toupper(name), version
	next
}

/^$/ {
	next
}

!section && !/:$/ {
	description = description (description ? " " : "") $0
	next
}

!section {
	summary = description
	sub(/\.( .*)?$/, "", summary)
	print ".SH NAME\n" name " \\- " tolower(substr(summary, 1, 1)) substr(summary, 2)
	print ".SH SYNOPSIS\n" escaped(synopsis)
	print ".SH DESCRIPTION\n" escaped(description)
}

/^[^ ].*:$/ {
	section = toupper(substr($0, 1, length($0) - 1))
	print ".SH " section
	next
}

{
	sub(/^ +/, "")
}

section != "EXAMPLE" && match($0, /  +/) {
	print ".TP\n\\fB" escaped(substr($0, 1, RSTART - 1)) "\\fR"
	print escaped(substr($0, RSTART + RLENGTH))
	next
}

{
	print ".PP\n" escaped($0)
}

END {
	print ".SH SEE ALSO"
	print name == "wakeflame" ? "Each command has a page, such as\n.BR wakeflame\\-chain (1)." \
				  : ".BR wakeflame (1)."
	print "The manual is installed in\n.IR share/doc/wakeflame ."
}
