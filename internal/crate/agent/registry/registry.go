// Package registry asks the user's own tools where they download packages from.
// They are asked away from the project, so nothing in it can add a host.
package registry

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/crate/internal/config"
	"example.com/crate/internal/crate/login"
	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/document"
	"example.com/crate/internal/paths"
)

// patience is for a tool that hangs. Its registry is then left out of this start.
const patience = 20 * time.Second

// keepFor bounds how long an answer stands, for the settings that we don't know to watch.
const keepFor = 7 * 24 * time.Hour

// Credentials lists the kinds that log in to a registry.
func Credentials() (kinds []string) {
	for _, s := range stack.All() {
		for _, r := range s.Registries {
			if r.Credential != "" {
				kinds = append(kinds, r.Credential)
			}
		}
	}
	return kinds
}

// An answer is what one tool said.
type answer struct {
	// Origins are schemes with hosts, and hold no login.
	Origins []string  `json:"origins"`
	Asked   time.Time `json:"asked"`
}

// Find returns the registries' origins, such as https://host:8443. Tools are slow
// to start, so their answers are kept in the file memory until their settings change.
func Find(workspace string, writable []string, memory string) []string {
	known := map[string]answer{}
	stored, _ := os.ReadFile(memory)
	_ = json.Unmarshal(stored, &known) // what is lost is asked again
	maps.DeleteFunc(known, func(_ string, a answer) bool { return time.Since(a.Asked) > keepFor })

	// A version manager's shim must not download a tool in order to answer.
	tools := login.NewTools(append(os.Environ(), "COREPACK_ENABLE_NETWORK=0", "GOTOOLCHAIN=local", "npm_config_update_notifier=false"), writable)
	expand, resolver := stack.NewExpander(paths.Home()), paths.NewResolver(writable...)
	var origins []string
	questions := map[string]stack.Registry{}
	for _, s := range stack.All() {
		for _, r := range s.Registries {
			if r.When != nil && !slices.ContainsFunc(r.When, func(name string) bool { return paths.Exists(filepath.Join(workspace, name)) }) {
				continue
			}
			settings := readAll(expand.Paths(r.Files...), resolver)
			if r.Ask == nil {
				origins = append(origins, originsIn(settings, r)...)
			} else if cmd := tools.Command(context.Background(), r.Ask...); cmd.Err == nil {
				questions[keyOf(r, cmd.Path, settings)] = r
			}
		}
	}
	if fresh := askAll(tools, questions, known); len(fresh) > 0 {
		maps.Copy(known, fresh)
		_ = document.ReplaceJSON(memory, known) // the next start asks again
	}
	for key := range questions {
		origins = append(origins, known[key].Origins...)
	}
	return slices.Compact(slices.Sorted(slices.Values(origins)))
}

// askAll puts, all at once, the questions to which no answer is known.
func askAll(tools login.Tools, questions map[string]stack.Registry, known map[string]answer) map[string]answer {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	fresh := map[string]answer{}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for key, r := range questions {
		if _, ok := known[key]; ok {
			continue
		}
		asking.Go(func() {
			output, _ := tools.Command(ctx, r.Ask...).Output() // a tool that fails names no registry
			mu.Lock()
			defer mu.Unlock()
			if ctx.Err() == nil {
				fresh[key] = answer{originsIn(string(output), r), time.Now()}
			}
		})
	}
	asking.Wait()
	return fresh
}

// readAll joins the files that no command can have written.
func readAll(files []string, resolver *paths.Resolver) string {
	var all strings.Builder
	for _, file := range files {
		if to := resolver.Resolve(file); to.Exists && !to.Tainted && !resolver.Untrusted(to.Path) {
			data, _ := config.ReadFile(to.Path) // nor could the tool read it
			all.Write(append(data, '\n'))
		}
	}
	return all.String()
}

// keyOf sums up all that an answer depends on.
func keyOf(r stack.Registry, program, settings string) string {
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, r, program, settings)
	if info, err := os.Stat(program); err == nil {
		_, _ = fmt.Fprintln(sum, info.Size(), info.ModTime().UnixNano())
	}
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		name, _, _ := strings.Cut(strings.ToLower(variable), "=")
		for _, glob := range r.Variables {
			if matched, _ := path.Match(glob, name); matched {
				_, _ = fmt.Fprintln(sum, variable)
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func originsIn(output string, r stack.Registry) (origins []string) {
	if output == "" {
		return nil
	}
	for _, match := range regexp.MustCompile(r.Match).FindAllStringSubmatch(output, -1) {
		raw := match[1]
		if !strings.Contains(raw, "://") {
			raw = "https://" + raw
		}
		u, err := url.Parse(raw)
		if err != nil || u.Host == "" {
			continue
		}
		if r.Below {
			u.Host = "*." + u.Host
		}
		origins = append(origins, u.Scheme+"://"+u.Host)
	}
	return origins
}
