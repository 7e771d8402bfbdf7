#!/usr/bin/env bash
# Tells the desktop about an installed copy. usage: register.sh PREFIX
set -euo pipefail
prefix=$1 entry=$1/share/applications/netwright.desktop
[ -e "$entry" ] || exit 0

# A desktop's PATH may lack the prefix. In Exec, quoted characters are escaped, and then each backslash is again.
program=$(printf '%s' "$prefix/bin/netwright" | sed -e 's/["`$\\]/\\&/g' -e 's/\\/\\\\/g' -e 's/%/%%/g')
others=$(grep -v '^Exec=' "$entry")
printf '%s\nExec="%s" %%F\n' "$others" "$program" >"$entry"

if command -v update-mime-database >/dev/null; then
    XDG_DATA_DIRS=$prefix/share update-mime-database "$prefix/share/mime"
fi
if command -v update-desktop-database >/dev/null; then
    update-desktop-database "$prefix/share/applications"
fi
