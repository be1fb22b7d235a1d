package proxy

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Env gives environ, the command's otherwise finished environment, with the
// settings that send the usual tools through the proxy.
func (p *Proxy) Env(environ []string) []string {
	environ = slices.Clone(environ)
	set := func(value string, names ...string) {
		for _, name := range names {
			environ = slices.DeleteFunc(environ, func(entry string) bool {
				old, _, _ := strings.Cut(entry, "=")
				return old == name || strings.HasPrefix(name, "npm_") && strings.EqualFold(old, name)
			})
			environ = append(environ, name+"="+value)
		}
	}
	address, direct := fmt.Sprintf("http://127.0.0.1:%d", p.Port()), p.direct()
	set(address, "HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy")
	set(strings.Join(direct, ","), "NO_PROXY", "no_proxy", "npm_config_noproxy")
	set("1", "NODE_USE_ENV_PROXY")

	// These tools put their own config files before the common variables.
	set(address, "npm_config_proxy", "npm_config_https_proxy", "YARN_HTTPS_PROXY", "CARGO_HTTP_PROXY")
	// Yarn has no NO_PROXY. A registry on plain http is on loopback, or at a private address that was allowed.
	if p.policy.hasAnyAddr() {
		set(address, "YARN_HTTP_PROXY")
	}
	n, _ := strconv.Atoi(getenv(environ, "GIT_CONFIG_COUNT"))
	set("http.proxy", "GIT_CONFIG_KEY_"+strconv.Itoa(n))
	set(address, "GIT_CONFIG_VALUE_"+strconv.Itoa(n))
	set(strconv.Itoa(n+1), "GIT_CONFIG_COUNT")

	java := fmt.Sprintf("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%[1]d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]d -Dhttp.nonProxyHosts=%s",
		p.Port(), strings.Join(direct, "|"))
	java += " -Daether.connector.http.useSystemProperties=true" // or Maven 3.9 ignores them
	set(strings.TrimSpace(getenv(environ, "JAVA_TOOL_OPTIONS")+" "+java), "JAVA_TOOL_OPTIONS")
	return environ
}

// direct lists the hosts that tools should reach without the proxy: loopback,
// where the command's own servers are. An allowed loopback address is left
// out, since only the proxy can reach the host's services there.
func (p *Proxy) direct() (hosts []string) {
	p.policy.mu.RLock()
	defer p.policy.mu.RUnlock()
	v4, v6 := p.policy.addrs[netip.AddrFrom4([4]byte{127, 0, 0, 1})], p.policy.addrs[netip.IPv6Loopback()]
	if !p.policy.names["localhost"] || !v4 && !v6 {
		hosts = append(hosts, "localhost")
	}
	if !v4 {
		hosts = append(hosts, "127.0.0.1")
	}
	if !v6 {
		hosts = append(hosts, "::1")
	}
	return append(hosts, "0.0.0.0")
}

func getenv(environ []string, name string) string {
	for _, entry := range environ {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
