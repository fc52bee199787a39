# The order of keys, comments and extensions all stay.
info: {version: "1", title: Shop, x-team: checkout}
openapi: 3.1.0
security:
  - bearer: []
    Signature: []
paths:
  /login:
    post:
      security: []
      responses:
        "204": {description: Logged in., headers: {X-Request-Id: {$ref: '#/components/headers/TraceId'}}}
        default: {description: Any failure., headers: {X-Request-Id: {$ref: '#/components/headers/TraceId'}}, content: {application/problem+json: {schema: {$ref: '#/components/schemas/Refusal'}}}}
  /orders/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
              examples:
                small: {$ref: "#/components/examples/Small"}
          headers:
            X-Request-Id:
              $ref: '#/components/headers/TraceId'
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    Signature:
      type: apiKey
      in: header
      name: Signature
      description: >-
        An HTTP message signature (RFC 9421), sent with Signature-Input. It covers "@method", "@authority", "@path" and "@query" and, with a body, "content-type" and "content-digest" (RFC 9530, sha-256). The parameters created, keyid and nonce are required. Each signature serves once, so it cannot be pasted in as a key.
      x-opaque-public: true
  parameters:
    Id: {name: id, in: path, required: true, schema: {type: string, pattern: '^ord_[0-7][0-9a-hjkmnp-tv-z]{25}$'}}
  examples:
    Small:
      value: {id: ord_2bzb27979x4wc82kfggpcr9c9k, parent_id: null, quantity: 7, watchers: [usr_27203w83exhmvvgrd3hs99hn51, usr_0j3623yb5v9a1pg8ystczghyqy]}
  responses:
    Failure:
      description: A failure.
      content:
        application/json:
          schema: {type: object}
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Refusal'
      headers:
        X-Request-Id:
          $ref: '#/components/headers/TraceId'
    Refusal:
      description: The request was refused, or its response withheld. The code names the cause.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/TraceId'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Refusal'
  schemas:
    Order:
      type: object
      properties:
        quantity: {type: integer, format: int64, minimum: 1}
        id:
          type: string
          examples: [ord_2bzb27979x4wc82kfggpcr9c9k]
          pattern: ^ord_[0-7][0-9a-hjkmnp-tv-z]{25}$
        parent_id: {type: [string, "null"], pattern: '^ord_[0-7][0-9a-hjkmnp-tv-z]{25}$'}
        watchers:
          type: array
          items: {type: string, pattern: '^usr_[0-7][0-9a-hjkmnp-tv-z]{25}$'}
        cart_id: {type: string, format: uuid}
        parts:
          type: array
          items: {$ref: "#/components/schemas/Order"}
    Unused:
      properties:
        by: {type: string, pattern: '^usr_[0-7][0-9a-hjkmnp-tv-z]{25}$'}
        order: {$ref: "#/components/schemas/Order"}
    Refusal:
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
  headers:
    TraceId:
      description: The request's trace ID, a UUIDv7.
      schema:
        type: string
        format: uuid
