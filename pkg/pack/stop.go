package pack

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"

	"example.com/crate/internal/config"
	"example.com/crate/internal/text"
)

// A stop that claims nothing reads the gates alone, and a tool call neither.
var (
	//go:embed core/gates.toml
	coreGates string
	//go:embed core/runners.toml
	coreRunners string
)

func mustDecode(name, data string) *Pack {
	p := &Pack{Path: name}
	if err := config.Peek(p.Path, []byte(data), p); err != nil {
		panic(err) // a fault of the build, which the tests rule out
	}
	return p
}

// Gates lists the gates that are on, in the order in which they are tried: the
// active contract's, the core's, then the project's. A broken one is left out.
func (s *Set) Gates() (gates []*Gate, problems []error) {
	all, problems := s.allGates(mustDecode("gates.toml", coreGates))
	for _, g := range all {
		if s.Config.On(g.ID, g.typ) {
			gates = append(gates, g.Gate)
		}
	}
	return gates, problems
}

// A placedGate is a gate with its file and the type that intensity goes by.
type placedGate struct {
	*Gate
	file string
	typ  Type
}

func (s *Set) allGates(core *Pack) (gates []placedGate, problems []error) {
	gates, problems = s.contract()
	for _, p := range append([]*Pack{core}, s.Packs...) {
		for i := range p.Gates {
			p.Gates[i].shared = p.Terms
			if err := p.Gates[i].check(); err != nil {
				problems = append(problems, fmt.Errorf("%s: gate %s: %w", p.Path, labelOf(p.Gates[i].ID, i), err))
			} else {
				gates = append(gates, placedGate{&p.Gates[i], p.Path, Evidence})
			}
		}
	}
	for _, name := range s.StopV1 {
		old, faults := s.stopV1(name)
		gates, problems = append(gates, old...), append(problems, faults...)
	}
	return gates, problems
}

// Runners lists the runners, the project's first so that they outrank the
// core's, and the patterns for files, the project's last for the same reason.
func (s *Set) Runners() (runners []*Runner, source Source, problems []error) {
	core := mustDecode("runners.toml", coreRunners)
	source = core.Source
	for _, p := range s.Packs {
		source.Ignore = append(source.Ignore, p.Source.Ignore...)
		source.Scratch = append(source.Scratch, p.Source.Scratch...)
		source.Code = append(source.Code, p.Source.Code...)
		source.Uncovered = append(source.Uncovered, p.Source.Uncovered...)
		source.Migrations = append(source.Migrations, p.Source.Migrations...)
		for i := range p.Runners {
			r := &p.Runners[i]
			err := r.check()
			if err == nil {
				err = r.verify()
			}
			if err != nil {
				problems = append(problems, fmt.Errorf("%s: runner %s: %w", p.Path, labelOf(r.Name, i), err))
			} else {
				runners = append(runners, r)
			}
		}
	}
	for i := range core.Runners {
		runners = append(runners, &core.Runners[i])
	}
	return runners, source, problems
}

func labelOf(name string, index int) string {
	if name == "" {
		return strconv.Itoa(index + 1)
	}
	return strconv.Quote(name)
}

// verifyStop checks the set's gates, runners, stop.v1 packs and contracts in
// full, and lists the ids that config.toml may name, the core's included.
func (s *Set) verifyStop() (ids []string, problems []error) {
	core := mustDecode("gates.toml", coreGates)
	for _, g := range core.Gates {
		ids = append(ids, g.ID)
	}
	gates, problems := s.allGates(&Pack{})
	for _, name := range s.Contracts {
		claims, _, faults := s.contractFile(name)
		gates, problems = append(gates, claims...), append(problems, faults...)
	}
	if len(gates) == 0 && !slices.ContainsFunc(s.Packs, func(p *Pack) bool { return len(p.Runners) > 0 }) {
		return ids, problems
	}
	runners, _, faults := s.Runners()
	problems = append(problems, faults...)
	kinds := []string{TestRun, VerificationQuery, ScanOutput, DiffConfirmation, Build, Lint, TypeCheck, ProgramRun}
	for _, r := range runners {
		if r.Kind == "" || slices.Contains(kinds, r.Kind) {
			continue
		}
		if !slices.ContainsFunc(gates, func(g placedGate) bool { return g.Requires == r.Kind }) {
			problems = append(problems, fmt.Errorf("runner %q: no gate requires its kind %q; did you mean %q?", r.Name, r.Kind, text.Nearest(r.Kind, kinds)))
		}
		kinds = append(kinds, r.Kind)
	}
	for _, g := range gates {
		ids = append(ids, g.ID)
		err := g.verify()
		// In the older formats an unknown kind is a way of always blocking.
		if err == nil && g.Flat == nil && !slices.Contains(kinds, g.Requires) {
			err = fmt.Errorf("no runner gives %q; did you mean %q?", g.Requires, text.Nearest(g.Requires, kinds))
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: gate %q: %w", g.file, g.ID, err))
		}
	}
	return ids, problems
}
