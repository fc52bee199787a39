package traceid

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Proxies are the addresses whose forwarding headers are believed. The zero value trusts nobody.
type Proxies struct{ prefixes []netip.Prefix }

// ParseProxies reads IP addresses and CIDR ranges, and reports every bad one.
func ParseProxies(addresses ...string) (Proxies, error) {
	var p Proxies
	var errs []error
	for _, text := range addresses {
		text = strings.TrimSpace(text)
		if addr, err := netip.ParseAddr(text); err == nil {
			p.prefixes = append(p.prefixes, netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen()))
		} else if prefix, err := netip.ParsePrefix(text); err == nil {
			p.prefixes = append(p.prefixes, prefix)
		} else {
			errs = append(errs, fmt.Errorf("the trusted proxy %q is neither an IP address nor a CIDR range", text))
		}
	}
	return p, errors.Join(errs...)
}

// Sent reports whether the request's connection comes from a trusted proxy.
func (p Proxies) Sent(r *http.Request) bool {
	return len(p.prefixes) > 0 && p.Contains(parseAddr(r.RemoteAddr))
}

// Client returns the nearest address on the request's way that is no trusted proxy. X-Forwarded-For is read
// from its end, since a client can write the start. The address is invalid if that entry is not one.
func (p Proxies) Client(r *http.Request) netip.Addr {
	addr := parseAddr(r.RemoteAddr)
	for _, line := range slices.Backward(r.Header["X-Forwarded-For"]) {
		for line != "" && p.Contains(addr) {
			comma := strings.LastIndexByte(line, ',')
			addr, line = parseAddr(strings.TrimSpace(line[comma+1:])), line[:max(comma, 0)]
		}
	}
	return addr
}

// Contains reports whether addr is a trusted proxy.
func (p Proxies) Contains(addr netip.Addr) bool {
	return slices.ContainsFunc(p.prefixes, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
}

func parseAddr(text string) netip.Addr {
	if addrPort, err := netip.ParseAddrPort(text); err == nil {
		return addrPort.Addr().Unmap().WithZone("")
	}
	addr, _ := netip.ParseAddr(text)
	return addr.Unmap().WithZone("")
}
