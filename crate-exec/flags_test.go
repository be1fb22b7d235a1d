package main

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestTheShortcutReadsAsKongDoes(t *testing.T) {
	defer func(args []string) { os.Args = args }(os.Args)
	for line, usual := range map[string]bool{
		"-- make":                           true,
		"-q -- make -q --profile x -- y":    true,
		"--profile build --quiet -- --":     true,
		"--profile a --profile b -- make":   true,
		"--quiet make":                      false,
		"--profile build --replica -- make": false,
		"--quiet --":                        false,
	} {
		words := strings.Fields(line)
		os.Args = append([]string{"crate-exec"}, words...)
		var want runFlags
		tool.Parse(&want)
		got, ok := usualRun(words)
		if ok != usual || ok && !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", line, got, ok, want)
		}
	}
}
