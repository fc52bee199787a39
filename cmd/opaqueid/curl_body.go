package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// bodyFlags are curl's ways to give a body.
type bodyFlags struct {
	Data          dataArgs `short:"d" placeholder:"DATA" help:"Send DATA as a form. @FILE reads a file and drops its line breaks; @- reads stdin."`
	DataRaw       dataArgs `placeholder:"DATA" help:"As --data, with no meaning to @."`
	DataBinary    dataArgs `placeholder:"DATA" help:"As --data, keeping a file's line breaks."`
	DataUrlencode dataArgs `placeholder:"NAME=VALUE" help:"As --data, escaping the value. NAME@FILE reads it from a file."`
	JSON          dataArgs `placeholder:"JSON" help:"Send JSON, @FILE or @- as application/json."`
	Form          []string `short:"F" sep:"none" placeholder:"NAME=VALUE" help:"Send a multipart field. NAME=@FILE[;type=TYPE][;filename=NAME] attaches a file."`
	UploadFile    string   `short:"T" placeholder:"FILE" help:"PUT a file, or stdin for -."`
}

// dataArgs holds the values of one data flag. Different data flags join in the order given, so each value
// notes where it stood.
type dataArgs []dataArg

type dataArg struct {
	flag, value string
	fromEnd     int
}

// Decode implements kong.MapperValue.
func (d *dataArgs) Decode(ctx *kong.DecodeContext) error {
	token, err := ctx.Scan.PopValue("data")
	*d = append(*d, dataArg{ctx.Value.Name, token.String(), ctx.Scan.Len()})
	return err
}

// A body can be read many times, as signing and redirects need, without holding its files in memory.
type body struct {
	contentType string
	pieces      []*io.SectionReader
	files       []*os.File
	stdin       io.Reader
}

func (b *body) open() (io.ReadCloser, error) {
	readers := make([]io.Reader, len(b.pieces))
	for i, piece := range b.pieces {
		readers[i] = io.NewSectionReader(piece, 0, piece.Size())
	}
	return io.NopCloser(io.MultiReader(readers...)), nil
}

func (b *body) size() (total int64) {
	for _, piece := range b.pieces {
		total += piece.Size()
	}
	return total
}

func (b *body) close() {
	for _, file := range b.files {
		file.Close()
	}
}

// Write adds a copy of data, and never fails.
func (b *body) Write(data []byte) (int, error) {
	b.addText(string(data))
	return len(data), nil
}

func (b *body) addText(text string) {
	b.pieces = append(b.pieces, io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))))
}

func (b *body) addFile(path string) error {
	if info, err := os.Stat(path); path != "-" && err == nil && info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		b.files, b.pieces = append(b.files, file), append(b.pieces, io.NewSectionReader(file, 0, info.Size()))
		return nil
	}
	data, err := b.readFile(path)
	b.pieces = append(b.pieces, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	return err
}

func (b *body) readFile(path string) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(b.stdin)
	}
	return os.ReadFile(path)
}

func (f *bodyFlags) data() dataArgs {
	args := slices.Concat(f.Data, f.DataRaw, f.DataBinary, f.DataUrlencode, f.JSON)
	slices.SortStableFunc(args, func(a, b dataArg) int { return b.fromEnd - a.fromEnd })
	return args
}

// fill leaves b without pieces if the flags give no body.
func (f *bodyFlags) fill(b *body) error {
	data := f.data()
	switch {
	case len(data) > 0 && len(f.Form) > 0, f.UploadFile != "" && len(data)+len(f.Form) > 0:
		return statusError{statusUsage, errors.New("give the body in one way: data, --form or --upload-file")}
	case f.UploadFile != "":
		return b.addFile(f.UploadFile)
	case len(f.Form) > 0:
		return b.addForm(f.Form)
	case len(f.JSON) > 0:
		b.contentType = "application/json"
	case len(data) > 0:
		b.contentType = "application/x-www-form-urlencoded"
	}
	for i, arg := range data {
		if i > 0 && arg.flag != "json" {
			b.addText("&")
		}
		if err := b.addData(arg); err != nil {
			return err
		}
	}
	return nil
}

func (b *body) addData(arg dataArg) error {
	path, isFile := strings.CutPrefix(arg.value, "@")
	switch {
	case arg.flag == "data-urlencode":
		return b.addEscaped(arg.value)
	case arg.flag == "data-raw" || !isFile:
		b.addText(arg.value)
		return nil
	case arg.flag == "data":
		data, err := b.readFile(path)
		b.addText(strings.NewReplacer("\r", "", "\n", "").Replace(string(data)))
		return err
	}
	return b.addFile(path)
}

// addEscaped takes VALUE, =VALUE, NAME=VALUE, @FILE or NAME@FILE.
func (b *body) addEscaped(arg string) error {
	name, value, isText := strings.Cut(arg, "=")
	if !isText {
		name, value = "", arg
		if before, path, isFile := strings.Cut(arg, "@"); isFile {
			data, err := b.readFile(path)
			if err != nil {
				return err
			}
			name, value = before, string(data)
		}
	}
	if name != "" {
		name += "="
	}
	b.addText(name + url.QueryEscape(value))
	return nil
}

func (b *body) addForm(fields []string) error {
	form := multipart.NewWriter(b)
	b.contentType = form.FormDataContentType()
	for _, field := range fields {
		if err := b.addField(form, field); err != nil {
			return err
		}
	}
	return form.Close()
}

// addField takes NAME=VALUE, NAME=<FILE or NAME=@FILE, each optionally followed by ;type= and ;filename=.
func (b *body) addField(form *multipart.Writer, field string) error {
	name, value, ok := strings.Cut(field, "=")
	if !ok {
		return statusError{statusUsage, fmt.Errorf("--form %q must be NAME=VALUE or NAME=@FILE", field)}
	}
	value, filename := cutAttribute(value, "filename")
	value, contentType, _ := strings.Cut(value, ";type=")
	if path, attached := strings.CutPrefix(value, "@"); attached {
		filename = cmp.Or(filename, filepath.Base(path))
		contentType = cmp.Or(contentType, mime.TypeByExtension(filepath.Ext(filename)), "application/octet-stream")
	}
	header := textproto.MIMEHeader{"Content-Disposition": {formDisposition(name, filename)}}
	if contentType != "" {
		header.Set("Content-Type", contentType)
	}
	if _, err := form.CreatePart(header); err != nil {
		return err
	}
	if strings.HasPrefix(value, "@") || strings.HasPrefix(value, "<") {
		return b.addFile(value[1:])
	}
	b.addText(value)
	return nil
}

func formDisposition(name, filename string) string {
	if filename == "" {
		return strings.TrimSuffix(multipart.FileContentDisposition(name, ""), `; filename=""`)
	}
	return multipart.FileContentDisposition(name, filename)
}

// cutAttribute removes ";name=attribute" from text.
func cutAttribute(text, name string) (rest, attribute string) {
	before, after, _ := strings.Cut(text, ";"+name+"=")
	attribute, _, _ = strings.Cut(after, ";")
	return before + after[len(attribute):], attribute
}
