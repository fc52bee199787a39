package middleware

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"

	"github.com/opaqueid/opaqueid/internal/translate"
	"github.com/opaqueid/opaqueid/rules"
)

// partCost is what a part counts towards the body limit beyond its value, so that their number is bounded.
const partCost = 200

// A formField is the translation of one part.
type formField struct{ name, value string }

// decodeMultipart reads the form once to translate its fields and, only if one changed, again to write it out.
func (p *pass) decodeMultipart(b *body) *refusal {
	media, params, _ := mime.ParseMediaType(p.c.GetHeader("Content-Type"))
	boundary := params["boundary"]
	if boundary == "" {
		return malformedMultipart(errors.New("the Content-Type has no boundary"))
	}
	if refusal := b.readAll(p.Limits.Upload); refusal != nil {
		return refusal
	}
	changed, refusal := p.decodeParts(multipart.NewReader(b.spool.reader(), boundary))
	if refusal != nil || len(changed) == 0 {
		return refusal
	}
	out := p.newSpool(uploadMemory)
	out.head = make([]byte, 0, min(b.spool.size, uploadMemory))
	form := multipart.NewWriter(out)
	if form.SetBoundary(boundary) != nil { // Go reads boundaries, such as *****, that it will not write
		params["boundary"] = form.Boundary()
	}
	if err := copyParts(form, multipart.NewReader(b.spool.reader(), boundary), changed, min(cap(out.head), piece)); out.err != nil {
		return spoolFailed(out.err)
	} else if err != nil {
		return malformedMultipart(err)
	}
	if p.replaceBody(out); params["boundary"] != boundary {
		p.c.Request.Header.Set("Content-Type", mime.FormatMediaType(media, params))
	}
	return nil
}

func malformedMultipart(cause error) *refusal {
	r := newRefusal(http.StatusBadRequest, "malformed_multipart",
		"The body is not a complete multipart form with the boundary that its Content-Type gives.")
	r.cause = cause
	return r
}

// decodeParts returns the fields that change, by their position.
func (p *pass) decodeParts(parts *multipart.Reader) (map[int]formField, *refusal) {
	const fileSample = 64
	changed := map[int]formField{}
	var content bytes.Buffer
	for i, room := 0, p.Limits.Body; room >= 0; i++ {
		part, err := parts.NextPart()
		if err == io.EOF { // a wrapped EOF means that the form is cut short
			return changed, nil
		} else if err != nil {
			return nil, malformedMultipart(err)
		}
		name, isFile, limit := part.FormName(), part.FileName() != "", room+1
		if isFile {
			limit = fileSample
		}
		content.Reset()
		if _, err := content.ReadFrom(io.LimitReader(part, limit)); err != nil {
			return nil, malformedMultipart(err)
		}
		room -= int64(content.Len()+len(name)) + partCost

		var fault *translate.Fault
		if isFile {
			fault = p.in.CheckFile(p.route.Form, name, content.Bytes())
		} else if room >= 0 {
			field, sent := formField{}, formField{name, content.String()}
			if field.name, field.value, fault = p.in.Pair(rules.Form, p.route.Form, sent.name, sent.value); field != sent {
				changed[i] = field
			}
		}
		if fault != nil {
			return nil, p.refusalOf(fault)
		}
	}
	return nil, tooLarge(p.Limits.Body)
}

func copyParts(form *multipart.Writer, parts *multipart.Reader, changed map[int]formField, bufferSize int) error {
	buffer := make([]byte, bufferSize)
	for i := 0; ; i++ {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) { // decodeParts has seen that the form is whole
			return form.Close()
		} else if err != nil {
			return err
		}
		field, isChanged := changed[i]
		if isChanged {
			part.Header.Del("Content-Length")
			if field.name != part.FormName() {
				part.Header.Set("Content-Disposition", mime.FormatMediaType("form-data", map[string]string{"name": field.name}))
			}
		}
		w, err := form.CreatePart(part.Header)
		switch {
		case err != nil:
		case isChanged:
			_, err = io.WriteString(w, field.value)
		default:
			_, err = io.CopyBuffer(w, part, buffer)
		}
		if err != nil {
			return err
		}
	}
}
