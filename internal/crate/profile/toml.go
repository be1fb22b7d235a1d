package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"example.com/crate/internal/config"
	"example.com/crate/internal/document"
	"example.com/crate/pkg/plan"
)

// Schema names this version of the TOML format. A file may leave it out.
const Schema = "profile.v1"

// A tomlFile adds to its parent's lists and replaces its single values.
type tomlFile struct {
	Schema      string   `toml:"schema"`
	Name        string   `toml:"name"`
	Extends     string   `toml:"extends"`
	Mode        runMode  `toml:"mode"`
	Debug       *bool    `toml:"debug"`
	Credentials []string `toml:"credentials"`
	Filesystem  struct {
		Read           []string `toml:"read"`
		Write          []string `toml:"write"`
		Deny           []string `toml:"deny"`
		WriteProtected *bool    `toml:"write_protected"`
	} `toml:"filesystem"`
	Network struct {
		Mode    networkMode `toml:"mode"`
		Hosts   []string    `toml:"hosts"`
		Ports   []uint16    `toml:"ports"`
		Sockets []string    `toml:"sockets"`
	} `toml:"network"`
	Environment struct {
		KeepSecrets *bool             `toml:"keep_secrets"`
		Remove      []string          `toml:"remove"`
		Keep        []string          `toml:"keep"`
		Set         map[string]string `toml:"set"`
	} `toml:"environment"`
	Limits struct {
		CPUSeconds  limit `toml:"cpu_seconds"`
		OpenFiles   limit `toml:"open_files"`
		MemoryMB    limit `toml:"memory_mb"`
		Processes   limit `toml:"processes"`
		WallSeconds limit `toml:"wall_seconds"`
		LogBytes    limit `toml:"log_bytes"`
	} `toml:"limits"`
}

func parseTOML(path string, data []byte) (layer, error) {
	f := &tomlFile{Schema: Schema}
	err := config.Decode(path, data, f)
	// A newer file is named as such, whatever keys it holds.
	if err := document.CheckSchema(f.Schema, Schema); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, err
}

func (f *tomlFile) parent() string { return cmp.Or(f.Extends, "safe") }

func (f *tomlFile) apply(p *Profile) error {
	if f.Schema != "" { // a built-in profile has none, and keeps its name
		p.Name = f.Name
	}
	p.Mode = cmp.Or(plan.Mode(f.Mode), p.Mode)
	p.Debug = *cmp.Or(f.Debug, &p.Debug)
	p.Credentials = append(p.Credentials, f.Credentials...)

	files := f.Filesystem
	p.Read = append(p.Read, files.Read...)
	p.Write = append(p.Write, files.Write...)
	p.Deny = append(p.Deny, files.Deny...)
	p.WriteProtected = *cmp.Or(files.WriteProtected, &p.WriteProtected)

	if mode := plan.NetworkMode(f.Network.Mode); mode != "" {
		if mode != plan.Filtered {
			p.Network.Hosts = nil
		}
		if mode == plan.None {
			p.Network.Ports = nil
		}
		p.Network.Mode = mode
		p.Network.Hosts = append(p.Network.Hosts, f.Network.Hosts...)
		p.Network.Ports = append(p.Network.Ports, f.Network.Ports...)
	} else {
		p.Allow(f.Network.Hosts, f.Network.Ports)
	}
	p.Network.Sockets = append(p.Network.Sockets, f.Network.Sockets...)

	env := &p.Environment
	env.KeepSecrets = *cmp.Or(f.Environment.KeepSecrets, &env.KeepSecrets)
	env.Remove = append(env.Remove, f.Environment.Remove...)
	env.Keep = append(env.Keep, f.Environment.Keep...)
	if env.Set == nil {
		env.Set = map[string]string{}
	}
	maps.Copy(env.Set, f.Environment.Set)

	f.Limits.CPUSeconds.replace(&p.Limits.CPUSeconds)
	f.Limits.OpenFiles.replace(&p.Limits.OpenFiles)
	f.Limits.MemoryMB.replace(&p.Limits.MemoryMB)
	f.Limits.Processes.replace(&p.Limits.Processes)
	f.Limits.WallSeconds.replace(&p.Limits.WallSeconds)
	f.Limits.LogBytes.replace(&p.Limits.LogBytes)
	return nil
}

// Allow adds hosts and ports, and moves to the tightest mode that has them.
// Hosts narrow an open network.
func (p *Profile) Allow(hosts []string, ports []uint16) {
	n := &p.Network
	n.Hosts, n.Ports = append(n.Hosts, hosts...), append(n.Ports, ports...)
	if len(hosts) > 0 {
		n.Mode = plan.Filtered
	} else if len(ports) > 0 && n.Mode == plan.None {
		n.Mode = plan.Loopback
	}
}

type runMode plan.Mode

func (m *runMode) UnmarshalText(text []byte) (err error) {
	*m, err = word(string(text), runMode(plan.Direct), runMode(plan.Replica))
	return err
}

type networkMode plan.NetworkMode

func (m *networkMode) UnmarshalText(text []byte) error {
	mode, err := word(string(text), plan.None, plan.Loopback, plan.Filtered, plan.Open)
	*m = networkMode(mode)
	return err
}

// A limit is never 0 when given: in a plan, 0 stands for the generous default.
type limit uint64

func (l *limit) UnmarshalTOML(value any) error {
	n, ok := value.(int64)
	if !ok || n <= 0 {
		return errors.New("a limit is a whole number above 0; leave the key out for the default")
	}
	*l = limit(n)
	return nil
}

func (l limit) replace(value *uint64) { *value = cmp.Or(uint64(l), *value) }
