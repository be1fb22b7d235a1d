package exposure

import (
	"slices"
	"strings"

	"example.com/crate/internal/shell"
)

// projectTools run code or plug-ins that they find in the current project.
const projectTools = `npm npx pnpm pnpx yarn bun bunx deno tsx ts-node turbo nx eslint prettier biome jest vitest
	mocha lint-staged lefthook husky pre-commit make gmake just task cmake ninja bazel rake bundle rubocop rspec
	cargo go golangci-lint mvn gradle sbt dotnet mix composer swift uv poetry pipenv pdm hatch tox nox pytest
	mypy pylint flake8 direnv mise nix nix-shell terraform docker-compose`

func among(name, list string) bool { return slices.Contains(strings.Fields(list), name) }

func isShell(name string) bool { return among(name, "sh bash dash zsh ksh source .") }

func isInterpreter(name string) bool {
	return isShell(name) || among(strings.TrimRight(name, "0123456789."), "python node nodejs ruby perl php lua")
}

// transparent wrappers run just the command that they are given.
func transparent(wrapper string) bool {
	return isShell(wrapper) ||
		among(wrapper, "env command builtin exec eval time timeout nice nohup setsid stdbuf xargs sudo")
}

// loadsProject reports whether the program looks in its folder for code to run.
func loadsProject(cmd *shell.Command) bool {
	switch name := cmd.Name(); {
	case name == "git": // the repository's own hooks call the project's tools
		operands := cmd.Operands()
		return len(operands) > 0 && among(operands[0], "commit push merge pull rebase")
	case isInterpreter(name) && !isShell(name):
		// Without a script, modules are looked up in the current folder.
		for _, arg := range cmd.Args[1:] {
			if !strings.HasPrefix(arg, "-") {
				return false
			}
			if among(arg, "- -c -m -e -p -r --eval --print --require --import") {
				break
			}
		}
		return true
	default:
		return among(name, projectTools)
	}
}
