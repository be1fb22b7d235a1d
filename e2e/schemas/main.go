// Schemas writes a JSON Schema for each document that the tools write, from the
// Go types and their comments. `make schemas` runs it in the checkout.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/jsonschema-go/jsonschema"

	"example.com/crate/pkg/cli"
)

// folder holds the published schemas, each as NAME.json.
const folder = "docs/schemas"

func main() {
	if err := run(); err != nil {
		cli.Tool{Name: "schemas"}.Exit(1, err)
	}
}

func run() error {
	src, err := load(".")
	if err != nil {
		return err
	}
	for _, d := range documents {
		data, err := d.render(src)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, d.name+".json"), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// A document names its Go type as PACKAGE.TYPE.
type document struct {
	name, about, goType string
	// complete adds what a streaming writer puts out beside that type.
	complete func(*source, *jsonschema.Schema)
}

var documents = []document{
	{"plan.v1", "What one command may do: the output of crate-plan, and plan.json.", "plan.Plan", nil},
	{"result.v1", "How a run ended: result.json.", "record.Result", nil},
	{"audit.v1", "One line of audit.ndjson.", "", auditLine},
	{"fs-diff.v1", "What changed in a tree: fs-diff.json.", "snapshot.head", list("changes", "snapshot.changeJSON")},
	{"snapshot.v1", "The output of crate-diff snapshot.", "snapshot.head", list("entries", "snapshot.entryJSON")},
	{"step.v1", "One step of a workspace: a line of crate timeline --json.", "review.Step", nil},
	{"report.v1", "What an agent did: the output of crate report --json.", "report.Report", nil},
	{"receipt.v1", "The state of the source when a run ended: receipt.json.", "checkpoint.Receipt", nil},
	{"journal.v1", "How far a run's changes are in the workspace: journal.json.", "changeset.Journal", nil},
	{"kept.v1", "The changed copies of protected files that a run keeps: kept.json.", "protect.keptFiles", nil},
	{"probe.v1", "The output of crate-exec --probe and crate doctor --json.", "doctor.Findings", nil},
	{"history.v1", "The output of crate log --json.", "history.Log", nil},
	{"prune.v1", "The output of crate prune --json.", "history.Report", nil},
	{"pretool-verdict.v1", "The output of quellis-pretool --json.", "pretool.Verdict", nil},
	{"stop-verdict.v1", "The output of quellis-stop --json.", "stop.Verdict", nil},
	{"evidence.v1", "One line of the output of quellis-evidence.", "evidence.Item", nil},
	{"log.v1", "One line of the guard's log.", "guardlog.Entry", nil},
	{"replay.v1", "One line of the output of quellis replay --json.", "replay.Block", nil},
}

func (d document) render(src *source) ([]byte, error) {
	s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	if d.goType != "" {
		s = src.named(d.goType)
	}
	if d.complete != nil {
		d.complete(src, s)
	}
	if src.err != nil {
		return nil, fmt.Errorf("%s: %w", d.name, src.err)
	}
	s.Schema, s.Title, s.Description = "https://json-schema.org/draft/2020-12/schema", d.name, d.about
	for _, key := range versionKeys {
		if _, ok := s.Properties[key]; ok {
			s.Properties[key] = constant(d.name)
		}
	}
	data, err := json.MarshalIndent(s, "", "  ")
	return append(data, '\n'), err
}

// versionKeys name a document. The guard's log keeps the key that its readers know.
var versionKeys = []string{"schema", "schema_version"}

func constant(value any) *jsonschema.Schema { return &jsonschema.Schema{Const: &value} }

func list(key, goType string) func(*source, *jsonschema.Schema) {
	return func(src *source, s *jsonschema.Schema) {
		addProperty(s, key, &jsonschema.Schema{Type: "array", Items: src.named(goType)}, true)
	}
}

// auditLine is four common keys, and then the keys of the event's own type.
func auditLine(src *source, s *jsonschema.Schema) {
	addProperty(s, "schema", nil, true)
	addProperty(s, "time", &jsonschema.Schema{Type: "string", Format: "date-time"}, true)
	addProperty(s, "run", &jsonschema.Schema{Type: "string", Description: "The run's id."}, true)
	addProperty(s, "event", &jsonschema.Schema{Type: "string", Description: "Skip a line whose event you don't know."}, true)
	for event, goType := range src.events() {
		s.AllOf = append(s.AllOf, &jsonschema.Schema{
			If:   &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{"event": constant(event)}},
			Then: src.named(goType),
		})
	}
}
