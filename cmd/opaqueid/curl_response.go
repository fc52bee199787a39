package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

// responseFlags say what is printed, and where.
type responseFlags struct {
	Include      bool     `short:"i" aliases:"show-headers" help:"Print the response's headers before its body."`
	Output       string   `short:"o" placeholder:"FILE" help:"Write to a file, not to stdout."`
	DumpHeader   string   `short:"D" placeholder:"FILE" help:"Write the response's headers to a file, or to stdout for -."`
	WriteOut     writeOut `short:"w" placeholder:"FORMAT" help:"Print FORMAT at the end, filling in %{http_code}, %header{NAME} and a few more."`
	Fail         bool     `short:"f" xor:"fail" help:"On a status of 400 or more, print no body and exit with 22."`
	FailWithBody bool     `xor:"fail" help:"As --fail, but print the body."`
	Verbose      bool     `short:"v" help:"Show the headers sent and received on stderr."`

	// There is no progress meter and no buffer, and errors are always shown.
	Silent    bool `short:"s" hidden:""`
	ShowError bool `short:"S" hidden:""`
	NoBuffer  bool `short:"N" hidden:""`
}

func (c *curlCommand) show(p *process, response *http.Response, start time.Time) error {
	var refusal error
	if (c.Fail || c.FailWithBody) && response.StatusCode >= http.StatusBadRequest {
		refusal = statusError{statusHTTPError, fmt.Errorf("the server answered %s", response.Status)}
	}
	head := responseHead(response)
	if c.DumpHeader != "" {
		if _, err := save(p, c.DumpHeader, strings.NewReader(head)); err != nil {
			return err
		}
	}
	if !c.Include && !c.Head {
		head = ""
	}
	var size int64
	if refusal == nil || c.FailWithBody {
		written, err := save(p, c.Output, io.MultiReader(strings.NewReader(head), response.Body))
		if err != nil {
			return fmt.Errorf("saving the response: %w", err)
		}
		size = written - int64(len(head))
	}
	_, err := io.WriteString(p.stdout, c.WriteOut.expand(outcome{response, size, time.Since(start)}))
	return errors.Join(refusal, err)
}

func save(p *process, path string, content io.Reader) (int64, error) {
	if path == "" || path == "-" {
		return io.Copy(p.stdout, content)
	}
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, content)
	return size, errors.Join(err, file.Close())
}

func responseHead(response *http.Response) string {
	return formatHead(response.Proto+" "+response.Status, response.Header)
}

func formatHead(firstLine string, header http.Header) string {
	var head strings.Builder
	head.WriteString(firstLine + "\r\n")
	_ = header.Write(&head) // a Builder never fails
	return head.String() + "\r\n"
}

// A tracer prints each exchange's headers. It sits below the signer, so that it sees the signature.
type tracer struct {
	next http.RoundTripper
	log  io.Writer
}

func (t tracer) RoundTrip(request *http.Request) (*http.Response, error) {
	t.print("> ", formatHead(request.Method+" "+request.URL.Redacted(), request.Header))
	response, err := t.next.RoundTrip(request)
	if err == nil {
		t.print("< ", responseHead(response))
	}
	return response, err
}

func (t tracer) print(mark, head string) {
	for line := range strings.Lines(head) {
		fmt.Fprintln(t.log, strings.TrimSpace(mark+line))
	}
}
