#!/bin/sh
# Installs the system packages that the named groups need and this machine lacks.
#
#   build     a C compiler and the headers of OpenGL and X11
#   headless  a virtual display and a software OpenGL
#   test      Node, a browser, and a tool that sends key and mouse events
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

# "package:probe" pairs. A probe is a program, or a pkg-config name after "=".
needs=""
for group in "$@"; do
	case "$(uname -s):$group" in
	Linux:build) needs="$needs gcc:gcc libc6-dev: pkg-config:pkg-config libgl-dev:=gl libxcursor-dev:=xcursor
		libxrandr-dev:=xrandr libxinerama-dev:=xinerama libxi-dev:=xi libxxf86vm-dev:=xxf86vm" ;;
	Linux:headless) needs="$needs xvfb:xvfb-run xauth:xauth libgl1-mesa-dri:" ;;
	Linux:test) needs="$needs xdotool:xdotool chromium:chromium" ;;
	Darwin:build) xcode-select -p >/dev/null 2>&1 || { echo "Install the command line tools: xcode-select --install" >&2; exit 1; } ;;
	*:build) has gcc || has cc || { echo "Install a C compiler, which the OpenGL bindings need." >&2; exit 1; } ;;
	esac
	if [ "$group" = test ] && ! { has node && has npm; }; then
		echo "The tests need Node 20 or later, with npm: https://nodejs.org" >&2
		exit 1
	fi
done

debian() { has apt-get && has dpkg-query; }

present() {
	case "$2" in
	"") ! debian || dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed' ;;
	=*) pkg-config --exists "${2#=}" 2>/dev/null ;;
	chromium) has chromium || has chromium-browser || has google-chrome ;;
	*) has "$2" ;;
	esac
}

missing=""
for need in $needs; do
	present "${need%%:*}" "${need#*:}" || missing="$missing ${need%%:*}"
done
[ -n "$missing" ] || exit 0

if ! debian; then
	echo "Install your system's equivalents of these Debian packages, then try again:$missing" >&2
	exit 1
fi
sudo=""
if [ "$(id -u)" != 0 ]; then
	has sudo || { echo "As root, run: apt-get install$missing" >&2; exit 1; }
	sudo=sudo
fi
echo "Installing system packages with ${sudo:+sudo }apt-get:$missing"
$sudo apt-get update -qq
# shellcheck disable=SC2086 # a list of words
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
