package private

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/crate/internal/client"
	"example.com/crate/internal/crate/login"
)

// A Model is the endpoint that the client would use outside the sandbox.
type Model struct {
	// URLs get the keys. The first is the endpoint.
	URLs []string
	Keys []Key
	// Missing, if there is no key and one is needed, says how to get one.
	Missing string

	data client.Model
}

// A Key is one of the user's, and the place where it was found.
type Key struct {
	Value string
	// StandIn is for the caller to fill in.
	StandIn string

	place string
}

// Model finds the endpoint and its keys. tools runs the user's command for a key, if they have one.
func (u *User) Model(tools login.Tools) (*Model, error) {
	models := u.client.Agent.Models
	data := models[slices.IndexFunc(models, func(m client.Model) bool { return m.When == nil || u.first(m.When...) != "" })]
	m := &Model{data: data, URLs: append([]string{cmp.Or(u.first(data.URL...), data.DefaultURL)}, data.OtherURLs...)}
	places, advice := data.Keys, u.client.Agent.KeyAdvice
	variable := u.first(data.KeyVariable)
	if variable != "" {
		places, advice = append([]string{"$" + variable}, places...), "export "+variable+", which its settings name"
	}
	for _, place := range places {
		if value := u.first(place); value != "" {
			m.Keys = append(m.Keys, Key{Value: value, place: place})
		}
	}
	if command := u.first(data.KeyCommand); command != "" {
		if err := u.checkKeyCommand(command); err != nil {
			return nil, fmt.Errorf("the command in %s cannot run outside the sandbox: %w", data.KeyCommand, err)
		}
		key, err := tools.Key(command)
		if err != nil {
			return nil, fmt.Errorf("the command in %s gave no key: %w", data.KeyCommand, err)
		}
		m.Keys = append(m.Keys, Key{Value: key, place: data.KeyCommand})
	}
	if len(m.Keys) == 0 && (!data.Keyless || variable != "") {
		m.Missing = advice
	}
	return m, nil
}

// keyEnd is how much of a key's end Claude Code remembers it by.
const keyEnd = 20

func endOf(key string) string { return key[max(0, len(key)-keyEnd):] }

// hide puts the stand-ins in the place of the keys in s. A short key may be an
// ordinary word, so it is looked for only as the whole of s.
func (m *Model) hide(s string) string {
	const shortest = 12
	for _, key := range m.Keys {
		switch {
		case s == key.Value:
			return key.StandIn
		case s == endOf(key.Value):
			return endOf(key.StandIn)
		case len(key.Value) >= shortest:
			s = strings.ReplaceAll(s, key.Value, key.StandIn)
		}
	}
	return s
}

// standIns gives what each place is to hold, besides those in the files that are carried in.
func (m *Model) standIns() map[string]string {
	places := map[string]string{}
	for _, key := range m.Keys {
		if key.place == m.data.KeyCommand {
			places[key.place] = "echo " + key.StandIn
		} else if strings.HasPrefix(key.place, "$") {
			places[key.place] = key.StandIn
		}
	}
	if len(m.Keys) > 0 && m.data.Store != "" {
		places[m.data.Store] = m.Keys[0].StandIn
	}
	return places
}
