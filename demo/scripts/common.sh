# shellcheck shell=bash
# Finds the running demo through the files that it leaves in its data directory. DEMO_DATA names another directory.

scripts=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source-path=SCRIPTDIR
. "$scripts/sign.sh"

data=${DEMO_DATA:-$scripts/../.data}
if [[ ! -f $data/url ]]; then
	echo "The demo has left nothing in $data. Start it first: go run ./demo" >&2
	exit 1
fi
origin=$(<"$data/url")

# headers USER METHOD PATH [JSON] prints the headers that sign a request.
headers() {
	sign "$1" "$data/$1.secret" "$2" "$origin$3" "${4-}"
}

# send HEADERS METHOD PATH JSON [CURL_OPTION...] sends a request. JSON is empty for no body.
send() {
	local headers=$1 method=$2 path=$3 body=$4
	shift 4
	if [[ -n $body ]]; then
		set -- "$@" --data-raw "$body"
	fi
	if ! printf '%s\n' "$headers" | curl -q -sS -g --path-as-is --noproxy '*' -m 30 -H @- -X "$method" "$@" "$origin$path"; then
		echo "No answer from $origin. Is the demo running? Start it with: go run ./demo" >&2
		return 1
	fi
}
