package main

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// writeOut is a format in the syntax of curl's --write-out.
type writeOut string

type outcome struct {
	response *http.Response
	size     int64
	elapsed  time.Duration
}

var writeOutToken = regexp.MustCompile(`%%|\\[nrt]|%(header)?\{([^}]*)\}`)

func (o outcome) variables() map[string]string {
	return map[string]string{
		"http_code":     strconv.Itoa(o.response.StatusCode),
		"response_code": strconv.Itoa(o.response.StatusCode),
		"content_type":  o.response.Header.Get("Content-Type"),
		"size_download": strconv.FormatInt(o.size, 10),
		"time_total":    strconv.FormatFloat(o.elapsed.Seconds(), 'f', 6, 64),
	}
}

// Validate is called by kong, so that a mistake is found before the request has had its effect.
func (w writeOut) Validate() error {
	known := outcome{response: &http.Response{}}.variables()
	for _, token := range writeOutToken.FindAllStringSubmatch(string(w), -1) {
		if _, ok := known[token[2]]; !ok && strings.HasPrefix(token[0], "%{") {
			return fmt.Errorf("%s is not among %s", token[0], strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	return nil
}

func (w writeOut) expand(o outcome) string {
	return writeOutToken.ReplaceAllStringFunc(string(w), func(token string) string {
		parts := writeOutToken.FindStringSubmatch(token)
		switch {
		case parts[1] == "header":
			return o.response.Header.Get(parts[2])
		case parts[2] != "":
			return o.variables()[parts[2]]
		}
		return map[string]string{"%%": "%", `\n`: "\n", `\r`: "\r", `\t`: "\t"}[token]
	})
}
