package main

import (
	"bytes"
	"encoding/json"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"example.com/crate/e2e/internal/agent"
	"example.com/crate/e2e/internal/harness"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func published(t *testing.T, name string) []byte {
	data, err := os.ReadFile(filepath.Join(harness.Root(t), folder, name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestSchemasFollowTheCode(t *testing.T) {
	t.Parallel()
	src := must(load(harness.Root(t)))
	// People write these, in TOML.
	known := []string{"profile.v1", "allowed.v1", "agent.v1", "pack.v1", "config.v1"}
	for _, d := range documents {
		known = append(known, d.name)
		if !bytes.Equal(must(d.render(src)), published(t, d.name)) {
			t.Errorf("%s is out of date; run make schemas", d.name)
		}
	}
	version := regexp.MustCompile(`^"(.*\.v\d+)"$`)
	for path, p := range src.packages {
		for _, name := range p.Types.Scope().Names() {
			if c, ok := p.Types.Scope().Lookup(name).(*types.Const); ok && c.Exported() {
				if m := version.FindStringSubmatch(c.Val().String()); m != nil && !slices.Contains(known, m[1]) {
					t.Errorf("%s.%s names %s, which has no schema; add it to documents", path, name, m[1])
				}
			}
		}
	}
}

// everyDocument makes the tools write each kind of document, bare and full.
const everyDocument = `
say() { n=$((n + 1)); "$@" > ~/out/$n.json || true; }
mkdir ~/out .quellis
say crate-plan safe
crate-plan install --allow-host example.com --allow-port 5432 | crate-scrub > ~/out/scrubbed.json
crate-diff snapshot . > ~/out/before.json
say crate log --json
say crate prune --json
say crate run --json -- true
say crate run --json -- no-such-program
say crate run --json --timeout 100ms -- sleep 60
say crate run --json -- sh -c 'sleep 60 & echo x > .envrc; cat ~/.ssh/id_ed25519'
say crate run --json --undoable -- sh -c 'rm README.md; echo >> src/main.c; ln -s src link'
say crate-diff compare ~/out/before.json
crate undo --yes
say crate run --json --replica -- touch new
crate apply --yes
say crate run --json -- make test
say crate timeline --json
crate agent -- sh -c 'echo >> src/main.c; echo x > .envrc'
say crate report --json
say crate log --json
say crate-exec --probe
say quellis-evidence --receipts
say quellis-evidence ~/session.jsonl
say quellis-stop --json < ~/session.jsonl
say quellis-stop --json < ~/claim.jsonl
say quellis-pretool --json < ~/allowed.json
say quellis-pretool --json < ~/blocked.json
say quellis log --json
say quellis replay --json ~/claim.jsonl
say crate prune --json --all --dry-run
`

func TestRealOutputFitsItsSchema(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	a := harness.NewOrdinary(t)
	a.Sample()
	a.Setenv("DEPLOY_TOKEN", "canary-value")
	a.Write("~/.ssh/id_ed25519", "canary")
	s := agent.Session{Cwd: a.Project}
	s.Finish()
	a.Write("~/session.jsonl", s.Transcript())
	s.Prompt("And the migration?")
	s.Do(agent.Bash("npm publish"), "published")
	s.Say("The migration is applied.")
	a.Write("~/claim.jsonl", s.Transcript())
	a.Write("~/allowed.json", s.Before(agent.Bash("ls")))
	a.Write("~/blocked.json", s.Before(agent.Bash("echo x > .env")))
	a.Run("sh", "-ec", everyDocument).OK()

	seen := map[string]bool{}
	for _, dir := range []string{"~/out", "~/.local/state", ".quellis"} {
		checkTree(t, a.Path(dir), seen)
	}
	for _, d := range documents {
		if !seen[d.name] {
			t.Errorf("no tool wrote a %s", d.name)
		}
	}
}

// A key that is removed or given another type fails here.
func TestStoredDocumentsStillFit(t *testing.T) {
	seen := map[string]bool{}
	checkTree(t, "../fixtures/testdata", seen)
	if !seen["result.v1"] {
		t.Error("the fixtures hold no result")
	}
}

// checkTree validates each document in each JSON file beneath dir.
func checkTree(t *testing.T, dir string, seen map[string]bool) {
	schemas := map[string]*jsonschema.Resolved{}
	for _, d := range documents {
		var s jsonschema.Schema
		if err := json.Unmarshal(published(t, d.name), &s); err != nil {
			t.Fatal(err)
		}
		tighten(&s)
		schemas[d.name] = must(s.Resolve(nil))
	}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.Contains(filepath.Ext(path), "json") {
			return err
		}
		for dec := json.NewDecoder(bytes.NewReader(must(os.ReadFile(path)))); dec.More(); {
			var doc map[string]any
			if err := dec.Decode(&doc); err != nil {
				return err
			}
			name, _ := doc[versionKeys[0]].(string)
			if name == "" {
				name, _ = doc[versionKeys[1]].(string)
			}
			seen[name] = true
			if schemas[name] == nil {
				t.Errorf("%s: no schema is called %q", path, name)
			} else if err := schemas[name].Validate(doc); err != nil {
				t.Errorf("%s, a %s: %v", path, name, err)
			}
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

// tighten refuses the keys and words that a published schema leaves open for
// later releases: today's tools must write none that it doesn't name.
func tighten(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	s.Enum = s.Examples
	if s.Properties != nil {
		s.UnevaluatedProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	for _, inner := range s.Properties {
		tighten(inner)
	}
	for _, event := range s.AllOf {
		tighten(event.Then)
		event.Then.UnevaluatedProperties = nil // the common keys are the line's
	}
	tighten(s.Items)
	tighten(s.AdditionalProperties)
	tighten(s.PropertyNames)
}
