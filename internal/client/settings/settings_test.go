package settings

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/tailscale/hujson"
)

type entry struct {
	Run string `json:"run"`
}

var edits = []struct{ name, before, after string }{
	{"empty", "{}\n", "{\n  \"a\": [\n    {\n      \"run\": \"x&y\"\n    }\n  ]\n}\n"},
	{"one line", `{"z":1e400,"n":12345678901234567890123}`, `{"z":1e400,"n":12345678901234567890123,"a":[{"run":"x&y"}]}`},
	{"tabs, CRLF, BOM", bom + "{\r\n\t\"z\": \"\\u00e9\"\r\n}",
		bom + "{\r\n\t\"z\": \"\\u00e9\",\r\n\t\"a\": [\r\n\t\t{\r\n\t\t\t\"run\": \"x&y\"\r\n\t\t}\r\n\t]\r\n}"},
	{"comments", "// top\n{\n \"a\": [\n  1 // one\n ]\n /* end */\n}\n",
		"// top\n{\n \"a\": [\n  1, // one\n  {\n   \"run\": \"x&y\"\n  }\n ]\n /* end */\n}\n"},
	{"inline array", "{\n    \"a\": [1, 2]\n}\n", "{\n    \"a\": [1, 2,{\"run\":\"x&y\"}]\n}\n"},
	{"trailing comma", `{"a":[1,],}`, `{"a":[1,{"run":"x&y"},],}`},
	{"the last of equal keys counts", `{"a":[1],"a":[2]}`, `{"a":[1],"a":[2,{"run":"x&y"}]}`},
}

func removeLast(f *File) {
	items := f.Root.Get("a").Items()
	f.Remove(items[len(items)-1])
}

func TestAppendThenRemove(t *testing.T) {
	for _, c := range edits {
		t.Run(c.name, func(t *testing.T) {
			f, err := parse([]byte(c.before))
			if err != nil {
				t.Fatal(err)
			}
			if err := f.Append(entry{"x&y"}, "a"); err != nil || string(f.bytes()) != c.after {
				t.Fatalf("appended: %q, %v\nwant      %q", f.bytes(), err, c.after)
			}
			if f, err = parse(f.bytes()); err != nil {
				t.Fatal(err)
			}
			removeLast(f)
			if string(f.bytes()) != c.before {
				t.Errorf("removed: %q\nwant     %q", f.bytes(), c.before)
			}
		})
	}
}

func TestRemoveKeepsComments(t *testing.T) {
	for before, want := range map[string]string{
		"{\"a\":[ // mine\n1]}":       "{\"a\":[ // mine\n]}",
		"{\"a\":[0 /* x */, 1]}":      "{\"a\":[0 /* x */ ]}",
		"{\"a\":[1],\n// b\n\"b\":2}": "{\n// b\n\"b\":2}",
	} {
		f, _ := parse([]byte(before))
		removeLast(f)
		if string(f.bytes()) != want {
			t.Errorf("%q became %q, want %q", before, f.bytes(), want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"a\": }":                        "line 2",
		"[]":                                 "not a JSON object",
		"\xff\xfe{\x00}\x00":                 "UTF-8",
		`{"a":{}}`:                           `"a" must be [...]`,
		strings.Repeat("[", maxBrackets+1):   "too large",
		strings.Repeat(" ", maxBytes) + "{}": "too large",
	} {
		f, err := parse([]byte(content))
		if err == nil {
			err = f.Append(1, "a")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", content, err, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSaveKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "real"), filepath.Join(dir, "link")
	must(t, os.WriteFile(target, []byte(`{"z":1}`), 0o600))
	must(t, os.Chmod(target, 0o666))
	must(t, os.Symlink("real", link))
	f, err := Load(link)
	must(t, err)
	must(t, f.Set("v", "env", "K"))
	must(t, f.Save())
	data, _ := os.ReadFile(target)
	info, _ := os.Lstat(target)
	if string(data) != `{"z":1,"env":{"K":"v"}}` || info.Mode() != 0o666 {
		t.Errorf("the target holds %s with mode %v", data, info.Mode())
	}
}

func TestSaveSparesAnEditMadeMeanwhile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.json")
	f, err := Load(path)
	must(t, err)
	must(t, f.Set("v", "k"))
	must(t, os.WriteFile(path, []byte(`{"mine":1}`), 0o600))
	if err := f.Save(); err == nil {
		t.Error("the other edit was overwritten")
	}
}

func TestLoadRefusesAFIFO(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.json")
	must(t, syscall.Mkfifo(path, 0o600))
	if _, err := Load(path); err == nil {
		t.Error("a FIFO was read")
	}
}

func meaning(t *testing.T, data []byte) (v map[string]json.RawMessage) {
	tree, err := hujson.Parse([]byte(strings.TrimPrefix(string(data), bom)))
	must(t, err)
	tree.Minimize()
	must(t, json.Unmarshal(tree.Pack(), &v))
	return v
}

// Whatever parses can take an entry and give it back, with its meaning and
// its forms as they were.
func FuzzEdit(f *testing.F) {
	for _, c := range edits {
		f.Add([]byte(c.before))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		original, err := parse(data)
		if err != nil || len(data) > 5000 || original.Root.Get("a").Exists() && original.Root.Get("a").Items() == nil {
			return
		}
		file, _ := parse(data)
		must(t, file.Append(entry{"x"}, "a"))
		file, err = parse(file.bytes())
		must(t, err)
		removeLast(file)
		if !reflect.DeepEqual(meaning(t, file.bytes()), meaning(t, original.bytes())) {
			t.Fatalf("%q became %q", data, file.bytes())
		}
		for _, form := range []Form{BOM, Comment, TrailingComma} {
			if file.Has(form) != original.Has(form) {
				t.Fatalf("%s: %q became %q", form, data, file.bytes())
			}
		}
	})
}
