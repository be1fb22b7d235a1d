package grant

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/pkg/plan"
)

// environment is the scrubbed environment with the plan's settings and the run's own.
func (g *Grant) environment() []string {
	env := make(map[string]string, len(g.in.Env)+len(g.in.Plan.Environment.Set))
	for _, variable := range g.in.Env {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	temp := g.TempInside()
	for name, value := range g.in.Plan.Environment.Set {
		env[name] = g.withCovers(strings.ReplaceAll(value, plan.TempVar, temp))
	}
	g.pointAtCaches(env)
	if g.in.Plan.Mode == plan.Replica {
		// PATH may hold node_modules/.bin, or a virtual environment.
		for name, value := range env {
			parts := strings.Split(value, ":")
			for i, part := range parts {
				parts[i] = g.rooted(part)
			}
			env[name] = strings.Join(parts, ":")
		}
	}

	env["PWD"], env["TMPDIR"] = g.Policy.Dir, temp
	for _, name := range []string{"TMP", "TEMP", "XDG_RUNTIME_DIR"} {
		if _, ok := env[name]; ok {
			env[name] = temp
		}
	}
	if !g.Policy.PrivateTmp {
		// zsh and Java ignore TMPDIR.
		env["TMPPREFIX"] = filepath.Join(temp, "zsh")
		env["JAVA_TOOL_OPTIONS"] = strings.TrimSpace(env["JAVA_TOOL_OPTIONS"] + ` -Djava.io.tmpdir=` + javaWord(temp))
	}
	// A nested run needs somewhere for its records.
	env["CRATE_RUN"], env["CRATE_HOME"] = g.in.Run.ID, filepath.Join(temp, ".crate")

	list := make([]string, 0, len(env))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// javaWord quotes s for JAVA_TOOL_OPTIONS, which has quotes and no escapes.
func javaWord(s string) string {
	if !strings.ContainsAny(s, " \t\n'\"") {
		return s
	}
	return `"` + strings.ReplaceAll(s, `"`, `"'"'"`) + `"`
}
