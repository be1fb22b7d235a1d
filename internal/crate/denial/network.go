package denial

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// Connections returns the network's denials: those seen, completed, and those
// that only the output tells of.
func (j *Judge) Connections() []record.Denial {
	if j.in.Plan.Network.Mode == plan.Open && len(j.in.Seen) == 0 {
		return nil
	}
	var found []record.Denial
	askedDNS := false
	for _, d := range j.in.Seen {
		if d.Access != record.Connect || slices.ContainsFunc(found, func(f record.Denial) bool { return f.Target == d.Target }) {
			continue
		}
		if d.Target == "dns" || strings.HasSuffix(d.Target, ":53") {
			askedDNS = true
		} else if d.Reason != "" || j.completeConnect(&d) {
			found = append(found, d)
		}
	}
	if j.in.Plan.Network.Mode == plan.Open {
		return found
	}
	lines := splitLines(j.in.Output)
	found = append(found, j.lookups(lines, askedDNS, len(found) > 0)...)
	if d := (record.Denial{Access: record.Connect, Target: "listen"}); j.in.Plan.Network.Mode == plan.None && refusedBind(lines) && j.completeConnect(&d) {
		found = append(found, d)
	}
	if len(found) == 0 && j.missedOffline(lines) {
		found = append(found, record.Denial{
			Access: record.Connect, Target: "a package registry", Flag: "--profile install",
			Reason: "a package is in no cache, and the profile " + j.in.Plan.Profile + " is offline",
		})
	}
	return found
}

// refusedBind reports whether a server could not take its port. Landlock
// refuses that before the broker sees a listen.
func refusedBind(lines []string) bool {
	for i, line := range lines {
		if lower := asciiLower(line); text.ContainsAny(lower, "permission denied", "eacces") && !strings.Contains(lower, "/") {
			if text.ContainsAny(lower, "listen", "bind") || i > 0 && strings.Contains(lines[i-1], ".bind(") {
				return true
			}
		}
	}
	return false
}

// completeConnect fills in d, and reports whether it can have made a difference.
func (j *Judge) completeConnect(d *record.Denial) bool {
	if socket, ok := strings.CutPrefix(d.Target, "unix:"); ok {
		switch risk := plan.SocketRisk(socket); {
		case !strings.HasPrefix(socket, "/"):
			d.Reason = "an abstract socket of the host can't be allowed"
		case risk != "":
			// It gets no Flag, which a script might pass unread.
			d.Reason = strings.TrimPrefix(risk, socket+" is ") + "; " + flag("--allow-socket", socket) + " allows it all the same"
		default:
			d.Reason, d.Flag = "a unix socket of the host", flag("--allow-socket", j.resolve(socket))
		}
		return !Harmless(*d) && (!strings.HasPrefix(socket, "/") || exists(socket))
	}
	if d.Target == "listen" {
		d.Reason, d.Flag = "the profile "+j.in.Plan.Profile+" has no servers", "--profile build"
		return true
	}
	address, err := netip.ParseAddrPort(d.Target)
	if err != nil {
		host, _, _ := strings.Cut(d.Target, ":")
		j.refuseHost(d, host)
		return true
	}
	ip := address.Addr().Unmap()
	if ip.IsLoopback() || ip.IsUnspecified() {
		d.Reason, d.Flag = "a service on the host", fmt.Sprint("--allow-port ", address.Port())
		return true
	}
	j.refuseHost(d, ip.String())
	return true
}

// socket judges a connection to the unix socket at path, which the output names.
func (j *Judge) socket(path string) (record.Denial, bool) {
	d := record.Denial{Access: record.Connect, Target: "unix:" + j.resolve(path)}
	refused := permitted(path, record.Write) && !slices.Contains(j.in.Plan.Network.Sockets, j.resolve(path)) && j.completeConnect(&d)
	return d, refused
}

func (j *Judge) refuseHost(d *record.Denial, host string) {
	if slices.ContainsFunc(j.in.Plan.Network.Hosts, func(allowed string) bool {
		return allowed == host || strings.HasPrefix(allowed, "*.") && strings.HasSuffix(host, allowed[1:])
	}) {
		d.Reason, d.Flag = "the host is allowed, but the program ignores HTTPS_PROXY", "--profile open"
	} else {
		d.Flag = flag("--allow-host", host)
	}
}

// lookups names the hosts that did not resolve. The broker sees only that a
// resolver was tried, which programs also do in passing, so it takes the
// output's word too, or a command that failed without one.
func (j *Judge) lookups(lines []string, askedDNS, explained bool) []record.Denial {
	var hosts []string
	failed := false
	for _, line := range lines {
		if lower := asciiLower(line); text.ContainsAny(lower, known.Lookups...) && !strings.Contains(lower, "resolve dependenc") {
			named := hostsIn(lower)
			failed = failed || askedDNS || text.ContainsAny(lower, "name resolution", "eai_again")
			if askedDNS || text.ContainsAny(lower, "host", "dial tcp", "getaddrinfo", "name resolution") {
				hosts = append(hosts, named...)
			}
		}
	}
	quiet := askedDNS && len(lines) == 0 && !explained
	if len(hosts) == 0 && (failed || askedDNS && !explained) {
		hosts = urlHosts(j.words)
	}
	if len(hosts) == 0 && failed {
		hosts = urlHosts(shellWords(lines))
	}
	var found []record.Denial
	for _, host := range hosts {
		d := record.Denial{Access: record.Connect, Target: host}
		j.refuseHost(&d, host)
		if !slices.Contains(found, d) && len(found) < MaxDenials {
			found = append(found, d)
		}
	}
	if len(found) == 0 && (failed || quiet) {
		found = append(found, record.Denial{
			Access: record.Connect, Target: "dns", Flag: "--profile open",
			Reason: "no name resolves in the profile " + j.in.Plan.Profile + "; --allow-host NAME opens one host",
		})
	}
	return found
}

// hostsIn returns the host that a message about a failed lookup names.
func hostsIn(line string) []string {
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t'\"‘’`(),=<>[]", r) })
	for i, word := range words {
		host := strings.TrimRight(word, ":.;")
		before := strings.TrimRight(words[max(i-1, 0)], ":")
		cues := []string{"host", "hostname", "lookup", "eai_again", "enotfound", "address", "resolve", "resolving", "java.net.unknownhostexception"}
		if i > 0 && isHostName(host) && slices.Contains(cues, before) {
			return []string{host}
		}
	}
	return urlHosts(words)
}

func urlHosts(words []string) []string {
	var hosts []string
	for _, word := range words {
		if u, err := url.Parse(word); err == nil && isHostName(strings.ToLower(u.Hostname())) {
			hosts = append(hosts, strings.ToLower(u.Hostname()))
		}
	}
	return hosts
}

func isHostName(word string) bool {
	n := plan.Network{Mode: plan.Filtered, Hosts: []string{word}}
	_, notAddress := netip.ParseAddr(word)
	return strings.Contains(word, ".") && word[0] != '*' && notAddress != nil && n.Validate() == nil
}

func (j *Judge) missedOffline(lines []string) bool {
	for _, f := range known.Offline {
		if j.in.Plan.Environment.Set[f.Variable] != f.Value {
			continue
		}
		if slices.ContainsFunc(lines, func(line string) bool { return text.ContainsAny(asciiLower(line), f.Wordings...) }) {
			return true
		}
	}
	return false
}
