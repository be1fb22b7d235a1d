// Package prefix tests the shell prefix on the real kernel, calling it as Claude
// Code does. Package clients tests it in the client itself.
package prefix
