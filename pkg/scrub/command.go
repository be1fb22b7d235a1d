package scrub

import (
	"path"
	"slices"
	"strings"
)

// A secretFlag is an option that means a secret to some programs only: -p is a
// password to docker login, and a port to docker run.
type secretFlag struct {
	// programs and flags are lists of words. An empty list of flags stands for
	// the word after the subcommand.
	programs, subcommand, flags string
	// after, if set, divides a user's name from the secret.
	after string
	// attached values touch their flag. To mysql, "-p x" names a database.
	attached bool
}

var secretFlags = []secretFlag{
	{programs: "curl curlie", flags: "-u -U --user --proxy-user -E --cert", after: ":"},
	{programs: "curl curlie", flags: "-b --cookie", after: "="},
	{programs: "http https xh xhs", flags: "-a", after: ":"},
	{programs: "ab", flags: "-A -P", after: ":"},
	{programs: "lftp", flags: "-u", after: ","},
	{programs: "smbclient rpcclient", flags: "-U --user", after: "%"},
	{programs: "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mariadb mariadb-dump mariadb-admin 7z 7za 7zz rar unrar", flags: "-p", attached: true},
	{programs: "mongo mongosh mongodump mongorestore mongoimport mongoexport cqlsh cypher-shell twine sshpass jf jfrog", flags: "-p"},
	{programs: "docker podman buildah skopeo nerdctl helm oras crane az oc cf", subcommand: "login", flags: "-p"},
	{programs: "redis-cli valkey-cli redis-benchmark", flags: "-a"},
	{programs: "sqlcmd bcp zip unzip ipmitool mosquitto_pub mosquitto_sub", flags: "-P"},
	{programs: "ldapsearch ldapadd ldapmodify ldapdelete ldappasswd ldapwhoami", flags: "-w"},
	{programs: "ssh-keygen", flags: "-N -P"},
	{programs: "openssl", flags: "-k -K"},
	{programs: "snmpget snmpwalk snmpset", flags: "-c -A -X"},
	{programs: "nuget dotnet", subcommand: "push", flags: "-k"},
	{programs: "gh", subcommand: "secret", flags: "-b --body"},
	{programs: "vault bao cargo", subcommand: "login"},
	{programs: "redis-cli valkey-cli", subcommand: "AUTH"},
	{programs: "redis-cli valkey-cli", subcommand: "auth"},
}

// secretFlagNames end a flag that takes a secret in any program, beyond those
// that secretLabel knows in running text too.
const secretFlagNames = "PASS PW OTP TOTP PIN PASSCODE PASSIN PASSOUT STOREPASS KEYPASS REQUIREPASS BEARER PAT JWT"

// loginFlagNames end a flag whose value may be user:password.
const loginFlagNames = "AUTH CREDS CREDENTIALS LOGIN"

// prose is what follows a flag's name in a sentence or in a program's help.
const prose = "a and as flag for if in is must of option or string the to value was with"

const noSecret = -1

// secretStarts gives, for each word of one command, where a secret begins that
// runs to the word's end, or noSecret.
func secretStarts(args []string) []int {
	starts := make([]int, len(args))
	var rules []secretFlag // those of the programs named so far
	var stores bool        // the command stores a setting, as in: npm config set NAME VALUE
	for i, arg := range args {
		starts[i] = secretInFlag(arg, rules)
		if i > 0 && starts[i] == noSecret && starts[i-1] == noSecret && !strings.HasPrefix(arg, "-") {
			starts[i] = secretAfter(args[i-1], arg, rules, stores)
		}
		if at := starts[i]; at != noSecret && !literal(arg[at:]) {
			starts[i] = noSecret
		}
		rules = advance(rules, arg)
		stores = stores || arg == "set" || arg == "config"
	}
	return starts
}

// advance notes what a word says of those that follow it. A program counts
// wherever it stands, so that sudo, env and docker exec need no rule.
func advance(rules []secretFlag, word string) []secretFlag {
	name := path.Base(word)
	for _, rule := range secretFlags {
		if listed(rule.programs, name) && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	for i, rule := range rules {
		if rule.subcommand == word && rule.flags != "" {
			rule.subcommand = ""
			if !slices.Contains(rules, rule) {
				rules[i] = rule
			}
		}
	}
	return rules
}

// secretInFlag finds a value that shares a word with its flag: --otp=123456, -pSECRET.
func secretInFlag(arg string, rules []secretFlag) int {
	if len(arg) < 3 || arg[0] != '-' {
		return noSecret
	}
	// A switch such as --use-token=true holds no secret, but a one-time code is a number.
	flag, value, ok := strings.Cut(arg, "=")
	if ok && (!setting(value) || digits.all(value) && len(value) > 3) {
		if at := secretInValue(flag, value, rules, true); at != noSecret {
			return len(flag) + 1 + at
		}
	}
	for _, rule := range rules {
		if rule.subcommand == "" && listed(rule.flags, arg[:2]) {
			if at := rule.start(arg[2:]); at != noSecret {
				return 2 + at
			}
		}
	}
	return noSecret
}

// secretAfter finds a secret in the word that follows another.
func secretAfter(before, arg string, rules []secretFlag, stores bool) int {
	switch {
	case listed(prose, arg):
		return noSecret
	case strings.HasPrefix(before, "-") && !strings.Contains(before, "="):
		return secretInValue(before, arg, rules, false)
	case stores && secretLabel(before) && !strings.Contains(before, "=") && !strings.HasSuffix(before, ":"):
		return 0
	case slices.ContainsFunc(rules, func(rule secretFlag) bool { return rule.flags == "" && rule.subcommand == before }):
		return 0
	}
	return noSecret
}

// secretInValue judges a flag's value.
func secretInValue(flag, value string, rules []secretFlag, attached bool) int {
	for _, rule := range rules {
		if rule.subcommand == "" && (attached || !rule.attached) && rule.names(flag) {
			return rule.start(value)
		}
	}
	parts := words(flag)
	if len(parts) == 0 || strings.HasPrefix(flag, "--no-") {
		return noSecret
	}
	switch last := parts[len(parts)-1]; {
	case secretLabel(flag), listed(secretFlagNames, last):
		return 0
	case listed(loginFlagNames, last) && !strings.Contains(value, "://"):
		return secretFlag{after: ":"}.start(value)
	case last == "KEY" && !strings.ContainsAny(value, "./") && len(value) >= 16 && random([]byte(value)):
		return 0 // not the name of a key's file, or of a column to sort by
	}
	return noSecret
}

// names reports whether flag is one of the rule's, alone or last in a cluster such as -sSu.
func (f secretFlag) names(flag string) bool {
	cluster := len(flag) > 2 && len(flag) < 8 && flag[1] != '-' && f.after != ""
	return listed(f.flags, flag) || cluster && listed(f.flags, "-"+flag[len(flag)-1:])
}

// start gives where the secret begins in the flag's value.
func (f secretFlag) start(value string) int {
	if f.after == "" {
		return 0
	}
	user, secret, ok := strings.Cut(value, f.after)
	switch {
	case !ok:
		return noSecret
	case secret == "" && random([]byte(user)): // an API key in the place of the user
		return 0
	}
	return len(user) + len(f.after)
}

// literal reports whether value is itself the secret, rather than a way to fetch it.
func literal(value string) bool {
	if value == "" || value == "$" || placeholder([]byte(value)) {
		return false
	}
	variable := value[0] == '$' && base64URL.all(value[1:]) && !random([]byte(value[1:]))
	return !variable && !strings.HasPrefix(value, "env:") && !strings.HasPrefix(value, "file:")
}

// listed reports whether word is one of the space-separated words in list.
func listed(list, word string) bool {
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return word != ""
		}
	}
	return false
}
