// Package memory keeps what the hooks remember between calls. It lives in the
// user's state folder, where a confined command cannot reach it, never in the
// project.
//
// A fact is one small file, so parallel hooks need no lock and a look-up is a
// single system call.
package memory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/crate/internal/document"
)

// Canary is the session id of quellis doctor's trial calls, which leave no trace.
const Canary = "quellis-doctor"

// A Session holds the facts about one conversation with a client. Keys are any
// text; start them with a word of your own, such as "met:" or "blocked:".
type Session struct {
	dir    string
	err    error             // why there is no state folder
	memory map[string]string // set instead of dir for a session that is not stored
}

// Open names the session with the client's id. It touches no file. With no id,
// or the canary's, nothing is stored.
func Open(id string) *Session {
	if id == "" || id == Canary {
		return Scratch()
	}
	home, err := Home()
	return &Session{dir: filepath.Join(home, "sessions", fileName(id)), err: err}
}

// Scratch returns a session that lasts as long as the value, for one goroutine.
func Scratch() *Session { return &Session{memory: map[string]string{}} }

// Get returns the value of a fact, and whether there is one.
func (s *Session) Get(key string) (string, bool) {
	if s.memory != nil || s.err != nil {
		value, ok := s.memory[key]
		return value, ok
	}
	data, err := os.ReadFile(s.path(key))
	return string(data), err == nil
}

// Has reports whether the fact is known.
func (s *Session) Has(key string) bool {
	_, ok := s.Get(key)
	return ok
}

// Put records a fact, replacing an earlier value.
func (s *Session) Put(key, value string) error {
	if s.memory != nil {
		s.memory[key] = value
		return nil
	}
	return s.store(func() error { return document.ReplaceFile(s.path(key), 0o600, []byte(value)) })
}

// Once records a fact with no value and reports whether it is new. Of several
// hooks that race, one gets true; after an error, none does.
func (s *Session) Once(key string) (bool, error) {
	if s.memory != nil {
		known := s.Has(key)
		if !known {
			s.memory[key] = ""
		}
		return !known, nil
	}
	err := s.store(func() error { return create(s.path(key)) })
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	return err == nil, err
}

// Forget removes a fact, if it is known.
func (s *Session) Forget(key string) error {
	if !s.Has(key) {
		return nil
	}
	if s.memory != nil {
		delete(s.memory, key)
		return nil
	}
	if err := os.Remove(s.path(key)); !errors.Is(err, fs.ErrNotExist) {
		return wrap(err)
	}
	return nil
}

// Guard marks the session as guarded, at its start.
func (s *Session) Guard(project string) error { return s.Put("guarded", project) }

func (s *Session) path(key string) string { return filepath.Join(s.dir, fileName(key)) }

// store runs write, and again after making the session's folder if need be. A
// new session is also the moment at which old ones go.
func (s *Session) store(write func() error) error {
	if s.err != nil {
		return s.err
	}
	err := write()
	if errors.Is(err, fs.ErrNotExist) {
		prune(filepath.Dir(s.dir), maxSessions)
		if err = os.MkdirAll(s.dir, 0o700); err == nil {
			err = write()
		}
	}
	return wrap(err)
}

func create(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot keep state (set QUELLIS_HOME to a writable folder): %w", err)
}
