package seatbelt

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

var update = flag.Bool("update", false, "rewrite the golden profiles")

func TestGolden(t *testing.T) {
	const app, state, temp = "/Users/u/app", "/Users/u/.local/state/crate", "/private/var/folders/x/T/crate-1"
	system := []string{"/usr", "/System/Library"}
	for name, r := range map[string]Rules{
		"safe": {Read: append(system, app), Write: []string{temp}, Hidden: []string{app + "/.env"}, Network: plan.None},
		"build": {
			Read: append(system, "/Users/u/.cargo"), Write: []string{app, temp, state + "/cache"},
			Hidden: []string{app + "/api/.env", "/Users/u/.cargo/credentials.toml", state}, ReadOnly: []string{app + "/.git/hooks"},
			Network: plan.Loopback, Servers: true, Taken: []uint16{6379, 5432, 5432}, Ports: []uint16{5432},
		},
		"filtered": {Read: system, Write: []string{app}, Network: plan.Filtered, Ports: []uint16{50123}, Sockets: []string{"/private/tmp/.s.PGSQL.5432"}},
		"open":     {Read: system, Write: []string{app}, Network: plan.Open, Servers: true},
	} {
		p := Build(r)
		got, ok := strings.CutPrefix(p.Text, base)
		if !ok || !strings.HasPrefix(base, "(version 1)\n(deny default)\n") {
			t.Fatal("the profile does not start by denying everything")
		}
		got += "\n; " + strings.Join(p.Command([]string{"make"})[3:], "\n; ") + "\n"
		path := "testdata/" + name + ".sb"
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(path); got != string(want) {
			t.Errorf("%s differs (go test -update rewrites it):\n%s", path, got)
		}
		code := regexp.MustCompile(`(?m)^;.*|"[^"]*"`).ReplaceAllString(p.Text, "")
		if strings.Count(code, "(") != strings.Count(code, ")") {
			t.Errorf("%s: brackets do not match", name)
		}
		if regexp.MustCompile(`(?m)^.*network-outbound.*\(local `).MatchString(p.Text) {
			t.Errorf("%s: a local filter on network-outbound opens every address", name)
		}
	}
}

// allows reads the profile's file rules as Seatbelt does: the last match wins.
func allows(p Profile, operation, path string) (allowed bool) {
	for _, m := range regexp.MustCompile(`\((allow|deny) ([^(]*)\(subpath \(param "P(\d+)"`).FindAllStringSubmatch(p.Text, -1) {
		if i, _ := strconv.Atoi(m[3]); slices.Contains(strings.Fields(m[2]), operation) && paths.Within(path, p.Params[i]) {
			allowed = m[1] == "allow"
		}
	}
	return allowed
}

func TestTheLongerPathWinsAndStaysOutOfTheText(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	const hostile = `zz") (allow default) ;` + "\n\\\xff%s PATH"
	path := rapid.Custom(func(t *rapid.T) string {
		return "/" + strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a-b", hostile}), 1, 3).Draw(t, "names"), "/")
	})
	pathLists := rapid.SliceOfN(path, 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		r := Rules{Read: pathLists.Draw(t, "read"), Write: pathLists.Draw(t, "write"), Hidden: pathLists.Draw(t, "hidden"), ReadOnly: pathLists.Draw(t, "readOnly")}
		p, file := Build(r), path.Draw(t, "file")
		if strings.Contains(p.Text, "zz") {
			t.Fatal("a path is in the text")
		}
		longest := func(lists ...[]string) (n int) {
			for _, dir := range slices.Concat(lists...) {
				if paths.Within(file, dir) {
					n = max(n, len(dir))
				}
			}
			return n
		}
		if allows(p, "file-read*", file) != (longest(r.Read, r.Write) > longest(r.Hidden)) ||
			allows(p, "file-write*", file) != (longest(r.Write) > longest(r.Hidden, r.ReadOnly)) {
			t.Fatalf("wrong answer from:\n%s%q", p.Text[len(base):], p.Params)
		}
	})
}

const netstat = `Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  192.0.2.7.50000        192.0.2.9.443          ESTABLISHED
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
tcp4       0      0  *.*                    *.*                    CLOSED
`

func TestListening(t *testing.T) {
	if got := fmt.Sprint(Listening(netstat)); got != "[3000 5432]" {
		t.Error(got)
	}
}

func TestAListWithoutOurOwnListenerIsRefused(t *testing.T) {
	for _, text := range []string{"", netstat} {
		if ports, err := HostPorts(func() ([]byte, error) { return []byte(text), nil }); err == nil {
			t.Errorf("%q gives %v", text, ports)
		}
	}
}

func FuzzListening(f *testing.F) {
	f.Add(netstat)
	f.Fuzz(func(t *testing.T, text string) {
		if ports := Listening(text); !slices.IsSorted(ports) || slices.Contains(ports, 0) {
			t.Fatal(ports)
		}
	})
}
