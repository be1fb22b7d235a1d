package shell

import (
	"path"
	"slices"
	"strings"
)

// How unknown launchers are usually told what to run.
const (
	commandFollows = "-- -c --command exec run x"
	scriptOptions  = "-c -C -lc -qc --command --cmd --run --exec"
	// After one of these, the name of a program is only a name.
	aboutPrograms = "install add remove uninstall upgrade update search info show help explain describe which why list log note say ask"
	// maxOwnWords is how many arguments of its own a launcher is thought to have.
	maxOwnWords = 10
)

// guesses lists what c would run if it is a launcher: each end of its arguments
// that could be a command, and each script that it is given. A quoted command is
// one word, so a mention of it gives neither.
func guesses(c *Command) (commands [][]string, scripts []string) {
	program, _ := c.lookUp(c.Name())
	if program != &unlisted && !program.Launches {
		return nil, nil
	}
	args := c.Args
	for i := 1; i < min(len(args), maxOwnWords+2) && !among(args[i-1], aboutPrograms); i++ {
		word, previous := args[i], args[i-1]
		announced := among(previous, commandFollows)
		switch {
		case strings.ContainsAny(word, " \n"):
			if among(previous, scriptOptions) {
				scripts = append(scripts, word)
			}
		case word == "" || word[0] == '-' || isSetting(word):
		case i == len(args)-1 && !announced && previous != "-m" && (program == &unlisted || i > 1):
			// A lone name is an operand, as in "apropos dropdb".
		case announced || !mayBeSubcommand(c, args[i:]) || i == 1 && word == "rm" && program == &unlisted:
			commands = append(commands, slices.Clone(args[i:]))
		}
		// What follows a known program is that program's, as in "envx echo git reset".
		if known, _ := c.lookUp(path.Base(word)); known != &unlisted && (announced || !slices.Contains(args[i:], "--")) {
			break
		}
	}
	return commands, scripts
}

// mayBeSubcommand reports whether args start with a program that writes files.
// Their names, such as cp, install and patch, are also common subcommands.
func mayBeSubcommand(parent *Command, args []string) bool {
	c := Command{Args: args, Dir: parent.Dir, programs: parent.programs}
	if c.Name() == "git" || c.Name() == "rsync" || c.Name() == "rimraf" || c.Name() == "rm" && c.Has("-r -R") && c.Has("-f") {
		return false
	}
	return len(writes(&c)) > 0
}
