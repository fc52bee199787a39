// Package sign signs and verifies HTTP requests in a strict profile of RFC 9421.
//
//	Content-Digest: sha-256=:<base64>:
//	Signature-Input: sig1=("@method" "@authority" "@path" "@query" "content-type" "content-digest");created=1798869600;keyid="web";nonce="<16 to 128 characters>"
//	Signature: sig1=:<base64>:
//
// A request that passes a [Verifier] comes from a holder of the signing key, is unchanged, is fresh,
// and is used once within the reach of the nonce store. Whether its signer may do what it asks is
// for the application to decide.
//
// There are three kinds of signing key. A named client's secret derives from the master key
// ([ClientSecret]). A browser or app gets a short-lived key at login ([Verifier.IssueKey]). A partner
// registers a public key ([Config.PublicKey]). What cannot send headers uses [Verifier.SignURL].
//
// Go clients use [NewTransport], or a [Signer] for single requests.
package sign
