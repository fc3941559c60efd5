#!/bin/sh
# Checks that this machine has what the named groups need. On Debian it installs
# the system packages that are missing, and elsewhere it names them.
#
#   build     a C compiler and the headers of OpenGL and X11
#   headless  a virtual display and a software OpenGL
#   test      Node, a browser, and a tool that sends key and mouse events
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

check_node() {
	need="The tests need Node 20.19 or a later 20, or 22.12 or later, with npm: https://nodejs.org"
	{ has node && has npm; } || fail "$need"
	version=$(node --version)
	case "$version" in
	v20.19.* | v20.[2-9][0-9].* | v22.1[2-9].* | v22.[2-9][0-9].* | v2[3-9].* | v[3-9][0-9].*) ;;
	*) fail "This is Node $version. $need" ;;
	esac
}

# The places and their order are those of web/test/browser/chromium.ts. A browser
# must also start, since Ubuntu's chromium-browser may be a stub for a snap.
has_browser() {
	if [ -n "${CHROMIUM:-}" ]; then
		has "$CHROMIUM" || fail "CHROMIUM is \"$CHROMIUM\", which is neither a program's path nor a program on PATH."
		set -- "$CHROMIUM"
	else
		set -- chromium chromium-browser google-chrome google-chrome-stable \
			"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" /Applications/Chromium.app/Contents/MacOS/Chromium
	fi
	for browser; do
		has "$browser" || continue
		# On Windows, --version would open a window.
		case "$system" in Linux | Darwin) ;; *) return 0 ;; esac
		"$browser" --version >/dev/null 2>&1 || fail "\"$browser\" does not start. Repair it, or set CHROMIUM to the path of Chrome or Chromium."
		return 0
	done
	return 1
}

system=$(uname -s)
# Only Debian itself: its relatives have other packages under the same names.
debian=false
if [ "$system" = Linux ] && has apt-get && cat /etc/os-release 2>/dev/null | grep -Eq '^ID="?debian"?$'; then
	debian=true
fi

# "package:probe" pairs. A probe is a program, a pkg-config name after "=", or
# nothing if only dpkg can tell.
needs=""
advice=""
for group in "$@"; do
	case "$system:$group" in
	Linux:build) needs="$needs gcc:gcc libc6-dev: pkg-config:pkg-config libgl-dev:=gl libxcursor-dev:=xcursor
		libxrandr-dev:=xrandr libxinerama-dev:=xinerama libxi-dev:=xi libxxf86vm-dev:=xxf86vm" ;;
	Linux:headless) needs="$needs xvfb:xvfb-run xauth:xauth libgl1-mesa-dri:" ;;
	Linux:test) needs="$needs xdotool:xdotool" ;;
	Darwin:build) xcode-select -p >/dev/null 2>&1 || fail "Install the command line tools: xcode-select --install" ;;
	*:build) has gcc || has cc || fail "Install a C compiler, which the OpenGL bindings need." ;;
	esac
	[ "$group" = test ] || continue
	check_node
	if has_browser; then
		continue
	elif $debian; then
		needs="$needs chromium:chromium"
	else
		advice="The tests need Chrome or Chromium. Install one, or set CHROMIUM to its path."
	fi
done

present() {
	case "$2" in
	"") ! { has apt-get && has dpkg-query; } || dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed' ;;
	=*) pkg-config --exists "${2#=}" 2>/dev/null ;;
	*) has "$2" ;;
	esac
}

missing=""
for need in $needs; do
	present "${need%%:*}" "${need#*:}" || missing="$missing ${need%%:*}"
done
if [ -n "$missing" ] && ! $debian; then
	fail "Install your system's equivalents of these Debian packages, then try again:$missing" ${advice:+"$advice"}
fi
[ -z "$advice" ] || fail "$advice"
[ -n "$missing" ] || exit 0

sudo=""
if [ "$(id -u)" != 0 ]; then
	has sudo || fail "As root, run: apt-get install$missing"
	sudo=sudo
fi
echo "Installing system packages with ${sudo:+sudo }apt-get:$missing"
$sudo apt-get update -qq
# shellcheck disable=SC2086 # a list of words
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
