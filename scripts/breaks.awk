# Reads the changelog and then japicmp's report. Lists the breaks, and fails if the newest
# "How to upgrade" section does not name one of them.
#
# A line of that section must have a broken type's name in backticks. If the type stays and loses
# or changes a member, the same line must also have the member's name, or the word "constructor".

FNR == NR {
  if (/^### /) upgrade = releases == 1 && /How to upgrade/
  if (/^## /) releases++
  if (upgrade) lines[++count] = $0
  next
}

# japicmp marks a binary break with "!", and one that only a compiler meets with "*".
{ broken = $1 ~ /^(\*\*\*|---|\+\+\+)[!*]$/ }

/^[-+*=]/ && match($0, /io\.tieredcache\.[A-Za-z0-9_.]+/) {
  type = substr($0, RSTART, RLENGTH)
  sub(/.*\./, "", type)
  gone = $2 == "REMOVED"
  if (broken) check(type, "")
}

# A method that became abstract, like a new one, concerns only the type's implementers.
/^\t[-*]/ && broken && !gone && $3 ~ /^(METHOD|FIELD|CONSTRUCTOR):/ && !/<- NON_ABSTRACT/ {
  member = match($0, /[A-Za-z0-9_]+\([^-+<]/) ? substr($0, RSTART, RLENGTH - 2) : $NF
  check(type, $3 == "CONSTRUCTOR:" ? "constructor" : member)
}

function check(type, member,    i, name, named) {
  name = member == "" ? type : type " " member
  if (seen[name]++) return
  for (i = 1; i <= count; i++) {
    if (lines[i] ~ "`" type "[`.]" && (member == "" || lines[i] ~ "[`. ]" member "[`( s]")) named = 1
  }
  print (named ? "  named    " : "  MISSING  ") name
  breaks++
  missing += !named
}

END {
  printf "%d breaks, of which the changelog lacks %d.\n", breaks, missing
  exit missing > 0
}
