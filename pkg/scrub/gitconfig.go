package scrub

import (
	"strconv"
	"strings"
)

// git reads settings from GIT_CONFIG_KEY_n and GIT_CONFIG_VALUE_n for each n
// below GIT_CONFIG_COUNT, and dies if one is missing.
const (
	gitCount = "GIT_CONFIG_COUNT"
	gitKey   = "GIT_CONFIG_KEY_"
	gitValue = "GIT_CONFIG_VALUE_"
)

// gitSettings pairs up the variables that git reads, if all are there.
func gitSettings(vars []*variable) (count *variable, pairs [][2]*variable) {
	byName := map[string]*variable{}
	for _, v := range vars {
		if strings.HasPrefix(v.name, "GIT_CONFIG_") {
			byName[v.name] = v
		}
	}
	count = byName[gitCount]
	if count == nil {
		return nil, nil
	}
	n, _ := strconv.Atoi(count.value)
	for i := range n {
		key, value := byName[gitKey+strconv.Itoa(i)], byName[gitValue+strconv.Itoa(i)]
		if key == nil || value == nil {
			return nil, nil
		}
		pairs = append(pairs, [2]*variable{key, value})
	}
	return count, pairs
}

// markGitSecrets judges each value by its key, such as http.extraHeader.
func markGitSecrets(vars []*variable) {
	_, pairs := gitSettings(vars)
	for _, pair := range pairs {
		key, value := pair[0], pair[1]
		name := key.value[strings.LastIndexByte(key.value, '.')+1:]
		if value.value != "" && (strings.EqualFold(name, "extraHeader") || secretLabel(name) && !strings.EqualFold(name, "signingKey")) {
			value.secret = true
		}
	}
}

// closeGitConfigGaps removes the whole of a setting that lost a half, and
// numbers the rest anew. It gives the NAME=value entries that take the place
// of those with the old names.
func closeGitConfigGaps(vars []*variable) map[string]string {
	count, pairs := gitSettings(vars)
	if count == nil || count.remove {
		return nil
	}
	renamed := map[string]string{}
	kept := 0
	for _, pair := range pairs {
		key, value := pair[0], pair[1]
		if key.remove || value.remove {
			key.remove, value.remove = true, true
			continue
		}
		renamed[key.name] = gitKey + strconv.Itoa(kept) + "=" + key.value
		renamed[value.name] = gitValue + strconv.Itoa(kept) + "=" + value.value
		kept++
	}
	if kept == len(pairs) {
		return nil
	}
	renamed[gitCount] = gitCount + "=" + strconv.Itoa(kept)
	return renamed
}
