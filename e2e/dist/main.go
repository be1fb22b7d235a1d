// Dist makes the release files: an archive for each platform, a .deb for each
// Linux one, and their checksums. `make dist` runs it in the checkout.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/crate/pkg/cli"
)

var tool = cli.Tool{
	Name:      "dist",
	About:     "Make the release files.\n\nExample: make dist VERSION=v1.0.0",
	UsageExit: 2,
}

type flags struct {
	Release   string   `required:"" help:"The version to stamp."`
	Bin       string   `default:"bin" type:"existingdir" help:"This machine's build, whose --help gives the completions."`
	Out       string   `default:"dist" type:"path" help:"Where the files go."`
	Platforms []string `default:"linux/amd64,linux/arm64,darwin/amd64,darwin/arm64" help:"What to build for."`
}

func main() {
	var f flags
	tool.Parse(&f)
	if err := run(f); err != nil {
		tool.Exit(1, err)
	}
}

func run(f flags) error {
	stage, err := os.MkdirTemp("", "crate-dist-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	share, err := shareFiles(f.Bin, f.Release)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(f.Out, 0o755); err != nil {
		return err
	}
	var made []string
	for _, platform := range f.Platforms {
		goos, arch, _ := strings.Cut(platform, "/")
		tree := filepath.Join(stage, goos+"-"+arch)
		if err := os.CopyFS(filepath.Join(tree, "share"), share); err != nil {
			return err
		}
		if _, err := output([]string{"GOOS=" + goos, "GOARCH=" + arch, "GOFLAGS=-trimpath -buildvcs=false"},
			"make", "build", "BIN="+tree+"/bin", "VERSION="+f.Release); err != nil {
			return err
		}
		name := filepath.Join(f.Out, fmt.Sprintf("crate-quellis-%s-%s-%s.tar.gz", f.Release, goos, arch))
		if err := writeArchive(name, tree); err != nil {
			return fmt.Errorf("write %s: %w", name, err)
		}
		made = append(made, name)
		if goos == "linux" {
			if name, err = writeDeb(f.Out, tree, f.Release, arch); err != nil {
				return err
			}
			made = append(made, name)
		}
	}
	fmt.Println(strings.Join(made, "\n"))
	return writeChecksums(filepath.Join(f.Out, "SHA256SUMS"), made)
}

// output runs a program with env added, and returns its stdout.
func output(env []string, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return string(out), nil
}
