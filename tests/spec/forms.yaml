# Swagger 2.0, with each way of describing a request that OpenAPI 3 spells differently.
swagger: "2.0"
info: {title: Garden, version: "1"}
host: garden.example.com
basePath: /v1/
schemes: [http, https]
produces: [application/json]
securityDefinitions:
  key: {type: apiKey, in: query, name: api_key}
  app: {type: oauth2, flow: application, tokenUrl: "https://garden.example.com/token", scopes: null}
parameters:
  Note: {name: note, in: formData, type: string, required: true, maxLength: 9}
paths:
  /seeds:
    get:
      operationId: listSeeds
      parameters:
        - {name: csv, in: query, type: array, items: {type: integer}}
        - {name: multi, in: query, type: array, items: {type: string}, collectionFormat: multi}
        - {name: ssv, in: query, type: array, items: {type: string}, collectionFormat: ssv}
        - {name: tsv, in: query, type: array, items: {type: string}, collectionFormat: tsv}
        - {name: pipes, in: query, type: array, items: {type: string}, collectionFormat: pipes}
        - {name: X-Beds, in: header, type: array, items: {type: string}}
      responses:
        200: {description: ok, schema: {type: array, items: {$ref: "#/definitions/Seed"}}}
    post:
      operationId: addSeed
      consumes: ["*/*"]
      parameters:
        - {name: payload, in: body, required: true, schema: {$ref: "#/definitions/Seed"}}
      responses:
        201: {$ref: "#/definitions/Seed"}
  /notes:
    post:
      operationId: addNote
      parameters:
        - $ref: "#/parameters/Note"
        - {name: beds, in: formData, type: array, items: {type: string}}
      responses:
        204: {description: done}
  /photos:
    post:
      operationId: addPhoto
      parameters:
        - {name: photo, in: formData, type: file}
      responses:
        200: {description: a thumbnail, schema: {type: file}}
definitions:
  Seed:
    type: object
    properties:
      kind: {type: string, x-nullable: true}
