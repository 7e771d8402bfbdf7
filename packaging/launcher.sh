#!/bin/sh
# Starts Netwright. The libraries that come with it would look for their data in the place where they were built.
self=$(command -p readlink -f "$0")
home=${self%/*/*}/lib/netwright
if [ -e "$home/fonts.conf" ]; then
    export FONTCONFIG_FILE="${FONTCONFIG_FILE:-$home/fonts.conf}"
    export XKB_CONFIG_ROOT="${XKB_CONFIG_ROOT:-$home/share/X11/xkb}"
    export XLOCALEDIR="${XLOCALEDIR:-$home/share/X11/locale}"
    # Those of an activated environment belong to another Qt.
    unset QT_PLUGIN_PATH QT_QPA_PLATFORM_PLUGIN_PATH
fi
# Containers and timed jobs often have no locale. Qt would choose this one too, but with four lines of warning.
[ -n "${LC_ALL:-}${LC_CTYPE:-}${LANG:-}" ] || export LC_CTYPE=C.UTF-8
exec "$home/bin/netwright" "$@"
