package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/opaqueid/opaqueid/sign"
)

type curlCommand struct {
	signerFlags   `group:"Signing"`
	requestFlags  `group:"Request"`
	bodyFlags     `group:"Body"`
	responseFlags `group:"Response"`

	Location       bool    `group:"Connection" short:"L" help:"Follow redirects. Those to the same origin are signed afresh; others are not signed."`
	MaxTime        float64 `group:"Connection" short:"m" placeholder:"SECONDS" help:"Give up after this long."`
	ConnectTimeout float64 `group:"Connection" placeholder:"SECONDS" help:"Give up connecting after this long."`
	Cacert         string  `group:"Connection" placeholder:"FILE" help:"Trust the certificates in this PEM file, and no others."`
	Insecure       bool    `group:"Connection" short:"k" help:"Do not verify the server's certificate."`
	Compressed     bool    `group:"Connection" help:"Ask for a compressed response, and decompress it."`
}

// The exit statuses that scripts know from curl.
const (
	statusNoHost      = 6
	statusNoConnect   = 7
	statusHTTPError   = 22
	statusTimeout     = 28
	statusCertificate = 60
)

func (c *curlCommand) Run(ctx context.Context, p *process) error {
	if c.MaxTime > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, seconds(c.MaxTime))
		defer cancel()
	}
	err := c.exchange(ctx, p)
	if status, ok := curlStatus(err); ok {
		return statusError{status, err}
	}
	return err
}

func (c *curlCommand) exchange(ctx context.Context, p *process) error {
	signer, err := c.signer(p)
	if err != nil {
		return err
	}
	content := &body{stdin: p.stdin}
	defer content.close()
	if err := c.fill(content); err != nil {
		return err
	}
	request, err := c.request(ctx, content)
	if err != nil {
		return err
	}

	transport, err := c.transport()
	if err != nil {
		return err
	}
	defer transport.CloseIdleConnections()
	var wire http.RoundTripper = transport
	if c.Verbose {
		wire = tracer{transport, p.stderr}
	}
	client := &http.Client{}
	if client.Transport, err = sign.NewTransport(request.URL.Scheme+"://"+request.URL.Host, signer, wire); err != nil {
		return err
	}
	if !c.Location {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}

	start := time.Now()
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return c.show(p, response, start)
}

func (c *curlCommand) transport() (*http.Transport, error) {
	config := &tls.Config{InsecureSkipVerify: c.Insecure}
	if c.Cacert != "" {
		pem, err := os.ReadFile(c.Cacert)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", c.Cacert)
		}
	}
	return &http.Transport{
		Proxy:              http.ProxyFromEnvironment,
		DialContext:        (&net.Dialer{Timeout: seconds(c.ConnectTimeout)}).DialContext,
		TLSClientConfig:    config,
		ForceAttemptHTTP2:  true,
		DisableCompression: !c.Compressed,
	}, nil
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func curlStatus(err error) (status int, ok bool) {
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return statusTimeout, true
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return statusNoHost, true
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return statusNoConnect, true
	}
	_, ok = errors.AsType[*tls.CertificateVerificationError](err)
	return statusCertificate, ok
}
