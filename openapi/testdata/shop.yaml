# The order of keys, comments and extensions all stay.
info: {version: "1", title: Shop, x-team: checkout}
openapi: 3.1.0
security:
  - bearer: []
paths:
  /login:
    post:
      x-opaque-unsigned: true
      security: []
      responses:
        "204": {description: Logged in.}
        default: {description: Any failure.}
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
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  parameters:
    Id: {name: id, in: path, required: true, x-opaque-id: ord, schema: {type: integer}}
  examples:
    Small:
      value: {id: 7, parent_id: null, quantity: 7, watchers: [3, 4]}
  responses:
    Failure:
      description: A failure.
      content:
        application/json:
          schema: {type: object}
  schemas:
    Order:
      type: object
      properties:
        quantity: &long {type: integer, format: int64, minimum: 1}
        id:
          <<: *long
          x-opaque-id: ord # the primary key
          examples: [7]
        parent_id: {type: [integer, "null"], x-opaque-id: ord}
        watchers:
          type: array
          x-opaque-id: usr
          items: *long
        cart_id: {type: string, format: uuid}
        parts:
          type: array
          items: {$ref: "#/components/schemas/Order"}
    Unused:
      properties:
        by: {type: integer, x-opaque-id: usr}
        order: {$ref: "#/components/schemas/Order"}
