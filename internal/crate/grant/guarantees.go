package grant

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// Earned says how far each guarantee that the plan asks for held.
type Earned struct {
	Levels map[record.Guarantee]record.Level
	// Gaps says why, for each that is not enforced.
	Gaps map[record.Guarantee]string
	// Notes hold for every run of this plan on this machine, Warnings for this one.
	Notes, Warnings []string
}

// Lower weakens a guarantee, if the plan asks for it.
func (e *Earned) Lower(g record.Guarantee, level record.Level, why string) {
	if now, asked := e.Levels[g]; asked && now != record.Unavailable {
		e.Levels[g], e.Gaps[g] = level, why
	}
}

// Assess judges the guarantees by what the sandbox applied.
func (g *Grant) Assess(applied sandbox.Applied) Earned {
	p, files := &g.Policy, g.in.Plan.Filesystem
	e := Earned{Levels: map[record.Guarantee]record.Level{}, Gaps: map[record.Guarantee]string{}}
	for guarantee, asked := range map[record.Guarantee]bool{
		record.Files: true, record.Syscalls: true, record.HostSockets: true, record.Listeners: true,
		record.Metadata: true, record.Signals: true, record.NoSurvivors: true, record.SecretFiles: true,
		record.PrivateDevices: true, record.Records: true,
		record.Network:        p.Network != plan.Open,
		record.DeniedPaths:    len(files.Deny) > 0 || len(files.Credentials) > 0,
		record.ProtectedFiles: !files.WriteProtected,
		record.PrivateTmp:     !g.sharesTmp(),
	} {
		if asked {
			e.Levels[guarantee] = record.Enforced
		}
	}
	for guarantee, why := range applied.Gaps {
		e.Lower(guarantee, record.Unavailable, why)
	}
	if gap := g.RecordsGap(applied.Exposed); gap != "" {
		e.Lower(record.Records, record.Unavailable, gap)
		e.Warnings = append(e.Warnings, gap)
	}
	e.Notes = append(e.Notes, applied.Notes...)
	writable := slices.ContainsFunc(p.Write, func(w string) bool { return paths.Within(w, p.Root) || paths.Within(p.Root, w) })
	if applied.Masks {
		if g.in.Unsearched != "" {
			e.Lower(record.SecretFiles, record.Unavailable, "those deep in "+text.Printable(g.in.Unsearched)+" are not hidden, since an agent's commands skip build output for speed")
		}
		if writable {
			e.Lower(record.ProtectedFiles, record.Detected, "a new one, or one that git must write, can't be held read-only, and is put back after the run")
		}
		return e
	}

	why := "no mount view: " + g.in.NoView()
	if writable {
		e.Lower(record.ProtectedFiles, record.Detected, "they are put back after the run; "+why)
		if g.in.Plan.Mode == plan.Direct {
			e.Lower(record.SecretFiles, record.Unavailable, "--replica leaves them out; "+why)
		}
	}
	readable, denied := g.split(applied.Exposed)
	if configs, _ := g.split(p.Cleaned); len(configs) > 0 {
		e.Lower(record.SecretFiles, record.Unavailable, "--replica leaves them out; "+why)
		e.Notes = append(e.Notes, fmt.Sprintf("the command can read the credential in %s, since there is no mount view; --replica leaves it out", text.Some(configs)))
	}
	if len(readable) > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("the command can read %s, since there is no mount view; --replica leaves secret files out", text.Some(readable)))
	}
	if len(denied) > 0 {
		e.Lower(record.DeniedPaths, record.Unavailable, why)
		e.Notes = append(e.Notes, fmt.Sprintf("the deny of %s can't be enforced, since there is no mount view; --replica leaves it out", text.Some(denied)))
	}
	return e
}

// LostMasks owns up to hidden files that became readable during the run.
func (g *Grant) LostMasks(e *Earned, unmasked []string) {
	readable, denied := g.split(unmasked)
	for guarantee, lost := range map[record.Guarantee][]string{record.SecretFiles: readable, record.DeniedPaths: denied} {
		if len(lost) > 0 {
			why := text.Some(lost) + " was replaced from outside during the run, and the command could read the new file; --replica avoids this"
			e.Lower(guarantee, record.Unavailable, why)
			e.Warnings = append(e.Warnings, why)
		}
	}
}

// split sorts hidden paths into secret files and the rest, and names them from the root.
func (g *Grant) split(hidden []string) (secret, other []string) {
	for _, path := range hidden {
		name := strings.TrimPrefix(path, g.in.Root+"/")
		if _, found := slices.BinarySearch(g.in.Secrets, path); found || g.in.StandIns[path] != "" {
			secret = append(secret, name)
		} else {
			other = append(other, name)
		}
	}
	return secret, other
}

// RecordsGap says why the command can change the run's records, if it can.
// exposed lists the hidden paths that stay readable.
func (g *Grant) RecordsGap(exposed []string) string {
	p, run := &g.Policy, g.in.Run
	for _, dir := range []string{run.Dir, run.State} {
		if !paths.WithinAny(dir, p.Write) && run.Dir == run.State {
			continue
		}
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		if paths.WithinAny(dir, p.Write) && (!paths.WithinAny(dir, p.Hidden) || paths.WithinAny(dir, exposed)) {
			return "the records in " + dir + " are unprotected: the command can write there"
		}
	}
	return ""
}
