scheme:
  type: apiKey
  in: header
  name: Signature
  description: >-
    An HTTP message signature (RFC 9421), sent with Signature-Input. It covers "@method", "@authority", "@path"
    and "@query" and, with a body, "content-type" and "content-digest" (RFC 9530, sha-256). The parameters
    created, keyid and nonce are required. Each signature serves once, so it cannot be pasted in as a key.
  x-opaque-public: true
traceDescription: The request's trace ID, a UUIDv7.
traceSchema:
  type: string
  format: uuid
refusal: The request was refused, or its response withheld. The code names the cause.
problem:
  type: object
  description: A refusal, as an RFC 9457 problem.
  required: [status, title, code, detail, trace_id]
  properties:
    status:
      type: integer
    title:
      type: string
    code:
      type: string
      description: The cause. It does not change between releases.
      example: invalid_id
    detail:
      type: string
      description: What is wrong, and what to do.
    field:
      type: string
      description: Where the fault is.
    trace_id:
      type: string
      format: uuid
    server_time:
      type: integer
      format: int64
      description: The server's time in Unix seconds, where the client's clock may be at fault.
