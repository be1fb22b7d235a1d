package run

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// assess sets each guarantee that the plan asks for from what the sandbox applied.
func (j *job) assess(secrets []string) {
	p, applied := &j.policy, &j.applied
	j.result.Mechanisms = applied.Mechanisms
	for g, asked := range map[record.Guarantee]bool{
		record.Files: true, record.Syscalls: true, record.HostSockets: true, record.Listeners: true,
		record.Metadata: true, record.Signals: true, record.NoSurvivors: true, record.SecretFiles: true,
		record.PrivateDevices: true, record.Records: true,
		record.Network:        p.Network != plan.Open,
		record.DeniedPaths:    len(j.plan.Filesystem.Deny) > 0 || len(j.plan.Filesystem.Credentials) > 0,
		record.ProtectedFiles: !j.plan.Filesystem.WriteProtected,
		record.PrivateTmp:     !j.sharesTmp(),
	} {
		if asked {
			j.result.Guarantees[g] = record.Enforced
		}
	}
	for g, why := range applied.Gaps {
		j.lower(g, record.Unavailable, why)
	}
	if gap := j.recordsGap(applied.Exposed); gap != "" {
		j.lower(record.Records, record.Unavailable, gap)
		j.warn(gap)
	}
	if applied.Unbrokered != "" && (p.Network == plan.Loopback || p.Network == plan.Filtered) {
		j.note("the command has no network, not even its own loopback servers: " + applied.Unbrokered)
	}
	if applied.Masks {
		return
	}

	why := "no mount view: " + j.box.NoView()
	j.report.noView = j.box.NoView()
	if slices.ContainsFunc(p.Write, func(w string) bool { return paths.Within(w, p.Root) || paths.Within(p.Root, w) }) {
		j.lower(record.ProtectedFiles, record.Detected, "they are put back after the run; "+why)
		if j.plan.Mode == plan.Direct {
			j.lower(record.SecretFiles, record.Unavailable, "--replica leaves them out; "+why)
		}
	}
	readable, denied := j.split(applied.Exposed, secrets)
	if len(readable) > 0 {
		j.note(fmt.Sprintf("the command can read %s, since there is no mount view; --replica leaves secret files out", j.some(readable)))
	}
	if len(denied) > 0 {
		j.lower(record.DeniedPaths, record.Unavailable, why)
		j.note(fmt.Sprintf("the deny of %s can't be enforced, since there is no mount view; --replica leaves it out", j.some(denied)))
	}
}

// lostMasks owns up to hidden files that became readable during the run.
func (j *job) lostMasks(paths, secrets []string) {
	readable, denied := j.split(paths, secrets)
	for g, lost := range map[record.Guarantee][]string{record.SecretFiles: readable, record.DeniedPaths: denied} {
		if len(lost) > 0 {
			why := j.some(lost) + " was replaced from outside during the run, and the command could read the new file; --replica avoids this"
			j.lower(g, record.Unavailable, why)
			j.warn(why)
		}
	}
}

// split sorts hidden paths into secret files and the rest.
func (j *job) split(paths, secrets []string) (secret, other []string) {
	for _, path := range paths {
		if _, found := slices.BinarySearch(secrets, path); found {
			secret = append(secret, path)
		} else {
			other = append(other, path)
		}
	}
	return secret, other
}

// some names the first few paths, relative to the workspace where they are in it.
func (j *job) some(paths []string) string {
	const shown = 3
	var names []string
	for _, path := range paths[:min(shown, len(paths))] {
		names = append(names, strings.TrimPrefix(path, j.policy.Root+"/"))
	}
	if len(paths) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-shown)
	}
	return strings.Join(names, ", ")
}

// lower weakens a guarantee that the plan asks for.
func (j *job) lower(g record.Guarantee, level record.Level, why string) {
	if now, asked := j.result.Guarantees[g]; !asked || now == record.Unavailable {
		return
	}
	if j.result.Gaps == nil {
		j.result.Gaps = map[record.Guarantee]string{}
	}
	j.result.Guarantees[g], j.result.Gaps[g] = level, why
}

// recordsGap says why the command can change the run's records, if it can.
func (j *job) recordsGap(exposed []string) string {
	for _, dir := range []string{j.run.Dir, j.run.State} {
		if !paths.WithinAny(dir, j.policy.Write) && j.Out == "" {
			continue
		}
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		if paths.WithinAny(dir, j.policy.Write) && (!paths.WithinAny(dir, j.policy.Hidden) || paths.WithinAny(dir, exposed)) {
			return "the records in " + dir + " are unprotected: the command can write there"
		}
	}
	return ""
}
