package pack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"example.com/crate/internal/config"
)

const (
	contractV1 = "contract.v1"
	pointerV1  = "contract.pointer.v1"
)

// A flatClaim is a trigger of a stop.v1 pack, or a claim of a contract.
type flatClaim struct {
	ID       string `toml:"id"`
	Type     Type   `toml:"type"`
	Reason   string `toml:"block_reason"`
	Claim    string `toml:"claim_regex"`
	Strict   string `toml:"claim_regex_strict"`
	Requires string `toml:"requires"`
}

// decodeOld reads a file of the first Quellis, which ignored unknown keys. We
// report them, and still use the rest.
func (s *Set) decodeOld(name string, v any) (usable bool, problems []error) {
	data, err := s.read(name)
	if err != nil {
		return false, []error{err}
	}
	if err = config.Decode(name, data, v); err != nil {
		return config.Peek(name, data, v) == nil, []error{err}
	}
	return true, nil
}

func (s *Set) flatGates(name string, claims []flatClaim) (gates []placedGate, problems []error) {
	for i, c := range claims {
		if c.ID == "" || c.Reason == "" || c.Claim == "" {
			problems = append(problems, fmt.Errorf("%s: entry %s: it needs id, block_reason and claim_regex", name, labelOf(c.ID, i)))
		}
		source := c.Claim
		if s.Config.Intensity == Strict {
			source = cmp.Or(c.Strict, source)
		}
		if pattern := PythonPattern(source, "i"); pattern.IsSet() {
			g := &Gate{ID: cmp.Or(c.ID, "unnamed"), Requires: c.Requires, Advice: c.Reason, Flat: &pattern}
			gates = append(gates, placedGate{g, name, cmp.Or(c.Type, NonNegotiable)})
		}
	}
	return gates, problems
}

func (s *Set) stopV1(name string) ([]placedGate, []error) {
	var file struct {
		Version  string      `toml:"schema_version"`
		Triggers []flatClaim `toml:"trigger"`
	}
	usable, problems := s.decodeOld(name, &file)
	if !usable {
		return nil, problems
	}
	gates, faults := s.flatGates(name, file.Triggers)
	return gates, append(problems, faults...)
}

// contract gives the claims of the active contract, which hold at any intensity.
func (s *Set) contract() ([]placedGate, []error) {
	const pointerFile = Folder + "/contracts/active.toml"
	if s.Root == "" {
		return nil, nil
	}
	var pointer struct {
		Version string `toml:"schema_version"`
		Task    string `toml:"task_id"`
	}
	usable, problems := s.decodeOld(pointerFile, &pointer)
	switch {
	case !usable && errors.Is(problems[0], fs.ErrNotExist):
		return nil, nil
	case !usable || pointer.Task == "":
		return nil, problems
	case !filepath.IsLocal(pointer.Task):
		return nil, append(problems, fmt.Errorf("%s: task_id %q must name a file in that folder", pointerFile, pointer.Task))
	}
	if pointer.Version != "" && pointer.Version != pointerV1 {
		return nil, append(problems, wrongSchema(pointerFile, pointer.Version, pointerV1))
	}
	gates, active, faults := s.contractFile(Folder + "/contracts/" + pointer.Task + ".toml")
	if !active {
		gates = nil
	}
	return gates, append(problems, faults...)
}

func (s *Set) contractFile(name string) (gates []placedGate, active bool, problems []error) {
	var file struct {
		Version string      `toml:"schema_version"`
		Task    string      `toml:"task_id"`
		Title   string      `toml:"task_title"`
		Created any         `toml:"created_at"`
		Status  string      `toml:"status"`
		Claims  []flatClaim `toml:"claim"`
	}
	usable, problems := s.decodeOld(name, &file)
	if file.Version != "" && file.Version != contractV1 {
		return nil, false, append(problems, wrongSchema(name, file.Version, contractV1))
	}
	if !usable {
		return nil, false, problems
	}
	gates, faults := s.flatGates(name, file.Claims)
	for i := range gates {
		gates[i].typ = NonNegotiable
	}
	return gates, strings.EqualFold(strings.TrimSpace(file.Status), "active"), append(problems, faults...)
}

func wrongSchema(name, got, want string) error {
	return fmt.Errorf("%s: schema %q is not %s; upgrade Quellis or mend the name", name, got, want)
}
