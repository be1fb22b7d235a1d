// Code generated from data/*.toml by go generate. DO NOT EDIT.

package stack

var Folders = FolderNames{
	Packages:  []string{"node_modules", "site-packages", "dist-packages"},
	Downloads: []string{"node_modules", "bower_components", ".pnpm-store", "site-packages", "dist-packages"},
	Vendored:  []string{"vendor", "Pods", "gems"},
	Generated: []string{"node_modules", ".venv", "site-packages", "__pycache__", ".git"},
	Bulky:     []string{"target", ".gradle", "node_modules", ".next", "site-packages", "__pycache__", "target"},
}
