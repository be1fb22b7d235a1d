package snapshot

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/crate/internal/testtree"
)

func encode(t testtree.T, write func(io.Writer) error) *bytes.Buffer {
	var b bytes.Buffer
	must(t, write(&b))
	if !json.Valid(b.Bytes()) {
		t.Fatalf("not JSON: %s", &b)
	}
	return &b
}

func TestDocumentsRoundTrip(t *testing.T) {
	dir := testtree.Dir(t)
	rapid.Check(t, func(t *rapid.T) {
		root, err := os.MkdirTemp(dir, "")
		must(t, err)
		testtree.Edit(t, root, 20, false)
		before := take(t, root, Options{})
		read, err := Read(encode(t, before.Write))
		must(t, err)
		if !slices.Equal(slices.Collect(read.All()), slices.Collect(before.All())) {
			t.Fatalf("the snapshot came back changed")
		}
		testtree.Edit(t, root, 8, false)
		diff := since(t, read)
		again, err := ReadDiff(encode(t, diff.Write))
		must(t, err)
		if !reflect.DeepEqual(diff, again) {
			t.Fatalf("wrote %+v, read %+v", diff, again)
		}
	})
}

const (
	entry          = `"type":"file","mode":"0644"}`
	sampleSnapshot = `{"schema":"snapshot.v1","root":"/p","entries":[{"path":"a","type":"folder","mode":"0755"},{"path":"a/b",` + entry + `]}`
	sampleDiff     = `{"schema":"fs-diff.v1","root":"/p","changes":[{"path":"x","path_base64":"/w==","kind":"created"}]}`
)

func TestDiffAsOtherToolsSaveIt(t *testing.T) {
	for _, doc := range []string{
		sampleDiff,
		strings.Replace(sampleDiff, `"schema":"fs-diff.v1",`, "", 1),
		"\ufeff" + strings.ReplaceAll(sampleDiff, ",", ",\r\n  ") + "\r\n\r\n",
		`{"changes":[{"kind":"created","later":1,"path":"x","path_base64":"/w=="}],"later":{},"root":"/p","schema":"fs-diff.v1"}`,
	} {
		d, err := ReadDiff(strings.NewReader(doc))
		must(t, err)
		if len(d.Changes) != 1 || d.Root != "/p" || d.Changes[0].Path != "\xff" || !d.Changes[0].After.Mode.IsRegular() {
			t.Errorf("%s: got %+v", doc, d)
		}
	}
}

func TestBadDocuments(t *testing.T) {
	snapshotOf := func(entries string) string { return `{"schema":"snapshot.v1","root":"/p","entries":[` + entries + `]}` }
	for doc, want := range map[string]string{
		"":                                     "empty",
		sampleSnapshot[:70]:                    "cut off",
		sampleSnapshot[:len(sampleSnapshot)-1]: "cut off",
		sampleSnapshot + sampleSnapshot:        "more text",
		"hello":                                "not a snapshot.v1",
		"[]":                                   "not a snapshot.v1",
		"{}":                                   "not a snapshot.v1",
		sampleDiff:                             "fs-diff.v1",
		`{"schema":"snapshot.v2"}`:             "snapshot.v2",
		`{"schema":"snapshot.v1","root":"/"}`:  `"entries" is missing`,
		`{"schema":"snapshot.v1","root":"p","entries":[]}`:                   "absolute",
		snapshotOf(`{"path":"../x",` + entry):                                "clean relative",
		snapshotOf(`{"path":"/x",` + entry):                                  "clean relative",
		snapshotOf(`{"path":"x","path_base64":"Li4=",` + entry):              "clean relative",
		snapshotOf(`{"path":"a/b",` + entry):                                 "out of order",
		snapshotOf(`{"path":"a",` + entry + `,{"path":"a",` + entry):         "out of order",
		snapshotOf(`{"path":"a","type":"door","mode":"0644"}`):               "door",
		snapshotOf(`{"path":"a","type":"file","mode":"rwx"}`):                "octal",
		snapshotOf(`{"path":"` + strings.Repeat("d/", 5000) + `x",` + entry): "deep",
		snapshotOf(`{"path":"` + strings.Repeat("x", maxValue+1e5)):          "limit",
		`{"x":` + strings.Repeat("[", 1e5):                                   "depth",
	} {
		if _, err := Read(strings.NewReader(doc)); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 400 {
			t.Errorf("%.90s: got %.400v, want %q", doc, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sampleSnapshot)
	f.Fuzz(func(t *testing.T, doc string) {
		s, err := Read(strings.NewReader(doc))
		if err != nil {
			return
		}
		again, err := Read(encode(t, s.Write))
		must(t, err)
		expect(t, Compare(s, again))
		for e := range s.All() {
			if again.Lookup(e.Path) != e.Stat {
				t.Fatalf("%q is lost", e.Path)
			}
		}
	})
}

func FuzzReadDiff(f *testing.F) {
	f.Add(sampleDiff)
	f.Add(`{"schema":"fs-diff.v1","changes":[{"path":"a","kind":"modified","before":{` + entry + `}]}`)
	f.Fuzz(func(t *testing.T, doc string) {
		d, err := ReadDiff(strings.NewReader(doc))
		if err != nil {
			return
		}
		again, err := ReadDiff(encode(t, d.Write))
		must(t, err)
		if !slices.Equal(d.Changes, again.Changes) {
			t.Fatalf("wrote %+v, read %+v", d, again)
		}
		for _, c := range d.Changes {
			if strings.Contains("/"+c.Path+"/", "/../") || strings.HasPrefix(c.Path, "/") {
				t.Fatalf("%q leads out of the root", c.Path)
			}
		}
	})
}
