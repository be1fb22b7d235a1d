package stop

import (
	"errors"
	"fmt"

	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/pkg/pack"
)

// RunExamples judges the examples of the set's own gates, each by its gate
// alone and with the set's runners. It returns their number. No command is run.
func RunExamples(set *pack.Set) (count int, problems []error) {
	j := &judge{set: set}
	for _, p := range set.Packs {
		for g := range p.Gates {
			gate := &p.Gates[g]
			j.finder.Gates = []*pack.Gate{gate}
			for i, e := range gate.Examples {
				count++
				if err := j.example(e); err != nil {
					problems = append(problems, fmt.Errorf("%s: gate %q: example %d: %w", p.Path, gate.ID, i+1, err))
				}
			}
		}
	}
	return count, problems
}

func (j *judge) example(e pack.GateExample) error {
	switch {
	case e.Expect != "block" && e.Expect != "allow":
		return errors.New(`expect must be "block" or "allow"`)
	case e.Says == "":
		return errors.New("it needs says, the turn's last message")
	}
	const project = "/project"
	t := j.newTurn()
	t.add(&transcript.Step{Kind: transcript.Prompt})
	if e.Path != "" {
		t.add(&transcript.Step{Kind: transcript.Result, Cwd: project, Tool: "Edit", Paths: []string{e.Path}})
	}
	if e.Command != "" {
		s := &transcript.Step{Kind: transcript.Result, Cwd: project, Tool: "Bash", Command: e.Command, Exit: e.Exit}
		s.SetOutput(e.Output)
		t.add(s)
	}
	switch v, _ := j.decide(j.finder.Find(e.Says), t); {
	case v.Block && e.Expect == "allow":
		return errors.New("it should be allowed, and is blocked")
	case !v.Block && e.Expect == "block":
		return errors.New("it should be blocked, and is allowed")
	}
	return nil
}
