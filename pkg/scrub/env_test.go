package scrub

import (
	"encoding/base64"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"example.com/crate/pkg/plan"
)

func TestRemovedByName(t *testing.T) {
	for name := range strings.FieldsSeq(`
		APP_SECRET_VALUE SECRET SECRET_KEY_BASE client_secret DEPLOY_TOKEN TOKEN github_token Npm_Token NPMTOKEN
		PAYMENTS_API_KEY api_key STRIPE_KEY OPENAI_API_KEY_2 KEY MY_APIKEY API_KEYS SSH_PRIVATE_KEY_B64 GPG_KEY
		PASSWORD PGPASSWORD DB_PASSWD DB_PASS MYSQL_PWD ADMIN_PW GPG_PASSPHRASE SSHPASS GH_PAT AZURE_DEVOPS_EXT_PAT
		AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_WEB_IDENTITY_TOKEN_FILE AWS_BEARER_TOKEN_BEDROCK
		AWS_CONTAINER_CREDENTIALS_FULL_URI GOOGLE_APPLICATION_CREDENTIALS AZURE_STORAGE_CONNECTION_STRING KUBECONFIG
		SSH_AUTH_SOCK SSH_AGENT_PID GPG_AGENT_INFO GIT_ASKPASS DBUS_SESSION_BUS_ADDRESS OP_SESSION_my BW_SESSION
		npm_config__auth npm_config__authToken npm_config_//registry.example/:_authToken YARN_NPM_AUTH_IDENT
		COMPOSER_AUTH DOCKER_AUTH_CONFIG TF_TOKEN_app_example_io ORG_GRADLE_PROJECT_signingKey CI_JOB_JWT CI_JOB_JWT_V2
		SLACK_WEBHOOK_URL TS_AUTHKEY OTEL_EXPORTER_OTLP_HEADERS CARGO_REGISTRIES_WORK_TOKEN NEXT_PUBLIC_PRIVATE_KEY
		PUBLIC_API_KEY SESSION_COOKIE BUNDLE_GEMS__EXAMPLE__COM_PASSWORD`) {
		got := Env([]string{name + "=canary-one"}, plan.Environment{})
		if !slices.Equal(got.Removed, []string{name}) || len(got.Kept) > 0 {
			t.Errorf("%s was kept", name)
		}
		if text := got.Redactor.String("a canary-one b"); text != "a [redacted] b" {
			t.Errorf("%s: text became %q", name, text)
		}
	}
}

func TestRemovedByValue(t *testing.T) {
	for _, value := range []string{
		"postgres://app:" + "hunter22@db/app", "redis://:" + "hunter22@cache:6379", "amqp://a:" + "p%40ss@mq",
		withLogin("u:p@ss#w?rd", "host/"), withLogin(filler[:32], "errors.example/1"), "mongodb://u:" + "pw@a:1,b:2/db",
		"Uid=sa;Pwd=" + "hunter;", "Server=db;User Id=sa;Password=" + "hunter22;", "host=db password=" + "hunter22", "-Dhttp.proxyPassword=" + "hunter22",
		"https://example.com/?access_token=" + filler[:20], `{"api_key": "abc"}`, "Bearer " + filler[:20],
		githubToken, "x " + awsKeyID, webToken, privateKey, privateKey[:40], strings.ReplaceAll(privateKey, "\n", `\n`),
		base64.StdEncoding.EncodeToString([]byte(privateKey)),
		base64.StdEncoding.EncodeToString([]byte(pem("PRIV"+"ATE KEY", keyLines...))),
		base64.StdEncoding.EncodeToString([]byte(pem("EC PRIV"+"ATE KEY", keyLines...))),
		base64.StdEncoding.EncodeToString([]byte(pem("OPENSSH PRIV"+"ATE KEY", keyLines...))),
	} {
		if got := Env([]string{"PLAIN=" + value}, plan.Environment{}); len(got.Kept) > 0 {
			t.Errorf("%q was kept", value)
		}
	}
}

func TestBuildsKeepWhatTheyNeed(t *testing.T) {
	environ := []string{
		"PATH=/opt/sk-" + filler[:24] + "/bin:/bin", "PWD=/src/token=x", "OLDPWD=/src", "INIT_PWD=/src", "HOME=/home/key",
		"GIT_AUTHOR_NAME=Pat", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=user.signingKey", "GIT_CONFIG_VALUE_0=ABCD1234",
		"GPG_KEY=" + strings.Repeat("A035C8C1", 5), "TOKENIZERS_PARALLELISM=false", "TIKTOKEN_CACHE_DIR=/cache",
		"MAX_TOKENS=4096", "MAX_OUTPUT_TOKENS=128000", "TOKEN_URL=https://id.example/token", "KEYTIMEOUT=1", "KEYMAP=us",
		"MONKEY=patch", "BYPASS=cache", "COMPASS=north", "SHOULD_PASS=1", "USE_AUTH=true", "GOAUTH=netrc", "AUTH_URL=http://id",
		"DATABASE_URL=postgres://app@localhost/test", "REDIS_URL=redis://localhost:6379/0", "REPO=ssh://git@example.com:22/a.git",
		"HTTPS_PROXY=http://proxy.example:3128", "NO_PROXY=localhost,.example", "GOPROXY=https://a.example,https://b.example,direct",
		"CDN=https://cdn.example:8443/pkg@1.2.3", "TEMPLATE=https://user:${PASSWORD}@host", "SEARCH=http://h:80?to=a@b",
		"AWS_REGION=eu-west-1", "AWS_CA_BUNDLE=/etc/ca.pem", "SSL_CERT_FILE=/etc/ca.pem", "COREPACK_INTEGRITY_KEYS={}",
		"CA=" + pem("CERTIFICATE", keyLines...), "SSH_PUBLIC_KEY=ssh-ed25519 " + filler, "NEXT_PUBLIC_MAPS_KEY=abc123def",
		"GITHUB_SHA=" + strings.Repeat("0123abcd", 5), "BRANCH=task-" + filler[:24], "VENV=/opt/sk-learn-experiments-final",
		"XDG_SESSION_ID=2", "SESSION_MANAGER=local/x", "XAUTHORITY=/run/x", "MAKEFLAGS=-j4 -- KEY=1", "CFLAGS=-DUSE_TOKEN=1",
		"LS_COLORS=*.key=00;35", "FZF_OPTS=--bind key=up", "npm_config_user_agent=npm/10 node/v22", "npm_lifecycle_event=test",
		"npm_package_dependencies_jsonwebtoken=^9.0.0", "CARGO_PKG_AUTHORS=A <a@example.com>", "GITHUB_PATH=/x", "EMPTY=",
	}
	got := Env(environ, plan.Environment{})
	if len(got.Removed) > 0 || !slices.Equal(got.Kept, environ) {
		t.Errorf("removed %v", got.Removed)
	}
}

func TestRules(t *testing.T) {
	environ := []string{"A_TOKEN=canary-a", "AWS_REGION=eu-west-1", "aws_x=1", "URL=" + withLogin("u:canary-u", "h"), "HOME=/home/me", "junk"}
	for _, c := range []struct {
		rules   plan.Environment
		removed string
	}{
		{plan.Environment{}, "A_TOKEN URL"},
		{plan.Environment{Keep: []string{"A_TOKEN", "U*"}}, ""},
		{plan.Environment{Keep: []string{"a_token", "TOKEN", "UR?"}}, "A_TOKEN URL"},
		{plan.Environment{Remove: []string{"AWS_*"}}, "AWS_REGION A_TOKEN URL"},
		{plan.Environment{KeepSecrets: true}, ""},
		{plan.Environment{KeepSecrets: true, Remove: []string{"AWS_*", "*_TOKEN*"}, Keep: []string{"*ION"}}, "A_TOKEN"},
		{plan.Environment{Remove: []string{"*"}}, "AWS_REGION A_TOKEN HOME URL aws_x"},
	} {
		got := Env(environ, c.rules)
		if removed := strings.Join(got.Removed, " "); removed != c.removed {
			t.Errorf("%+v removed %q, want %q", c.rules, removed, c.removed)
		}
		// A secret stays out of the logs even when the command may have it.
		if text := got.Redactor.String("canary-a canary-u /home/me/x 1"); text != "[redacted] [redacted] /home/me/x 1" {
			t.Errorf("%+v: text became %q", c.rules, text)
		}
		Forecast(environ, &c.rules)
		if len(c.rules.Kept)+len(c.rules.Removed) != 5 || !slices.Equal(c.rules.Removed, got.Removed) {
			t.Errorf("the forecast is %v and %v", c.rules.Kept, c.rules.Removed)
		}
	}
}

func TestACopyOfASecretGoesToo(t *testing.T) {
	got := Env([]string{"ARGS=--id " + filler[:16], "MY_TOKEN=" + filler[:16], "DB_PASSWORD=postgres", "DB_USER=postgres"}, plan.Environment{})
	if want := []string{"DB_USER=postgres"}; !slices.Equal(got.Kept, want) {
		t.Errorf("kept %v, want %v", got.Kept, want)
	}
}

func TestAPrivateIndexStaysPrivate(t *testing.T) {
	got := Env([]string{
		"GOPROXY=" + withLogin("u:canary-1", "a.example") + "," + withLogin("u:canary-2", "b.example/x@y") + ",off",
		"PIP_INDEX_URL=https://a.example/?token=" + filler[:12],
		"HTTPS_PROXY=" + withLogin("u:canary-3", "proxy.example"),
	}, plan.Environment{})
	if want := []string{"GOPROXY=https://a.example,https://b.example/x@y,off"}; !slices.Equal(got.Kept, want) || len(got.Removed) != 3 {
		t.Errorf("kept %v and removed %v", got.Kept, got.Removed)
	}
}

func TestGitStillReadsItsSettings(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	got := Env([]string{
		"HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=4",
		"GIT_CONFIG_KEY_0=http.https://example.com/.extraheader", "GIT_CONFIG_VALUE_0=X-Login: canary",
		"GIT_CONFIG_KEY_1=safe.directory", "GIT_CONFIG_VALUE_1=*",
		"GIT_CONFIG_KEY_2=url." + withLogin("u:canary", "example.com/.insteadOf"), "GIT_CONFIG_VALUE_2=https://example.com/",
		"GIT_CONFIG_KEY_3=user.name", "GIT_CONFIG_VALUE_3=Pat",
	}, plan.Environment{})
	git := exec.Command("git", "config", "--list")
	git.Env, git.Dir = got.Kept, t.TempDir()
	if out, err := git.CombinedOutput(); err != nil || string(out) != "safe.directory=*\nuser.name=Pat\n" {
		t.Errorf("git said %q, %v", out, err)
	}
	if kept := strings.Join(got.Kept, " "); strings.Contains(kept, "canary") {
		t.Errorf("kept %s", kept)
	}
}

func FuzzMatches(f *testing.F) {
	f.Add("a*b*b", "abb")
	f.Add("a*a", "a")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if strings.Trim(pattern+name, "ab*") != "" {
			return
		}
		if want, _ := path.Match(pattern, name); matches(pattern, name) != want {
			t.Errorf("matches(%q, %q) is not %v", pattern, name, want)
		}
	})
}

func FuzzEnv(f *testing.F) {
	f.Add("GOPROXY=" + withLogin("u:p", "h") + "\x00A_KEY=1")
	f.Add("GIT_CONFIG_COUNT=99999999999\x00GIT_CONFIG_KEY_0=a.token\x00GIT_CONFIG_VALUE_0=b")
	f.Fuzz(func(t *testing.T, block string) {
		once := Env(strings.Split(block, "\x00"), plan.Environment{})
		once.Redactor.String(block)
		for _, entry := range once.Kept {
			if name, value, _ := strings.Cut(entry, "="); secretName(name, value) && !slices.Contains(essential, name) {
				t.Errorf("kept %q", entry)
			}
		}
	})
}

func BenchmarkEnv(b *testing.B) {
	environ := []string{"A_TOKEN=" + githubToken, "DB_PASSWORD=" + filler[:14], "LS_COLORS=" + strings.Repeat("*.tar=01;31:", 150)}
	for i := range 50 {
		environ = append(environ, "XDG_SOME_SETTING_"+filler[i:i+3]+"=/usr/local/share:/usr/share")
	}
	for b.Loop() {
		Env(environ, plan.Environment{}).Redactor.Args([]string{"make", "-j4", "test"})
	}
}
