package config

import (
	"os"
	"reflect"
	"strings"
	"syscall"
	"testing"
)

type sample struct {
	Name     string `toml:"name"`
	Triggers []struct {
		ID    string   `toml:"id"`
		Paths []string `toml:"paths"`
	} `toml:"trigger"`
	Limits struct {
		Size int `toml:"size"`
	} `toml:"limits"`
	Env map[string]string `toml:"env"`
}

func TestDecodeRefuses(t *testing.T) {
	for input, want := range map[string]string{
		"# nmae = 1\nnmae = 'x'":                                  `f.toml:2: unknown key "nmae"; the nearest valid key is "name"`,
		"[[trigger]]\nid = 'a'\n[[trigger]]\nid = 'b'\npath = []": `f.toml:5: unknown key "path"; the nearest valid key is "paths"`,
		"\n[limit]\nsize = 1":                                     `f.toml:2: unknown key "limit"`,
		"name = 'x'\nlimits = { sise = 1 }":                       `f.toml:2: unknown key "sise"`,
		"size = 1":                                                `it belongs under "limits"`,
		"name = 'a'\nName = 'b'":                                  "keep one",
		"NAME = 'a'\nName = 'b'":                                  "keep one",
		"\nname = 1":                                              "f.toml:2: ",
		"[[trigger]]\npaths = 'x'":                                "f.toml:2: trigger.paths takes a list",
		"name = \n":                                               "f.toml:1: ",
		"\xff\xfen\x00a\x00":                                      "save it as UTF-8",
		"a = " + strings.Repeat("[", 1<<19):                       "nested deeper",
		strings.Repeat("a.", 1<<18) + "a = 1":                     "nested deeper",
		"a = " + strings.Repeat("{a = ", 1<<16):                   "nested deeper",
	} {
		err := Decode("f.toml", []byte(input), new(sample))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.60q: got %v, want one line with %q", input, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "name = '''[[[x.y'''\n[limits]\nsize = 3\n[env]\nhttp_proxy = 'a'\nHTTP_PROXY = 'b'\n"
	var want sample
	if err := Decode("f", []byte(clean), &want); err != nil || want.Limits.Size != 3 || len(want.Env) != 2 {
		t.Fatal(want, err)
	}
	for _, text := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n\r\n"), strings.Replace(clean, "[limits]\nsize", "[Limits]\n\tSIZE", 1),
		"# " + strings.Repeat("[.", 99) + "\n" + strings.TrimSpace(clean),
	} {
		path := t.TempDir() + "/f.toml"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var got sample
		if err := DecodeFile(path, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestReadFileRefusesAFIFOAndAHugeFile(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(dir+"/fifo", 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(dir+"/huge", make([]byte, MaxSize+1), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"fifo": "not a regular file", "huge": "larger than the limit", ".": "not a regular file"} {
		if _, err := ReadFile(dir + "/" + name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("name = \"\"\"a\\\"\"\"\"\n[[trigger]]\npaths = ['a', \"b\"] # c\n[env]\na.b = 'c'")
	f.Fuzz(func(t *testing.T, input string) {
		if err := Decode("f.toml", []byte(input), new(sample)); err != nil && !strings.HasPrefix(err.Error(), "f.toml") {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}
