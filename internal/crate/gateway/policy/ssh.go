package policy

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"example.com/crate/internal/crate/remote"
)

// ReadSSH reads the arguments that git gives to ssh: which repository, and
// which of git's services. The answer is only ever compared with a remote.
func ReadSSH(args []string) (u remote.URL, service string, err error) {
	notGit := errors.New("ssh serves only git's fetch, push and archive here")
	u.Scheme = "ssh"
	for len(args) > 2 {
		switch args[0] {
		case "-4", "-6", "--":
			args = args[1:]
		case "-o":
			args = args[2:]
		case "-p":
			port, err := strconv.ParseUint(args[1], 10, 16)
			if err != nil {
				return u, "", notGit
			}
			u.Port, args = uint16(port), args[2:]
		default:
			return u, "", notGit
		}
	}
	if len(args) != 2 {
		return u, "", notGit
	}
	u.Host = args[0]
	if at := strings.LastIndexByte(u.Host, '@'); at >= 0 {
		u.User, u.Host = u.Host[:at], u.Host[at+1:]
	}
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), ".")
	service, quoted, _ := strings.Cut(args[1], " ")
	if !slices.Contains([]string{"git-upload-pack", "git-receive-pack", "git-upload-archive"}, service) ||
		len(quoted) < 2 || quoted[0] != '\'' || quoted[len(quoted)-1] != '\'' {
		return u, "", notGit
	}
	u.Path = strings.NewReplacer(`'\''`, "'", `'\!'`, "!").Replace(quoted[1 : len(quoted)-1])
	return u, service, nil
}
