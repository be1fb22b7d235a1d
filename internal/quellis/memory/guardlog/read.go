package guardlog

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// Read returns the entries for the project at root, oldest first, and the
// number of lines that were not entries.
func Read(root string) (entries []Entry, skipped int, err error) {
	if dir, err := sharedDir(false); err == nil {
		defer dir.Close()
		if entries, skipped, err = readDir(dir); err != nil {
			return nil, 0, err
		}
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Project != root })
	if dir, err := projectDir(root); err == nil {
		defer dir.Close()
		own, bad, err := readDir(dir)
		if err != nil {
			return nil, 0, err
		}
		entries, skipped = append(entries, own...), skipped+bad
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Timestamp, b.Timestamp) })
	return entries, skipped, nil
}

func readDir(dir *os.File) (entries []Entry, skipped int, err error) {
	for _, name := range []string{olderName, fileName} {
		f, _, err := openIn(dir, name, os.O_RDONLY)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, 0, err
		}
		more, bad, err := parse(f)
		if err = errors.Join(err, f.Close()); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", f.Name(), err)
		}
		entries, skipped = append(entries, more...), skipped+bad
	}
	return entries, skipped, nil
}

func parse(r io.Reader) (entries []Entry, skipped int, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxBytes)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		var e Entry
		switch {
		case len(line) == 0:
		case json.Unmarshal(line, &e) != nil || e.Trigger == "":
			skipped++
		case e.Schema != Schema:
			return nil, 0, fmt.Errorf("holds a %q line and this version reads %s; upgrade the tools", e.Schema, Schema)
		default:
			entries = append(entries, e)
		}
	}
	return entries, skipped, lines.Err()
}

// UnbackedClaims picks the claims that the stop hook blocked at or after since.
// Match is the claim, and Trigger its gate.
func UnbackedClaims(entries []Entry, since time.Time) (claims []Entry) {
	for _, e := range entries {
		at, _ := time.Parse(time.RFC3339, e.Timestamp) // an entry with no time is older than any
		if e.Hook == "Stop" && e.Event == Blocked && !at.Before(since.Truncate(time.Millisecond)) {
			claims = append(claims, e)
		}
	}
	return claims
}
