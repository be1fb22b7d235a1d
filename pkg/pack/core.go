package pack

import "embed"

//go:embed core/commands.toml core/files.toml
var coreTriggers embed.FS

// The core triggers are kept in two files, so that a command that writes
// nothing is spared the reading of the larger.
const (
	coreFolder   = "core/"
	coreCommands = coreFolder + "commands.toml"
	coreFiles    = coreFolder + "files.toml"
)

var corePacks = map[string]*Pack{}

func corePack(name string) *Pack {
	if corePacks[name] == nil {
		data, _ := coreTriggers.ReadFile(name) // a missing file fails below
		p, err := Parse(name, data)
		if err != nil {
			panic(err) // a fault of the build, which the tests rule out
		}
		corePacks[name] = p
	}
	return corePacks[name]
}
