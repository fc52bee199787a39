package openapi

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
)

// validate reports a document that is not valid OpenAPI. That is no error, since generators write many such,
// but a misspelled keyword hides whatever is below it from the rules.
func (d *document) validate() []Finding {
	root := clone(d.root, nil)
	if d.swagger {
		repairSwagger(root)
	}
	data, err := write(root, JSON)
	if err == nil {
		err = validateJSON(data, d.swagger)
	}
	if err == nil {
		return nil
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return []Finding{{Message: "the document is not valid OpenAPI, so a part of it may have been passed over: " + cause}}
}

func validateJSON(data []byte, swagger bool) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // the converter trusts its input
			err = fmt.Errorf("%v", cause)
		}
	}()
	var model *openapi3.T
	if swagger {
		var old openapi2.T
		if err = json.Unmarshal(data, &old); err == nil {
			model, err = openapi2conv.ToV3(&old)
		}
	} else {
		model, err = openapi3.NewLoader().LoadFromData(data) // which refuses external references
	}
	if err != nil {
		return err
	}
	return model.Validate(context.Background(), openapi3.DisableExamplesValidation(),
		openapi3.DisableSchemaDefaultsValidation(), openapi3.DisableSchemaPatternValidation())
}

var refusedFormat = regexp.MustCompile(`(?i)^\w+/(x-|vnd\.)?(xml|yaml|toml|msgpack|protobuf|bson)\s*(;|$)`)

// refusedFormats reports each format that an operation declares and the middleware does not translate.
func (a *API) refusedFormats() (findings []Finding) {
	doc, seen := a.doc.private(), map[string]bool{}
	note := func(media string, at *node) {
		if !seen[media] && refusedFormat.MatchString(media) {
			seen[media] = true
			findings = append(findings, Finding{at.Line, media + " is refused in both directions, since IDs in it are not translated"})
		}
	}
	for _, op := range a.operations {
		if a.rules.Route(op.Method, op.Pattern, "").Bypass {
			continue
		}
		bodies := []*node{get(op.node, "requestBody")}
		for _, response := range members(get(op.node, "responses")) {
			bodies = append(bodies, response)
		}
		for _, body := range bodies {
			for media, description := range members(get(doc.resolve(body), "content")) {
				note(media, description)
			}
		}
		for _, list := range []*node{get(op.node, "consumes"), get(op.node, "produces")} {
			for _, media := range elements(list) {
				note(text(media), media)
			}
		}
	}
	return findings
}
