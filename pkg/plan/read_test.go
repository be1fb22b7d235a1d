package plan_test

import (
	"bytes"
	"flag"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"example.com/crate/pkg/plan"
)

const head = `{"schema": "plan.v1", "workspace": "/src/app"`

func TestReadRefuses(t *testing.T) {
	t.Setenv("HOME", "/home/dana")
	for input, want := range map[string]string{
		"":                       "pipe one in from crate-plan",
		" \n":                    "the input is empty",
		head:                     "cut off",
		"Profile  build":         "not a plan.v1 document in JSON",
		"[1]":                    `it has no "schema"`,
		"null":                   `it has no "schema"`,
		`{"schema":"result.v1"}`: `its schema is "result.v1"`,

		`{"schema":"plan.v2","new":1}`:                   "plan.v2 is newer",
		`{"schema":"plan.v1"}`:                           "workspace",
		`{"schema":"plan.v1","workspace":"/"}`:           "/ cannot be the workspace",
		`{"schema":"plan.v1","workspace":"/home/dana/"}`: "the home folder",
		`{"schema":"plan.v1","workspace":"/home"}`:       "holds the home folder",

		head + ",\n" + `"filesystem": {"wirte": []}}`:                               `line 2: unknown key "wirte"; the nearest valid key is "write"`,
		head + `, "deny": []}`:                                                      `it belongs under "filesystem"`,
		head + `, "filesystem": {"read": ["src"]}}`:                                 `"src" is not an absolute path`,
		head + `, "filesystem": {"read": "/usr"}}`:                                  "it takes a list",
		head + `, "filesystem": {"deny": ["/a/["]}}`:                                "not a valid glob",
		head + `, "mode": "copy"}`:                                                  "use direct or replica",
		head + `, "network": {"mode": "all"}}`:                                      "unknown network mode",
		head + `, "network": {"mode": "open", "hosts": ["a.b"]}}`:                   "needs the mode filtered",
		head + `, "network": {"mode": "loopback", "ports": [70000]}}`:               "fits uint16",
		head + `, "network": {"mode": "filtered", "hosts": ["*example.com"]}}`:      "is not a host",
		head + `, "network": {"mode": "filtered", "hosts": ["http://a.b"]}}`:        "no scheme",
		head + `, "limits": {"processes": -1}}`:                                     "limits.processes",
		head + `, "cache": {"dir": "/c", "seeds": [{"from": "/a", "to": "../x"}]}}`: "inside the cache",
		head + `, "profile": "` + strings.Repeat("x", plan.MaxSize) + `"}`:          "larger than the limit",
		strings.Repeat("[", 100_000):                                                "exceeded max depth",
	} {
		_, _, err := plan.Read(strings.NewReader(input))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.90q: got %v, want one line with %q", input, err, want)
		}
	}
}

func TestLeftOutKeysAreTight(t *testing.T) {
	p, _, err := plan.Read(strings.NewReader("\ufeff" + head + "}\r\n"))
	if err != nil || p.Mode != plan.Direct || p.Network.Mode != plan.None || p.Environment.KeepSecrets {
		t.Fatalf("%+v, %v", p, err)
	}
}

func TestRestLosesOneLineEnd(t *testing.T) {
	for after, want := range map[string]string{"": "", "\n": "", "\r\nx": "x", "\n\nx": "\nx", "x\n": "x\n", "\rx": "\rx"} {
		for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.DataErrReader} {
			_, rest, err := plan.Read(wrap(strings.NewReader(head + "}" + after)))
			if err != nil {
				t.Fatal(err)
			}
			if got, _ := io.ReadAll(rest); string(got) != want {
				t.Errorf("after %q: got %q, want %q", after, got, want)
			}
		}
	}
}

func TestReadDoesNotWaitForMore(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	go func() { _, _ = io.WriteString(w, head+"}") }()
	if _, _, err := plan.Read(r); err != nil {
		t.Fatal(err)
	}
}

func TestWriteThenRead(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	path := rapid.Map(rapid.StringMatching(`[^/\x00.][^/\x00]{0,8}`), func(s string) string { return "/src/" + s })
	rapid.Check(t, func(t *rapid.T) {
		want := &plan.Plan{Schema: plan.Schema, Workspace: path.Draw(t, "workspace"), Mode: plan.Replica, Network: plan.Network{Mode: plan.Open}}
		want.Filesystem.Read = rapid.SliceOf(path).Draw(t, "read")
		input := rapid.SliceOf(rapid.Byte()).Draw(t, "input")
		var pipe bytes.Buffer
		if err := want.Write(&pipe); err != nil {
			t.Fatal(err)
		}
		pipe.Write(input)
		got, rest, err := plan.Read(&pipe)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v", got, err)
		}
		if after, _ := io.ReadAll(rest); !bytes.Equal(after, input) {
			t.Fatalf("the command's input became %q", after)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(head + `, "network": {"mode": "filtered", "hosts": ["*.A.b."], "ports": [1]}, "filesystem": {"read": ["/a/../b"], "deny": ["/**"]}}`)
	f.Add(head + `, "cache": {"dir": "/c", "seeds": [{"from": "/a", "to": "b", "mach": []}]}, "environment": {"set": {"A": "b"}}}`)
	f.Fuzz(func(t *testing.T, input string) {
		p, _, err := plan.Read(strings.NewReader(input))
		if err != nil {
			return
		}
		var first, second bytes.Buffer
		_ = p.Write(&first)
		again, _, err := plan.Read(bytes.NewReader(first.Bytes()))
		if err != nil {
			t.Fatalf("a plan that was accepted is refused once written: %v", err)
		}
		_ = again.Write(&second)
		if first.String() != second.String() {
			t.Fatalf("%s\nbecame\n%s", &first, &second)
		}
	})
}
