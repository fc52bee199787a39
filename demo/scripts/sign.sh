# shellcheck shell=bash
# Signs requests for an opaqueid server (RFC 9421, hmac-sha256), with bash and openssl alone. Copy it freely.
#
#   . ./sign.sh
#   url=https://api.example.com/orders body='{"quantity":1}'
#   sign billing billing.secret POST "$url" "$body" | curl -H @- --data-raw "$body" "$url"
#
# The secret reaches no command line, where ps would show it. `set -x` does print it.

# sign CLIENT SECRET_FILE METHOD URL [JSON] prints the headers for one request, one a line.
# SECRET_FILE holds what `opaqueid client-key CLIENT` prints. Give the URL as it will be sent, percent-encoded.
# SIGN_TIME, in Unix seconds, replaces the clock.
sign() {
	local client=$1 secret method=$3 url=${4%%#*} body=${5-}
	secret=$(tr -d '[:space:]' <"$2") || return
	if [[ ${#secret} -ne 128 || $secret == *[^[:xdigit:]]* ]]; then
		echo "sign: $2 must hold the 128 hexadecimal digits from 'opaqueid client-key', and nothing else" >&2
		return 1
	fi

	local pattern='^https?://([^/?]+)([^?]*)[?]?(.*)$' authority path query
	if ! [[ $url =~ $pattern ]]; then
		echo "sign: the URL must begin with http:// or https:// and a host" >&2
		return 1
	fi
	authority=${BASH_REMATCH[1]} path=${BASH_REMATCH[2]:-/} query=${BASH_REMATCH[3]}
	authority=$(printf %s "${authority%:80}" | tr '[:upper:]' '[:lower:]')

	local covered='"@method" "@authority" "@path" "@query"' digest params signature
	local base=("\"@method\": $method" "\"@authority\": ${authority%:443}" "\"@path\": $path" "\"@query\": ?$query")
	if [[ -n $body ]]; then
		digest="sha-256=:$(printf %s "$body" | openssl dgst -sha256 -binary | openssl base64 -A):"
		covered+=' "content-type" "content-digest"'
		base+=('"content-type": application/json' "\"content-digest\": $digest")
		printf 'Content-Type: application/json\nContent-Digest: %s\n' "$digest"
	fi
	params="($covered);created=${SIGN_TIME:-$(date +%s)};keyid=\"$client\";nonce=\"$(openssl rand -hex 16)\""
	signature=$({
		printf '%s\n' "${base[@]}"
		printf '"@signature-params": %s' "$params"
	} | hmac_sha256 "$secret" | openssl base64 -A)
	printf 'Signature-Input: sig1=%s\nSignature: sig1=:%s:\n' "$params" "$signature"
}

# hmac_sha256 KEY signs stdin with a 64-byte key, given in hexadecimal. It spells out RFC 2104 because
# `openssl dgst` takes an HMAC key only as an argument. printf is built into bash, so it starts no process.
# shellcheck disable=SC2059 # the formats hold nothing but octal escapes
hmac_sha256() {
	local inner='' outer='' i byte
	for ((i = 0; i < 128; i += 2)); do
		byte=$((16#${1:i:2}))
		printf -v inner '%s\\%03o' "$inner" $((byte ^ 0x36))
		printf -v outer '%s\\%03o' "$outer" $((byte ^ 0x5c))
	done
	{
		printf "$outer"
		{
			printf "$inner"
			cat
		} | openssl dgst -sha256 -binary
	} | openssl dgst -sha256 -binary
}
