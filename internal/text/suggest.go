package text

import "strings"

// Nearest returns the candidate that takes the fewest edits to reach from
// word, ignoring letter case, or "" if there are no candidates.
func Nearest(word string, candidates []string) string {
	const longest = 64 // beyond any real key, and it bounds the work
	word = strings.ToLower(word[:min(len(word), longest)])
	best, least := "", -1
	for _, c := range candidates {
		if d := distance(word, strings.ToLower(c)); least < 0 || d < least {
			best, least = c, d
		}
	}
	return best
}

func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			swap := diagonal
			if a[i] != b[j] {
				swap++
			}
			diagonal = row[j+1]
			row[j+1] = min(swap, row[j]+1, diagonal+1)
		}
	}
	return row[len(b)]
}
