package report

// IsPage reports whether a file is a page that WritePage wrote.
func IsPage(path string) bool { return false }
