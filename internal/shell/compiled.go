// Code generated from programs.toml by go generate. DO NOT EDIT.

package shell

var builtIn = []Program{
	{
		Names:  []string{"git"},
		Valued: "-C -c --git-dir --work-tree --namespace --config-env -m --message -F --source",
	},
	{
		Names:  []string{"npm"},
		Valued: "-C --prefix -w --workspace --registry --userconfig --globalconfig --cache --loglevel --tag --otp --access --scope --location",
	},
	{
		Names:    []string{"pnpm"},
		Valued:   "-C --dir -F --filter --filter-prod --registry --loglevel --reporter --tag --otp --access --workspace-concurrency --publish-branch",
		Launches: true,
	},
	{
		Names:    []string{"yarn"},
		Valued:   "--cwd --registry --tag --otp --access --from --include --exclude -j --jobs --new-version",
		Launches: true,
	},
	{
		Names:    []string{"bun"},
		Valued:   "--cwd -F --filter -c --config --registry --tag --otp --access",
		Launches: true,
	},
	{
		Names:  []string{"cargo"},
		Valued: "-C -Z --config --color -p --package --manifest-path --registry --token --features -F --target -j",
	},
	{
		Names:  []string{"gh"},
		Valued: "-R --repo -t --title -n --notes -F --notes-file -b --body --target -X --method",
	},
	{
		Names:  []string{"docker", "podman", "docker compose", "podman compose", "docker-compose", "podman-compose"},
		Valued: "-f --file -p --project-name --project-directory --profile --env-file -H --host -c --context --config",
	},
	{
		Names:  []string{"kubectl"},
		Valued: "-n --namespace --context --kubeconfig -c --container -f --filename -l --selector -o --output",
	},
	{Names: []string{"mvn", "mvnw", "gradle", "gradlew"}, Valued: "-D -P -x -f -p"},
	{Names: []string{"make"}, Valued: "-C -f -I -o -W --directory --file"},
	{Names: []string{"go"}, Valued: "-C"},
	{
		Names: []string{"echo", "printf", "cat", "bat", "less", "head", "tail", "wc", "ls", "tree", "stat", "file", "du", "diff", "cut", "tr", "uniq", "jq", "yq", "grep", "egrep", "fgrep", "rg", "ag", "ack", "sed", "awk", "pgrep", "pkill", "ps", "cp", "mv", "ln", "mkdir", "rmdir", "chmod", "chown", "tar", "zip", "rsync", "cd", "pushd", "test", "[", ":", "true", "false", "read", "set", "unset", "alias", "history", "sleep", "type", "which", "whereis", "hash", "man", "info", "help", "tldr", "cheat", "apropos", "whatis", "howdoi", "explainshell", "logger", "say", "wall", "notify-send", "cowsay", "figlet", "mail", "claude", "codex", "gemini", "llm", "apt", "apt-get", "apt-cache", "brew", "pip", "pip3", "pytest", "jest", "vitest", "aws", "gcloud", "gsutil", "az", "rclone", "helm", "terraform", "psql", "mysql", "sqlite3", "redis-cli"},
	},
	{Names: []string{"rtk", "rtk proxy", "rtk err", "rtk test", "rtk summary"}, Runs: &Wrapper{}},
	{
		Names: []string{"builtin", "nohup", "setsid", "unbuffer", "chronic", "noglob", "busybox", "corepack", "cross-env", "caffeinate"},
		Runs:  &Wrapper{},
	},
	{Names: []string{"command"}, Inert: "-v -V", Runs: &Wrapper{}},
	{Names: []string{"exec"}, Valued: "-a", Runs: &Wrapper{}},
	{
		Names:  []string{"sudo", "doas"},
		Valued: "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U",
		Inert:  "-l --list -v",
		Runs:   &Wrapper{Chdir: "-D --chdir"},
	},
	{
		Names:  []string{"su"},
		Valued: "-c --command -s --shell -u -g",
		Runs:   &Wrapper{Script: "-c --command", OptionsAnywhere: true},
	},
	{
		Names:  []string{"runuser"},
		Valued: "-c --command -s --shell -u -g",
		Runs:   &Wrapper{Script: "-c --command"},
	},
	{
		Names:  []string{"env"},
		Valued: "-u --unset -C --chdir -S --split-string",
		Runs:   &Wrapper{Script: "-S --split-string", Chdir: "-C --chdir"},
	},
	{Names: []string{"time"}, Valued: "-f --format -o --output", Runs: &Wrapper{}},
	{Names: []string{"nice", "ionice"}, Valued: "-n --adjustment -c", Runs: &Wrapper{}},
	{Names: []string{"stdbuf"}, Valued: "-i -o -e", Runs: &Wrapper{}},
	{
		Names:  []string{"timeout", "gtimeout"},
		Valued: "-s --signal -k --kill-after",
		Runs:   &Wrapper{Operands: 1},
	},
	{
		Names:  []string{"flock"},
		Valued: "-w --timeout -E -c --command",
		Runs:   &Wrapper{Operands: 1, Script: "-c --command"},
	},
	{Names: []string{"taskset", "direnv exec", "rustup run"}, Runs: &Wrapper{Operands: 1}},
	{Names: []string{"watch"}, Valued: "-n --interval", Runs: &Wrapper{Joins: true}},
	{
		Names:  []string{"xargs", "parallel"},
		Valued: "-I -n -P -j -L -d -a -E -s --max-args --max-procs --delimiter --arg-file",
		Runs:   &Wrapper{},
	},
	{Names: []string{"xvfb-run"}, Valued: "-s --server-args -n -e", Runs: &Wrapper{}},
	{Names: []string{"dotenv"}, Valued: "-e -v -c -f", Runs: &Wrapper{}},
	{
		Names:  []string{"npx", "pnpx", "bunx", "npm exec", "npm x", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x"},
		Valued: "-p --package -c --call -w --workspace",
		Runs:   &Wrapper{Script: "-c --call"},
	},
	{
		Names:  []string{"uvx", "uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pipx run", "pixi run", "bundle exec"},
		Valued: "--with --from --python -p --project --directory --group --extra --package --env-file -e",
		Runs:   &Wrapper{Chdir: "--directory"},
	},
	{
		Names:  []string{"conda run", "mamba run", "micromamba run"},
		Valued: "-n --name -p --prefix",
		Runs:   &Wrapper{},
	},
	{
		Names: []string{"mise exec", "mise x", "op run", "doppler run", "dotenvx run", "infisical run", "aws-vault exec", "devbox run"},
		Runs:  &Wrapper{After: "--"},
	},
	{Names: []string{"kubectl exec"}, Runs: &Wrapper{After: "--", Remote: true}},
	{
		Names:  []string{"docker exec", "docker run", "docker compose exec", "docker compose run", "docker-compose exec", "docker-compose run", "podman exec", "podman run", "podman compose exec", "podman compose run"},
		Valued: "-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network --net --entrypoint --platform --mount -l --label --index -m --memory --cpus --add-host --cap-add --pull",
		Runs:   &Wrapper{Operands: 1, Remote: true},
	},
	{
		Names:  []string{"ssh"},
		Valued: "-p -i -o -l -F -J -L -R -D -b -c -E -S -W",
		Runs:   &Wrapper{Operands: 1, Joins: true, Remote: true},
	},
	{
		Names:  []string{"crate run", "crate learn", "crate agent", "crate-agent", "crate-exec", "crate-scrub"},
		Valued: "--profile --workspace --read --write --env --keep --remove\n--allow-host --allow-port --allow-socket --credential\n--plan --out --timeout --label",
		Runs:   &Wrapper{},
	},
	{
		Names:  []string{"tee", "sponge"},
		Writes: &Writer{How: "replace", Append: "-a --append", Stdin: true},
	},
	{
		Names:  []string{"rm", "unlink", "shred", "srm", "trash", "rimraf", "del-cli"},
		Inert:  "--help --version --dry-run",
		Writes: &Writer{How: "remove"},
	},
	{Names: []string{"touch"}, Valued: "-d -t -r --date --reference", Writes: &Writer{How: "create"}},
	{Names: []string{"truncate"}, Valued: "-s --size -r --reference", Writes: &Writer{How: "replace"}},
	{
		Names:  []string{"curl", "sort", "gpg", "base64"},
		Valued: "-o --output -H -d -X -u -w -A -k -t",
		Writes: &Writer{How: "replace", Options: "-o --output"},
	},
	{
		Names:  []string{"wget"},
		Valued: "-O --output-document",
		Writes: &Writer{How: "replace", Options: "-O --output-document"},
	},
	{Names: []string{"vercel", "vercel env"}, Valued: "-e --environment -t --token -S --scope"},
	{
		Names:  []string{"vercel env pull"},
		Valued: "-e --environment -t --token -S --scope",
		Writes: &Writer{How: "replace", Default: ".env.local"},
	},
	{
		Names:  []string{"dotenvx set", "dotenvx encrypt", "dotenvx decrypt"},
		Valued: "-f",
		Writes: &Writer{How: "modify", Options: "-f", Default: ".env"},
	},
}
