package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
)

// shareFiles gathers what goes under share/, which is the same on every platform.
func shareFiles(bin, release string) (fs.FS, error) {
	share := fstest.MapFS{}
	add := func(name, text string) { share[name] = &fstest.MapFile{Data: []byte(text)} }
	programs, err := os.ReadDir(bin)
	if err != nil {
		return nil, err
	}
	for _, program := range programs {
		c, err := describe(bin, program.Name())
		if err != nil {
			return nil, err
		}
		page, err := os.ReadFile("docs/" + c.name + ".md")
		if err != nil {
			return nil, err
		}
		add("man/man1/"+c.name+".1", manual(c, string(page), release))
		add("bash-completion/completions/"+c.name, bashCompletion(c))
		add("zsh/site-functions/_"+c.name, zshCompletion(c))
		add("fish/vendor_completions.d/"+c.name+".fish", fishCompletion(c))
	}
	notices, err := licences()
	add("doc/crate-quellis/THIRD-PARTY", notices)
	return share, errors.Join(err,
		copyInto(share, "crate-quellis", "plugin", ".claude-plugin"),
		copyInto(share, "doc/crate-quellis", "README.md", "LICENSE", "docs"))
}

func copyInto(share fstest.MapFS, dir string, sources ...string) (err error) {
	for _, source := range sources {
		err = errors.Join(err, filepath.WalkDir(source, func(name string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() {
				return err
			}
			info, err := d.Info()
			if err != nil {
				return err
			}
			data, err := os.ReadFile(name)
			share[path.Join(dir, name)] = &fstest.MapFile{Data: data, Mode: info.Mode()}
			return err
		}))
	}
	return err
}

// licences quotes the terms of each module that is linked into the tools.
// Linux's set holds that of macOS.
func licences() (string, error) {
	out, err := output([]string{"GOWORK=off", "GOOS=linux"}, "go", "list", "-deps", "-f",
		"{{if .Standard}}Go {{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}", "./...")
	if err != nil {
		return "", err
	}
	var notices strings.Builder
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(out))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		for _, pattern := range []string{"LICEN*", "COPYING*", "NOTICE*"} {
			files, _ := filepath.Glob(filepath.Join(dir, pattern))
			for _, file := range files {
				text, err := os.ReadFile(file)
				if err != nil {
					return "", err
				}
				fmt.Fprintf(&notices, "==== %s: %s\n\n%s\n", module, filepath.Base(file), text)
			}
		}
	}
	return notices.String(), nil
}
