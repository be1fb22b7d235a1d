package protect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
)

// startUpFiles are those in the home folder whose content a shell, a desktop, git or an editor runs unasked.
const startUpFiles = `
	.profile .bash_profile .bash_login .bash_logout .bashrc .bashrc.d .bash_aliases
	.zshenv .zprofile .zshrc .zlogin .zlogout .oh-my-zsh .config/fish .xprofile .xsessionrc
	.config/autostart .config/environment.d .config/systemd .local/share/systemd Library/LaunchAgents
	.gitconfig .config/git .config/direnv .tmux.conf .vimrc .vim .config/nvim .emacs .emacs.d
	.local/bin bin`

// RunsOnHost reports whether writing a resolved path outside the workspace can
// plant code that later runs unconfined. Nothing puts such a change back.
func RunsOnHost(path string) bool {
	places := filepath.SplitList(os.Getenv("PATH"))
	if home := paths.Home(); home != "" {
		for name := range strings.FieldsSeq(startUpFiles) {
			places = append(places, filepath.Join(home, name))
		}
	}
	return slices.ContainsFunc(places, func(place string) bool {
		if !filepath.IsAbs(place) {
			return false
		}
		place = paths.Follow(place, nil)
		return paths.Within(path, place) || paths.Within(place, path) && paths.Exists(place)
	})
}
