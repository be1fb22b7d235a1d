package login

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/document"
)

// signs reports whether the user has set git up to sign.
func (g *Git) signs() bool {
	on := func(key string) bool {
		return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(g.project.get(key)))
	}
	return g.project.get("user.signingkey") != "" || on("commit.gpgsign") || on("tag.gpgsign")
}

// Sign signs payload as git would, with the key that the user's settings named
// when the run began. The status is what the signer printed for git to read.
func (g *Git) Sign(ctx context.Context, payload []byte) (signature, status []byte, err error) {
	argv, err := g.signer()
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := g.project.tools.Command(ctx, argv...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(payload), &stdout, &stderr
	err = cmd.Run()
	if cmd.ProcessState != nil && cmd.ProcessState.Success() {
		err = nil // an agent that the signer started may still hold its output open
	}
	return stdout.Bytes(), stderr.Bytes(), err
}

func (g *Git) signer() ([]string, error) {
	p := g.project
	format, key := cmp.Or(p.get("gpg.format"), "openpgp"), p.get("user.signingkey")
	program := inHome(p.get("gpg." + format + ".program"))
	if format == "ssh" {
		return g.sshSigner(cmp.Or(program, "ssh-keygen"), key)
	}
	if key == "" {
		ident, err := p.tools.output("", "git", "var", "GIT_COMMITTER_IDENT")
		if err != nil {
			return nil, err
		}
		key = ident[:strings.LastIndexByte(ident, '>')+1]
	}
	usual := "gpgsm"
	if format == "openpgp" {
		usual = cmp.Or(inHome(p.get("gpg.program")), "gpg")
	}
	return []string{cmp.Or(program, usual), "--status-fd=2", "-bsau", key}, nil
}

func (g *Git) sshSigner(program, key string) ([]string, error) {
	if command := g.project.get("gpg.ssh.defaultkeycommand"); key == "" && command != "" {
		out, err := g.project.tools.output("", "/bin/sh", "-c", command)
		if err != nil {
			return nil, err
		}
		key, _, _ = strings.Cut(out, "\n")
	}
	argv := []string{program, "-Y", "sign", "-n", "git", "-f"}
	public, literal := strings.CutPrefix(key, "key::")
	switch {
	case key == "":
		return nil, errors.New("git's settings name no signing key; set user.signingKey outside the sandbox")
	case literal || strings.HasPrefix(key, "ssh-"):
		// The private half is in the user's agent.
		path := filepath.Join(g.dir, "signing-key.pub")
		if !g.project.tools.safe(path) {
			return nil, errors.New("the command can write Crate's state folder, where the public key would go; set CRATE_HOME to another")
		}
		return append(argv, path, "-U"), document.ReplaceFile(path, 0o600, []byte(public+"\n"))
	case !g.project.tools.safe(inHome(key)):
		return nil, fmt.Errorf("the signing key %s must lie outside the project, under an absolute path", key)
	}
	return append(argv, inHome(key)), nil
}
