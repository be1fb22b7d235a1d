package private

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/treecopy"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/scrub"
)

// A Start is one start of a client in its folder.
type Start struct {
	User   *User
	Folder *Folder
	// Model has its stand-ins. Endpoint is its first URL as the sandbox reaches it.
	Model    *Model
	Endpoint string
	// Hook is the program and arguments that every hook runs.
	Hook []string
	// Temp is the temp folder as the client sees it.
	Temp string
	// Rules say which of the variables in the settings are secrets.
	Rules plan.Environment
	// Readable reports whether the agent may read a path. Nothing else is copied in.
	Readable func(path string) bool

	// withheld names the secrets that were left out of the settings.
	withheld []string
	// exposed are the user's links that lead to where the agent can write.
	exposed []string
}

// Fill makes the folder ready, and returns lines for the user.
func (s *Start) Fill() (notes []string, err error) {
	if err := s.fill(); err != nil {
		return nil, fmt.Errorf("cannot prepare %s: %w", s.Folder.Dir, err)
	}
	if s.withheld != nil {
		names := slices.Compact(slices.Sorted(slices.Values(s.withheld)))
		notes = append(notes, "secrets were left out of the client's settings: "+text.Some(names)+"; `crate allow env NAME` lets the agent have one")
	}
	if s.exposed != nil {
		notes = append(notes, text.Some(s.exposed)+" leads to where the agent can write, so what it puts there also counts outside the sandbox")
	}
	return notes, nil
}

func (s *Start) fill() error {
	if err := os.Chmod(s.Folder.Dir, 0o700); err != nil {
		return err
	}
	dir, err := tree.Open(s.Folder.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	files := s.settings(dir)
	if err := s.Folder.empty(); err != nil {
		return err
	}
	for name, content := range files {
		if len(content) == 0 || s.Folder.LoggedIn() && matches(s.User.client.Agent.Login, name) && hasEntry(dir, name) {
			continue
		}
		data, err := encode(name, content)
		if err == nil {
			err = treecopy.WriteFile(data, dir, name, treecopy.Attrs{Perm: 0o600, Mtime: treecopy.Now})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, name := range s.User.matching(s.User.client.Agent.Carry) {
		err = errors.Join(err, s.carry(filepath.Join(s.User.dir, name), dir, name, 0))
	}
	return err
}

func hasEntry(dir tree.Dir, name string) bool {
	_, err := dir.Stat(name)
	return err == nil
}

// settings gives each file's content, by name. dir still holds those of the last start.
func (s *Start) settings(dir tree.Dir) map[string]table {
	files := map[string]table{}
	for _, f := range s.User.files {
		t := s.User.narrowed(f)
		s.withholdSecrets(f.Name, t)
		t, _ = rewrite(t, s.translate).(table)
		s.keepAnswers(t, f, dir)
		merge(t, s.given(f.Default), false)
		merge(t, s.given(f.Set), true)
		files[f.Name] = t
	}
	for _, f := range s.User.files {
		if f.Hooks {
			s.addHooks(files, f.Name)
		}
	}
	for place, value := range s.Model.standIns() {
		if name, path, inFile := strings.Cut(place, ":"); inFile {
			if files[name] == nil {
				files[name] = table{}
			}
			set(files[name], s.User.keys(path), value)
		}
	}
	return files
}

// translate makes one of the user's values hold inside.
func (s *Start) translate(value string) string {
	for _, f := range s.User.files {
		// The trust in a hook goes by the path of its file.
		if rest, ok := strings.CutPrefix(value, filepath.Join(s.User.dir, f.Trusts)+":"); ok && f.Trusts != "" {
			return filepath.Join(s.Folder.Dir, f.Trusts) + ":" + rest
		}
	}
	return strings.ReplaceAll(s.Model.hide(value), s.Model.URLs[0], s.Endpoint)
}

// withholdSecrets drops the variables, headers, tokens and passwords that the environment would have lost.
func (s *Start) withholdSecrets(name string, content table) {
	walk(strings.TrimPrefix(name, "."), content, func(key string, t table) {
		if strings.HasPrefix(key, "env_") { // its values are names of variables
			return
		}
		variables := key == "env" || strings.HasSuffix(key, "headers")
		var entries []string
		for name, value := range t {
			value, isText := value.(string)
			if !variables && (!isText || !text.EndsInAny(strings.ToLower(name), "token", "secret", "password", "apikey", "api_key")) {
				continue
			}
			// A reference to a variable is no secret, and the model's key has a stand-in.
			if !strings.Contains(value, "${") && !strings.HasPrefix(value, "$") && s.Model.hide(value) == value {
				entries = append(entries, name+"="+value)
			}
		}
		for _, name := range scrub.Env(entries, s.Rules).Removed {
			delete(t, name)
			s.withheld = append(s.withheld, name)
		}
	})
}

// The limits, in bytes, of a file that the agent has left behind, and of one answer in it.
const (
	maxLeft   = 4 << 20
	maxAnswer = 4 << 10
)

func (s *Start) keepAnswers(t table, f file, dir tree.Dir) {
	if f.Keep == nil {
		return
	}
	data, _ := dir.ReadFile(f.Name, maxLeft) // the client asks again for what is lost
	last, _ := decode(f.Name, f.Name, data)
	for _, path := range f.Keep {
		keys := s.User.keys(path)
		if answer, own := get(last, keys), get(t, keys); answer != nil && len(fmt.Sprint(answer)) <= maxAnswer && (own == nil || own == false) {
			set(t, keys, answer)
		}
	}
}

// given reads settings from the client's data file.
func (s *Start) given(settings string) table {
	end := ""
	if len(s.Model.Keys) > 0 {
		end = endOf(s.Model.Keys[0].StandIn)
	}
	t, _ := decode(".json", "", []byte(settings)) // a test reads them all
	t, _ = rewrite(t, strings.NewReplacer("{key_end}", end, "{endpoint}", s.Endpoint).Replace).(table)
	return t
}

// Args gives the client's arguments.
func (s *Start) Args() []string {
	args := slices.Clone(s.User.client.Agent.Args)
	for _, f := range s.User.files {
		if f.Flag != "" {
			args = append(args, f.Flag, filepath.Join(s.Folder.Dir, f.Name))
		}
	}
	for _, arg := range s.User.Args {
		if strings.Contains(arg, "=") { // a setting, and not a word of the prompt
			arg = s.translate(arg)
		}
		args = append(args, arg)
	}
	return args
}

// Env gives environ with the variables that lead the client to its folder and its model.
func (s *Start) Env(environ []string) []string {
	agent := s.User.client.Agent
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = s.translate(value)
	}
	for _, entry := range agent.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = strings.ReplaceAll(value, "{temp}", s.Temp)
	}
	for place, value := range s.Model.standIns() {
		if name, ok := strings.CutPrefix(place, "$"); ok {
			env[name] = value
		}
	}
	env[agent.Variable], env["QUELLIS_HOME"] = s.Folder.Root, filepath.Join(s.Folder.Dir, GuardState)
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}
