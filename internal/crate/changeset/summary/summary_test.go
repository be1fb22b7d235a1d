package summary

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"example.com/crate/pkg/snapshot"
)

// changes reads words such as "+dir/", "~file" and "-dir/old*30", which is 30 files.
func changes(words string) (list []snapshot.Change) {
	for word := range strings.FieldsSeq(words) {
		path, times, _ := strings.Cut(word[1:], "*")
		n, stat := 1, snapshot.Stat{Exists: true}
		_, _ = fmt.Sscan(times, &n)
		if dir, ok := strings.CutSuffix(path, "/"); ok {
			path, stat.Mode = dir, fs.ModeDir
		}
		sides := map[byte][2]snapshot.Stat{'+': {{}, stat}, '~': {stat, stat}, '-': {stat, {}}}[word[0]]
		for i := range n {
			list = append(list, snapshot.NewChange(strings.ReplaceAll(path, "#", fmt.Sprint(i)), sides[0], sides[1]))
		}
	}
	return list
}

func TestLine(t *testing.T) {
	for words, want := range map[string]string{
		"":                                     "",
		"+build/ +build/app ~main.c":           "+build/app, ~main.c",
		"+empty/":                              "+empty/",
		"+node_modules/ +node_modules/#*30000": "+node_modules/ (30000 files)",
		"~node_modules/a/b":                    "~node_modules/ (1 file)",
		"-src/ -src/#*20 ~src.txt":             "-src/ (20 files), ~src.txt",
		"~a/b/c/#*20 +a/b/c/new ~a/x":          "~a/b/c/* (1 created, 20 modified), ~a/x",
		"~src/#/a*20":                          "~src/ (20 files)",
		"+#*100 ~dir/a":                        "~dir/a, +* (100 files)",
		"+a +b +c +d +e":                       "+a, +b, +c and 2 more",
		"+x\x1b":                               `+x\x1b`,
	} {
		if got := Line(changes(words)); got != want {
			t.Errorf("%q: got %q, want %q", words, got, want)
		}
	}
}

func TestGroupsHoldEveryFileOnce(t *testing.T) {
	list := changes("+#*50 ~a/#*5 +a/b/ +a/b/#*300 -a/c/#/x*14 ~z/y/x")
	seen := map[string]int{}
	for _, g := range Groups(list) {
		for _, c := range g.Changes {
			seen[c.Path]++
		}
	}
	for _, c := range list {
		if seen[c.Path] != 1 {
			t.Errorf("%s is in %d groups", c.Path, seen[c.Path])
		}
	}
}
