package scrub

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// secretForms are commands in which @@ stands for a secret.
var secretForms = strings.Split(`curl -u me:@@ https://example.com
curl -sSu me:@@ https://example.com
curl -ume:@@ https://example.com
curl --user=me:@@ example.com
curl --proxy-user "me:@@" example.com
curl -b sid=@@ example.com
curl -H "Cookie: sid=@@" example.com
curl --oauth2-bearer @@ example.com
curl -d "user=me&password=@@" example.com
wget --http-password=@@ example.com
http -a me:@@ example.com
mysql -uroot -p@@ shop
sudo docker exec db /usr/bin/mysqldump -p"@@" shop
mysql --password=@@
mongosh -u me -p @@
redis-cli -a @@ ping
redis-cli AUTH @@
redis-server --requirepass @@
sqlcmd -S db -U sa -P @@
PGPASSWORD=@@ psql
docker login -u me -p @@ example.com
az login --service-principal -u id -p @@
helm registry login example.com --password @@
skopeo copy --src-creds me:@@ a b
npm publish --otp=@@
npm publish --otp @@
npm config set //example.com/:_authToken @@
aws configure set aws_secret_access_key @@
git config github.token @@
gh secret set DEPLOY --body @@
twine upload -u me -p @@ dist/a.whl
dotnet nuget push a.nupkg -k @@
vault login @@
sshpass -p @@ ssh host
ssh-keygen -t ed25519 -N @@ -f key
openssl rsa -passin @@
keytool -list -storepass @@
gpg --batch --passphrase @@ -d a.gpg
zip -P @@ a.zip a
7z a -p@@ a.7z a
ldapsearch -D cn=me -w @@
smbclient -U me%@@ //host/share
lftp -u me,@@ host`, "\n")

func TestSecretsInCommands(t *testing.T) {
	const secret = "hunterhunter" // no digit and no shape: only its place gives it away
	for _, form := range secretForms {
		for _, around := range []string{"%s", "cd app && %s | tail", "x=$( %s )", "sh -c '%s'", "ssh host \\\n  'sh -c '\\''%s'\\'''"} {
			script := strings.Replace(around, "%s", form, 1)
			want := strings.ReplaceAll(script, "@@", Marker)
			if got := NewRedactor().String(strings.ReplaceAll(script, "@@", secret)); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
		line := strings.ReplaceAll(form, "@@", secret)
		for _, args := range [][]string{{"sh", "-c", line}, plainWords(line)} {
			r := NewRedactor().WithArgs(args)
			if got := strings.Join(NewRedactor().Args(args), " ") + r.String(" printed "+secret); strings.Contains(got, secret) {
				t.Errorf("the secret stays in: %s", got)
			}
		}
	}
}

func plainWords(line string) (args []string) {
	for _, word := range splitCommands(line)[0] {
		args = append(args, word.text)
	}
	return args
}

func TestSecretsInScripts(t *testing.T) {
	for _, form := range []string{
		`echo @@ | docker login -u me --password-stdin`,
		`kubectl create secret generic a --from-literal=password=@@`,
		`printf %s '@@' | sudo -S true`,
		`psql -c "ALTER USER me WITH PASSWORD '@@'"`,
		`mysql -e "create user me identified by '@@';"`,
		`bash -c "curl -u \"me:@@\" example.com"`,
		`# don't log this` + "\n" + `mysql -p@@`,
		`sh -c 'mysql -p@@`, // cut short
	} {
		want := strings.ReplaceAll(form, "@@", Marker)
		if got := NewRedactor().String(strings.ReplaceAll(form, "@@", "hunter")); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if got := NewRedactor().String("npm publish --otp=123456; login --password 'two words'"); got != "npm publish --otp=[redacted]; login --password '[redacted]'" {
		t.Error(got)
	}
}

func TestOrdinaryCommandsStay(t *testing.T) {
	for _, line := range []string{
		"docker run -p 8080:80 -u 1000:1000 --name mysql mysql", "mysql -p shop", "mysql -P 3306", "mkdir -p build && cp -p a b",
		`curl -u "me:$TOKEN" -b jar.txt example.com`, `mysql -p"$pw"`, `login --password "$(cat file)"`, "curl example.com; sort -u a:b",
		"git push -u origin main", "sort --key 2", "ssh -p 2222 host", "openssl rsa -passin env:PASS", "app --use-token=true",
		"crate run --credential git --env API_TOKEN -- make", "git config user.name Me", "echo done; docker login example.com",
		"sshpass -e ssh host", "npm config get token",
	} {
		if got := NewRedactor().String(line); got != line {
			t.Errorf("%s became %s", line, got)
		}
	}
}

func TestAnyScriptIsSafeToRead(t *testing.T) {
	pieces := append(strings.Fields(`curl mysql -u -p a:b = ' " \ ; echo | sudo -S password --token set`), " ", " ", "\n", "\x00")
	rapid.Check(t, func(t *rapid.T) {
		script := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		for _, s := range secretsInScript(script) {
			if s.from < 0 || s.from >= s.to || s.to > len(script) {
				t.Fatalf("%v is no part of %q", s, script)
			}
		}
	})
}
