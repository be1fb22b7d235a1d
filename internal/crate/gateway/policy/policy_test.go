package policy

import (
	"bytes"
	"encoding/json"
	"io"
	"net/url"
	"path"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

var rules = Rules{
	Requests: []string{"GET /**", "POST /repos/{repo}/issues/*/comments"}, Base: "/api/v3", Repositories: []string{"team/a[p]p", "team/app"}, IgnoreCase: true,
}

var requests = map[string]bool{
	"GET /api/v3/user": true, "HEAD /api/v3/user": true, "GET /api/v3/@scope%2fname": true,
	"POST /api/v3/repos/Team/App/issues/7/comments?x=1": true,

	"GET /other": false, "GET /api/v30/user": false, "PUT /api/v3/user": false,
	"GET /api/v3/../x": false, "GET /api/v3/%2e%2E/x": false, "GET /api/v3/%252e%252e%252fx": false, "GET /api/v3/..;/x": false,
	"GET /api/v3/..%2fx": false, "GET /api/v3/..%5cx": false, "GET /api/v3/a%00": false,
	"POST /api/v3/repos/team/app2/issues/7/comments":               false,
	"POST /api/v3/repos/team/app/issues/7/8/comments":              false,
	"POST /api/v3/repos/team%2Fapp/issues/7/comments":              false,
	"POST /api/v3/repos/team/app/issues/7%3f/comments":             false,
	"POST /api/v3/repos/team/app/issues//comments":                 false,
	"POST /api/v3/repos/team/app/issues/7/comments?_method=DELETE": false,
}

func TestRules(t *testing.T) {
	for request, want := range requests {
		method, target, _ := strings.Cut(request, " ")
		u, _ := url.ParseRequestURI(target)
		if err := rules.Check(method, u); (err == nil) != want {
			t.Errorf("%s: %v", request, err)
		}
	}
}

// However a server decodes and cleans an allowed path, it stays where the rule meant.
func FuzzRules(f *testing.F) {
	for request := range requests {
		method, target, _ := strings.Cut(request, " ")
		f.Add(method, target)
	}
	f.Fuzz(func(t *testing.T, method, target string) {
		u, err := url.ParseRequestURI(target)
		if err != nil || rules.Check(method, u) != nil {
			return
		}
		want := map[string]string{"GET": "/api/v3/", "HEAD": "/api/v3/", "POST": "/api/v3/repos/team/a"}[method]
		twice, _ := url.PathUnescape(u.Path)
		for _, read := range []string{u.Path, twice} {
			if read != "" && (want == "" || !strings.HasPrefix(strings.ToLower(path.Clean(read))+"/", want)) {
				t.Errorf("%s %s is allowed, and may mean %s", method, target, read)
			}
		}
	})
}

var (
	one, two, none = strings.Repeat("1", 40), strings.Repeat("2", 40), strings.Repeat("0", 40)
	goodPush       = packet("shallow "+one) + packet(one+" "+two+" refs/heads/main\x00 report-status side-band-64k") + packet(one+" "+none+" refs/tags/v1\n") + Flush
)

func TestPush(t *testing.T) {
	in := strings.NewReader(goodPush + "PACK")
	p, err := ReadPush(in)
	if err != nil || string(p.Raw) != goodPush || in.Len() != 4 || len(p.Refs) != 2 || !IsZero(p.Refs[1].New) {
		t.Fatalf("%+v, %v", p, err)
	}
	report := packet("unpack ok\n") + packet("ok refs/heads/main\n") + packet("ng refs/tags/v1 no\n") + Flush
	// A hook's output comes on the second band, and counts for nothing.
	answer := packet("\x02"+packet("ok refs/tags/v1\n")) + packet("\x01"+report[:20]) + packet("\x01"+report[20:]) + Flush
	if refs := p.Outcome([]byte(answer)); !refs[0].Accepted || refs[1].Accepted {
		t.Errorf("%+v", refs)
	}
	for _, bad := range []string{
		"", "zzzz", "0001", "0004", goodPush[:60], packet("push-cert\x00"), packet(one+" "+two+" HEAD") + Flush,
		packet(one+" "+two+" refs/heads//main") + Flush, packet(one+" "+two+" refs/heads/x/../main") + Flush,
		packet(one+" "+two+" refs/heads/main\n\n") + Flush, packet(strings.Repeat("A", 40)+" "+two+" refs/heads/main") + Flush,
		strings.Repeat(packet("shallow "+one), 100_000) + Flush,
	} {
		if p, err := ReadPush(strings.NewReader(bad)); err == nil {
			t.Errorf("%.80q: %+v", bad, p.Refs)
		}
	}
}

func TestPushKeepsLittleMoreThanItsBytes(t *testing.T) {
	sent := strings.Repeat(packet("shallow "+one+"\x00"+strings.Repeat("a ", 30_000)), 60) + Flush
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	p, err := ReadPush(strings.NewReader(sent))
	runtime.GC()
	runtime.ReadMemStats(&after)
	if kept := int64(after.HeapAlloc) - int64(before.HeapAlloc); err != nil || kept > 3*int64(len(p.Raw)) {
		t.Errorf("%d bytes are kept for %d: %v", kept, len(sent), err)
	}
}

// What is passed on is exactly what was judged, and a refusal accepts nothing.
func FuzzPush(f *testing.F) {
	f.Add([]byte(goodPush + "PACK"))
	f.Add([]byte(packet("# service=git-upload-pack\n") + Flush + packet(one+" HEAD\x00symref=HEAD:refs/heads/main\n")))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = DefaultBranch(bytes.NewReader(data))
		in := bytes.NewReader(data)
		p, err := ReadPush(in)
		if err != nil {
			return
		}
		rest, _ := io.ReadAll(in)
		commands := 0
		for _, line := range packets(p.Raw) {
			if !bytes.HasPrefix(line, []byte("shallow ")) {
				commands++
			}
		}
		if string(p.Raw)+string(rest) != string(data) || commands != len(p.Refs) {
			t.Errorf("%q: %+v", data, p)
		}
		p.Outcome(rest)
		for _, ref := range p.Outcome(p.Refusal(nil)) {
			if ref.Accepted || !bytes.Contains(p.Refusal(nil), []byte("ng "+ref.Name+" ")) {
				t.Errorf("%+v", ref)
			}
		}
	})
}

func TestParents(t *testing.T) {
	commit := "tree " + none + "\nparent " + one + "\nauthor a\nparent " + two + "\ncommitter c\n\nparent " + two + "\n"
	if got := Parents([]byte(commit)); len(got) != 1 || got[0] != one {
		t.Error(got)
	}
	for payload, want := range map[string]string{
		commit: "commit", "object " + one + "\ntype commit\ntag v1\n\n": "tag",
		"I owe you": "", "tree x\nauthor a\ncommitter c\n": "", "tree " + one + "\n\nauthor a\ncommitter c\n": "", "certificate version 0.1\n": "",
	} {
		if got := Signable([]byte(payload)); got != want {
			t.Errorf("%q: %q", payload, got)
		}
	}
}

const comment = `[{"Name":"addComment","Input":{"subjectId":"A"}}]`

// calls maps a body to its mutations, or to "" if it is refused.
var calls = map[string]string{
	`{"query":"{ viewer { login } } # a comment"}`:                                                             "null",
	`{"query":"query { mutation: viewer { login } }"}`:                                                         "null",
	`{"query":"mutation($i: I!) { addComment(input: $i) { x } }","variables":{"i":{"subjectId":"A"}}}`:         comment,
	`{"query":"mutation($s: ID!) { x: addComment(input: {subjectId: $s}) { x } }","variables":{"s":"A"}}`:      comment,
	`{"query":"query Q { a } mutation M { addComment(input: {subjectId: \"A\"}) { x } }","operationName":"Q"}`: comment,
	`{"query":"{ a }","QUERY":"mutation { addComment(input: {subjectId: \"A\"}) { x } }"}`:                     comment,
	`{"query":"mutation { a(input: {event: APPROVE}) b }"}`:                                                    `[{"Name":"a","Input":{"event":"APPROVE"}},{"Name":"b","Input":{}}]`,

	`[{"query":"{ a }"}]`: "", `{"query":"{ a"}`: "",
	`{"query":"mutation { ...F } fragment F on Mutation { a }"}`:                     "",
	`{"query":"mutation { ... on Mutation { a } }"}`:                                 "",
	`{"query":"mutation { a(input: {id: \"A\", id: \"B\"}) }"}`:                      "",
	`{"query":"mutation { a(input: {id: \"A\"}, input: {id: \"B\"}) }"}`:             "",
	`{"query":"mutation($e: E = APPROVE) { a(input: {event: $e}) }"}`:                "",
	`{"query":"{ a } #\u2028 mutation { b }"}`:                                       "",
	`{"query":"` + strings.Repeat("{a", 50_000) + strings.Repeat("}", 50_000) + `"}`: "",
}

func TestReadCall(t *testing.T) {
	for body, want := range calls {
		var got []byte
		call, err := ReadCall([]byte(body))
		if err == nil {
			got, _ = json.Marshal(call.Mutations)
		}
		if string(got) != want {
			t.Errorf("%.100s: got %s, %v", body, got, err)
		}
	}
}

// The body that is passed on asks for what was judged.
func FuzzReadCall(f *testing.F) {
	for body := range calls {
		f.Add([]byte(body[:min(len(body), 300)]))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		call, err := ReadCall(body)
		if err != nil {
			return
		}
		again, err := ReadCall(call.Body)
		if err != nil || !reflect.DeepEqual(again.Mutations, call.Mutations) {
			t.Errorf("%s became %s: %v", body, call.Body, err)
		}
	})
}

func FuzzReadSSH(f *testing.F) {
	f.Add("-o|SendEnv=GIT_PROTOCOL|-p|22|git@host|git-upload-pack 'a'\\''b'")
	f.Add("host|sh -c 'id'")
	f.Fuzz(func(t *testing.T, line string) {
		if _, service, err := ReadSSH(strings.Split(line, "|")); err == nil && (!strings.HasPrefix(service, "git-") || strings.ContainsAny(service, " ;'$")) {
			t.Errorf("%q runs %q", line, service)
		}
	})
}
