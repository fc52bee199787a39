#!/usr/bin/env bash
# Sends one signed request to the demo, as alice or as DEMO_USER, and prints the response's body.
set -euo pipefail

if [[ $# -lt 2 || $# -gt 3 || $2 != /* ]]; then
	echo "usage: [DEMO_USER=bob] $0 METHOD /PATH [JSON]" >&2
	exit 2
fi
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

method=$(printf %s "$1" | tr '[:lower:]' '[:upper:]')
signed=$(headers "${DEMO_USER:-alice}" "$method" "$2" "${3-}")
response=$(send "$signed" "$method" "$2" "${3-}")
printf '%s\n' "$response"
