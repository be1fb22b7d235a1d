package gobuild

import (
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"example.com/crate/internal/document"
)

// A store is a folder in go's own layout, so that a go too old for GOCACHEPROG
// can share it: "ACTION-a" names an output, and "OUTPUT-d" holds it.
type store string

type entry struct {
	output []byte
	size   int64
	time   time.Time
	path   string
}

// go's own periods: it notes a use at most hourly, and daily drops what went unused for five days.
const (
	useInterval  = time.Hour
	trimInterval = 24 * time.Hour
	keepUnused   = 5 * 24 * time.Hour
)

func (s store) path(id, kind string) string {
	return filepath.Join(string(s), id[:min(2, len(id))], id+"-"+kind)
}

// find treats anything unexpected as a miss, which only costs a compilation.
func (s store) find(action string) (e entry, ok bool) {
	line, err := os.ReadFile(s.path(action, "a"))
	if err != nil {
		return e, false
	}
	var named string
	var nanoseconds int64
	if _, err := fmt.Sscanf(string(line), "v1 %s %x %d %d", &named, &e.output, &e.size, &nanoseconds); err != nil || named != action {
		return e, false
	}
	e.time, e.path = time.Unix(0, nanoseconds), s.path(hex.EncodeToString(e.output), "d")
	return e, holds(e.path, e.size)
}

// add calls fill only for a new output, since an output's name is the hash of its content.
func (s store) add(action, output string, size int64, fill func(io.Writer) error) (path string, err error) {
	path, now := s.path(output, "d"), time.Now()
	if !holds(path, size) || os.Chtimes(path, now, now) != nil {
		if err := write(path, fill); err != nil {
			return "", err
		}
	}
	return path, write(s.path(action, "a"), func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "v1 %s %s %20d %20d\n", action, output, size, now.UnixNano())
		return err
	})
}

func holds(path string, size int64) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == size
}

func write(path string, fill func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return document.ReplaceWith(path, 0o644, fill)
}

func (s store) markUsed(action string, e entry) {
	now := time.Now()
	for _, path := range []string{s.path(action, "a"), e.path} {
		if info, err := os.Stat(path); err == nil && now.Sub(info.ModTime()) > useInterval {
			_ = os.Chtimes(path, now, now)
		}
	}
}

// trim does the housekeeping that go leaves to a cache program.
func (s store) trim(now time.Time) {
	note := filepath.Join(string(s), "trim.txt")
	if info, err := os.Stat(note); err == nil && now.Sub(info.ModTime()) < trimInterval {
		return
	}
	_ = os.WriteFile(note, strconv.AppendInt(nil, now.Unix(), 10), 0o644)
	for folder := range 256 {
		dir := fmt.Sprintf("%s/%02x", s, folder)
		entries, _ := os.ReadDir(dir)
		for _, file := range entries {
			if info, err := file.Info(); err == nil && now.Sub(info.ModTime()) > keepUnused+useInterval {
				_ = os.RemoveAll(filepath.Join(dir, file.Name()))
			}
		}
	}
}
