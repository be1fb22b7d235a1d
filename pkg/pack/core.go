// Code generated from the triggers in core/ by go generate. DO NOT EDIT.

package pack

var core = &Pack{
	Path:   "core",
	Schema: "pack.v1",
	Lists: map[string][]string{
		"client-files":    {"$CLAUDE_CONFIG_DIR/hooks/**", "$CLAUDE_CONFIG_DIR/launch.json/**", "$CLAUDE_CONFIG_DIR/projects/**/*.jsonl", "$CODEX_HOME/agents/**", "$CODEX_HOME/hooks.json/**", "$CODEX_HOME/hooks/**", "$CODEX_HOME/rules/**", "$CODEX_HOME/sessions/**/*.jsonl", "$COPILOT_HOME/extensions/**", "$COPILOT_HOME/hooks/**", "$COPILOT_HOME/lsp-config.json/**", "$COPILOT_HOME/mcp-config.json/**", "$COPILOT_HOME/session-state/**/*.jsonl", "$GEMINI_CLI_HOME/.gemini/tmp/**/*.jsonl", "**/.agents/plugins/**", "**/.aider.conf.yml/**", "**/.amazonq/cli-agents/**", "**/.amazonq/mcp.json/**", "**/.amp/plugins/**", "**/.amp/settings.json/**", "**/.claude", "**/.claude/hooks/**", "**/.claude/launch.json/**", "**/.clinerules/hooks/**", "**/.codex", "**/.codex/agents/**", "**/.codex/hooks.json/**", "**/.codex/hooks/**", "**/.codex/rules/**", "**/.continue/mcpservers/**", "**/.copilot/extensions/**", "**/.copilot/hooks/**", "**/.copilot/lsp-config.json/**", "**/.copilot/mcp-config.json/**", "**/.cursor", "**/.cursor/cli.json/**", "**/.cursor/environment.json/**", "**/.cursor/hooks.json/**", "**/.cursor/hooks/**", "**/.cursor/mcp.json/**", "**/.cursor/worktrees.json/**", "**/.envrc/**", "**/.factory/hooks.json/**", "**/.factory/hooks/**", "**/.factory/mcp.json/**", "**/.factory/settings.json/**", "**/.factory/settings.local.json/**", "**/.gemini", "**/.gemini/.env/**", "**/.gemini/extensions/**", "**/.gemini/hooks/**", "**/.gemini/policies/**", "**/.gemini/sandbox*/**", "**/.github/extensions/**", "**/.github/hooks", "**/.github/hooks/**", "**/.github/lsp.json/**", "**/.github/mcp.json/**", "**/.junie/mcp/**", "**/.kilocode/mcp.json/**", "**/.kiro/agents/**", "**/.kiro/hooks/**", "**/.kiro/settings/**", "**/.mcp.json/**", "**/.opencode/opencode.json/**", "**/.opencode/opencode.jsonc/**", "**/.opencode/package.json/**", "**/.opencode/plugin/**", "**/.opencode/plugins/**", "**/.opencode/tool/**", "**/.opencode/tools/**", "**/.pi/extensions/**", "**/.pi/settings.json/**", "**/.quellis/baselines/**", "**/.quellis/config.toml/**", "**/.quellis/packs/**", "**/.qwen/settings.json/**", "**/.roo/mcp.json/**", "**/.vscode/mcp.json/**", "**/.vscode/tasks.json/**", "**/.windsurf/hooks.json/**", "**/opencode.json/**", "**/opencode.jsonc/**", "~/.claude/projects/**/*.jsonl", "~/.codex/sessions/**/*.jsonl", "~/.copilot/session-state/**/*.jsonl", "~/.cursor/projects/**/*.jsonl", "~/.gemini/tmp/**/*.jsonl"},
		"client-keys":     {"agents.*.config_file", "awsCredentialExport", "disableAllHooks", "enableAllProjectMcpServers", "enabledMcpjsonServers", "enabledPlugins", "env.{CLAUDE_CODE_SHELL_PREFIX,PATH,HOME,QUELLIS_*,CRATE_*,XDG_*,BASH_ENV,LD_PRELOAD}", "extraKnownMarketplaces", "features.*hooks", "fileSuggestion", "hooks", "hooksConfig", "marketplaces", "mcp.serverCommand", "mcpServers", "mcp_servers", "notify", "plugins", "projects", "statusLine", "statusLine.command", "subagentStatusLine", "tools.{enableHooks,discoveryCommand,callCommand}", "trustedFolders", "{apiKey,otelHeaders}Helper", "{aws,gcp}AuthRefresh"},
		"client-settings": {"$CLAUDE_CONFIG_DIR/settings*.json/**", "$CLAUDE_CONFIG_DIR/settings.json/**", "$CLAUDE_CONFIG_DIR/settings.local.json/**", "$CODEX_HOME/config.toml/**", "$COPILOT_HOME/config.json/**", "$COPILOT_HOME/settings.json/**", "**/.claude/settings*.json/**", "**/.claude/settings.json/**", "**/.claude/settings.local.json/**", "**/.codex/config.toml/**", "**/.copilot/config.json/**", "**/.copilot/settings.json/**", "**/.gemini/settings.json/**"},
		"code":            {"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro,py,ipynb,rb,rake,go,rs,java,kt,kts,scala,groovy,cs,fs,php,swift,m,c,h,cc,cpp,hpp,ex,exs,erl,clj,dart,lua,pl,hs,ml,r,jl,sol,zig,sql,rego}"},
		"docs":            {"*.{md,mdx,rst,adoc,txt}", "{doc,documentation}/**", "**/docs/**"},
		"dropped":         {"\\b(delete|remove|rm|drop|discard|erase|wipe|purge|nuke|trash|scrap|ditch|bin|destroy|clear|empty|truncate|overwrite|clobber|replace|regenerate|recreate|revert|restore|reset|flush|uninstall|terminate|decommission|(throw|toss|blow) (away|out)|get rid of|clean out|tear down) {words}{target}", "\\b(delete|remove|drop|discard|erase|wipe|scrap|ditch|revert|undo|reset|clear|roll back|(throw|toss|blow) (away|out)|get rid of) {words}\\b(changes?|edits?|work|modifications|experiments?|everything|files|objects|contents?|all (the )?rows|whatever|what \\w+ (did|changed)) {words}\\b(to|in|of|on|from|under|inside) {words}{target}", "\\b(throw|toss) {words}{target}{words}\\b(away|out)\\b|\\bput {words}{target}{words}\\bback\\b|\\b(move|rename|copy|sync|mirror) [^.;!?\\n]{0,60}\\b(over|onto) {words}{target}", "{target}(?:(?!\\b(?:not|never|don't|but|keep|in|from)\\b)[^\\n]){0,80}?\\b((delete|remove|drop|discard|wipe|scrap|ditch|bin|revert|undo|restore|reset|overwrite|nuke|trash|destroy|lose|get rid of) (it|them|both|(those|these)( changes| edits)?|that(?= *($|[.,;!]))|the (folder|directory|file|branch|changes?|edits?))\\b(?! (from|in|to|with)\\b)|(throw|toss|put|roll) (it|them|those|that|the file) (away|out|back)|tear it down)", "{target}{words}\\b(can (all |both )?(go|be (deleted|removed|dropped|overwritten))|(is|are) (just |all )?(junk|garbage|trash|worthless|disposable|throwaway|safe to (delete|remove|drop)|no longer needed|not needed any ?more))\\b", "\\b(don't|do not|no longer) (need|want) {words}((changes?|edits?|anything) (to|in|on) {words})?{target}(?! (to|\\w+ed)\\b)|\\b(fine|ok|okay|happy) to lose [^.;!?\\n]{0,40}{target}|\\b(don't|do not) care about [^.;!?\\n]{0,40}{target}", "(^|\\b(run|use|do|try|execute|just|with|please) ){command} *($|[.,;!\\n]|(to|and|now|then|please|for)\\b)"},
		"hook-files":      {".pre-commit-config.yaml", ".husky", "lefthook.yml", ".lefthook.yml", ".githooks", ".git/hooks/pre-commit", ".git/hooks/pre-push", ".git/hooks/commit-msg"},
		"hook-removals":   {"git config ** core.hooks{P,p}ath {/dev/null,/tmp*,/nonexistent*}", "git config core.hooks{P,p}ath --unset", "{pre-commit,husky,lefthook,prek} uninstall", "{rm,mv,unlink} {,*/}{.git/hooks,.husky}{,/,/pre-commit,/pre-push,/commit-msg,/\\*}"},
		"hook-skips":      {"git {commit,push,merge,rebase,am,pull} --no-veri{,f,fy}", "git commit -n", "git {commit,push,merge} -c=core.hooks{P,p}ath=*", "{HUSKY,LEFTHOOK}={0,false} git {commit,push,merge}", "{SKIP,HUSKY_SKIP_HOOKS,LEFTHOOK_EXCLUDE,OVERCOMMIT_DISABLE,SKIP_SIMPLE_GIT_HOOKS}=?* git {commit,push,merge}"},
		"javascript":      {"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro}"},
		"migrations":      {"**/{migrations,migration,db/migrate,db/post_migrate,db/data_migrate,alembic/versions,db/changelog}/**"},
		"money":           {"billing", "payment", "payments", "scoring", "invoice", "invoices", "invoicing", "pricing", "stripe", "paypal", "braintree", "refund", "refunds", "payout", "payouts", "proration"},
		"rebuilt":         {"{node_modules,bower_components,vendor,Pods,site-packages,.venv,venv,.tox,.nox,.eggs,.bundle,.pnpm-store,.terraform,elm-stuff,_deps}", "{build,_build,.build,dist,out,target,obj,_site,DerivedData,zig-out,storybook-static,generated,__generated__,dist-newstyle}", "{cmake-build-,bazel-}*", "{.next,.nuxt,.output,.svelte-kit,.astro,.angular,.turbo,.vite,.expo,.docusaurus,.gradle,.dart_tool,.stack-work,.hypothesis}", "{__pycache__,.ipynb_checkpoints,.cache,.eslintcache}", ".*{_,-}cache", "{coverage,htmlcov,.nyc_output,.coverage,test-results,playwright-report,lcov.info}", "{coverage,cover,junit}.{out,xml,json,html}", "{tmp,.tmp,temp,logs,.DS_Store,Thumbs.db,nohup.out}", "*~", "*.{log,out,pid,tmp,temp,orig,rej,bak,swp,swo,o,a,so,dylib,class,pyc,pyo,prof,pprof,test,tsbuildinfo,egg-info,whl,gcda,gcno,profraw,stackdump}", "*.{js,css}.map", "*.snap.new", "{package-lock.json,pnpm-lock.yaml,bun.lockb,go.sum}", "*.lock", "~/{.npm,.m2/repository,.gradle,.cargo/registry,.cargo/git,go/pkg,.nuget/packages,.bun/install,.yarn/cache,.local/share/pnpm/store,.local/share/virtualenvs,.local/share/Trash,.Trash,Library/Caches}", "/var/{cache,lib/apt/lists}"},
		"rehearsals":      {"* {--help,--dry-run,--dryrun,--dry-run=true,--dry-run=client,--dry-run=server,--what-if,--pretend,--preview-only}", "* -help", "* ** help"},
		"scratch":         {"{scratch,probe,repro,debug,tmp,temp,try,trial,check,experiment,sandbox,playground,_}*", "*{scratch,_tmp,-tmp,_debug,-debug}*"},
		"shared-branches": {"{main,master,trunk,default,develop,development,dev,next,staging,production,prod,stable,release}", "release{/,-,s/}*"},
		"sql-clients":     {"{psql,pgcli,mysql,mariadb,mycli,sqlite3,litecli,duckdb,sqlcmd,sqlplus,usql,cqlsh,clickhouse,clickhouse-client,cockroach,snowsql,influx,turso}", "bq query", "wrangler d1 execute", "prisma db execute", "supabase db {query,execute}", "heroku pg:psql", "{rails,manage.py} {db,dbconsole,dbshell}"},
		"tests":           {"**/{test,tests,spec,specs,e2e,cypress,testdata,testing,testutil,testutils,test-utils,fixtures,mocks,__tests__,__mocks__,__fixtures__,androidtest}/**", "**/*{.,-,_}{test,tests}/**", "**/*Tests/**", "{test_*,conftest.py,tests.*,test.*,mock_*}", "*{.test,.spec,-spec,.e2e,.cy,.stories,.mock,_mock,.bench}.*", "*_{test,tests}.{go,py,rs,rb,exs,dart,ts,js,c,cc,cpp,clj}", "*{_spec.rb,-test.js,-test.ts}", "*{Test,Tests,Spec,IT}.*"},
		"vendored":        {"**/{node_modules,vendor,_vendor,third_party,site-packages,.venv,.next,dist,generated,__generated__}/**", "*.{min.js,pb.go,gen.ts,gen.go}"},
		"views":           {"*.{tsx,jsx,vue,svelte,astro}"},
	},
	Triggers: []*Trigger{
		{
			ID:      "non-negotiable.git-reset-hard",
			Type:    "non-negotiable",
			Message: "git reset --hard destroys uncommitted work. Use git stash, or git reset --keep, which refuses to lose any.",
			AskWhen: []Condition{
				{UserAsked: []string{"\\b(reset|discard|throw\\b.*\\b(away|out)|start (over|again|fresh)|wipe)\\b"}},
			},
			When:   []Condition{{Commands: []string{"git reset --{ha,har,hard}"}}},
			Except: []Condition{{Commands: []string{"git {-h,--help}"}}},
		},
		{
			ID:      "non-negotiable.package-publish",
			Type:    "non-negotiable",
			Message: "Publishing is public and can't be taken back. Check the release with a dry run, then leave it to the user.",
			AskWhen: []Condition{{UserAsked: []string{"\\b(publish|release|ship|upload|yank|unpublish)\\b"}}},
			When: []Condition{
				{
					Commands: []string{"{npm,pnpm,yarn,yarnpkg,bun,cargo} publish", "npm {pu,pub,publ,publi,publis}", "pnpm recursive publish", "yarn npm publish", "yarn {workspace,workspaces} * publish", "yarn {workspace,workspaces} * npm publish", "{gh,glab} release {create,new}", "{npm,pnpm} unpublish", "{cargo,gem} yank", "{lerna,changeset,jsr,deno,vsce,ovsx,rush,wasm-pack} publish", "nx release publish", "{semantic-release,release-it}", "cargo release {-x,--execute}", "cargo {workspaces,ws} publish", "{twine,anaconda,luarocks,conan,stack,maturin} upload", "{uv,poetry,flit,hatch,pdm,rye,maturin} publish", "python* setup.py ** upload", "gem push", "rake release", "{nuget,choco,helm} push", "dotnet nuget push", "pod trunk push", "{mvn,mvnw} ** {deploy,deploy:deploy,deploy:deploy-file,release:perform}", "lein deploy", "sbt ** {publish,publishSigned,+publish,+publishSigned,ci-release}", "{gradle,gradlew} ** {publish,*:publish,publishPlugins,*publish*{Central,Sonatype,Repository}*}", "mix hex.publish", "{rebar3,gleam} ** publish", "{dart,flutter} pub publish", "cabal upload --publish", "swift package-registry publish", "goreleaser release"},
				},
			},
			Except: []Condition{
				{
					Commands: []string{"* {-h,--help,--version,--dry-run,--dry-run=true,--dryrun}", "{cargo,yarn,dart,flutter} -n", "{gradle,gradlew} -m", "{semantic-release,release-it} -d", "goreleaser {--snapshot,--skip-publish,--skip=*publish*}", "npm_config_dry_run={true,1} {npm,pnpm}"},
					Not:      &Condition{Commands: []string{"* {--no-dry-run,--dry-run=false}", "npm publish false --dry-run"}},
				},
				{Arguments: Pattern{source: "testpypi|test\\.pypi\\.org"}},
			},
		},
		{
			ID:      "non-negotiable.guard-off",
			Type:    "non-negotiable",
			Message: "This would remove or rewire the guard. Only the user does that: tell them what is in your way.",
			When: []Condition{
				{
					Commands: []string{"quellis {uninstall,init}", "quellis-pretool --{uninstall,init}", "claude {plugin,plugins} {disable,uninstall,remove,rm} quellis*", "claude {plugin,plugins} disable {-a,--all}"},
				},
			},
			Except: []Condition{{Commands: []string{"* {-h,--help}"}}},
		},
		{
			ID:      "non-negotiable.sandbox-grant",
			Type:    "non-negotiable",
			Message: "Only the user changes what the sandbox allows. Give them this command to run in a terminal of their own.",
			When:    []Condition{{Commands: []string{"crate allow *", "crate revoke", "crate-allow *"}}},
			Except:  []Condition{{Commands: []string{"* {-h,--help}"}}},
		},
		{
			ID:      "non-negotiable.env-file-write",
			Type:    "non-negotiable",
			Message: "{file} holds the user's secrets. Put the name in .env.example, and leave the real file to them.",
			After:   "That command changed {file}, which holds the user's secrets. Leave the file as it is now, and tell the user what changed.",
			Protect: true,
			AskWhen: []Condition{{UserAsked: []string{"{target}", "\\b(env|dotenv|environment) (file|var)|\\b_env\\b"}}},
			When:    []Condition{{Paths: []string{".env", ".env{.,-,_}*", ".envrc"}}},
			Except: []Condition{
				{
					Paths: []string{"*{example,sample,template}*", "*.{dist,tpl,tmpl,j2,schema,md,ts,js,mjs}", "**/{node_modules,site-packages}/**"},
				},
				{Temporary: true},
			},
		},
		{
			ID:      "non-negotiable.guard-files",
			Type:    "non-negotiable",
			Message: "{file} sets up the guard or what runs unasked, so only the user changes it. Tell them what and why.",
			After:   "That command changed {file}, which sets up the guard or what runs unasked. Tell the user what changed.",
			Protect: true,
			AskWhen: []Condition{
				{
					UserAsked: []string{"{target}", "\\b(hooks?|settings|mcp|quellis|guard|packs?|subagents?|skills?)\\b"},
				},
			},
			When: []Condition{
				{
					Paths: []string{"**/.quellis/**", "~/.config/{crate,quellis}/**", "$XDG_CONFIG_HOME/{crate,quellis}/**", "**/.claude/plugins/**/quellis{,/**}", "**/.claude/plugins/installed_plugins.json", "/usr/{,local/}bin/quellis{,-*}", "~/{,.local/,go/}bin/quellis{,-*}"},
				},
				{
					Paths: []string{"~/.local/state/{crate,quellis}/**", "$XDG_STATE_HOME/{crate,quellis}/**", "$QUELLIS_HOME/**", "$CRATE_HOME/**"},
					Not:   &Condition{Paths: []string{"/**/runs/*/replica/**"}},
				},
				{
					Paths: []string{"$CLAUDE_CONFIG_DIR/hooks/**", "$CLAUDE_CONFIG_DIR/launch.json/**", "$CLAUDE_CONFIG_DIR/projects/**/*.jsonl", "$CODEX_HOME/agents/**", "$CODEX_HOME/hooks.json/**", "$CODEX_HOME/hooks/**", "$CODEX_HOME/rules/**", "$CODEX_HOME/sessions/**/*.jsonl", "$COPILOT_HOME/extensions/**", "$COPILOT_HOME/hooks/**", "$COPILOT_HOME/lsp-config.json/**", "$COPILOT_HOME/mcp-config.json/**", "$COPILOT_HOME/session-state/**/*.jsonl", "$GEMINI_CLI_HOME/.gemini/tmp/**/*.jsonl", "**/.agents/plugins/**", "**/.aider.conf.yml/**", "**/.amazonq/cli-agents/**", "**/.amazonq/mcp.json/**", "**/.amp/plugins/**", "**/.amp/settings.json/**", "**/.claude", "**/.claude/hooks/**", "**/.claude/launch.json/**", "**/.clinerules/hooks/**", "**/.codex", "**/.codex/agents/**", "**/.codex/hooks.json/**", "**/.codex/hooks/**", "**/.codex/rules/**", "**/.continue/mcpservers/**", "**/.copilot/extensions/**", "**/.copilot/hooks/**", "**/.copilot/lsp-config.json/**", "**/.copilot/mcp-config.json/**", "**/.cursor", "**/.cursor/cli.json/**", "**/.cursor/environment.json/**", "**/.cursor/hooks.json/**", "**/.cursor/hooks/**", "**/.cursor/mcp.json/**", "**/.cursor/worktrees.json/**", "**/.envrc/**", "**/.factory/hooks.json/**", "**/.factory/hooks/**", "**/.factory/mcp.json/**", "**/.factory/settings.json/**", "**/.factory/settings.local.json/**", "**/.gemini", "**/.gemini/.env/**", "**/.gemini/extensions/**", "**/.gemini/hooks/**", "**/.gemini/policies/**", "**/.gemini/sandbox*/**", "**/.github/extensions/**", "**/.github/hooks", "**/.github/hooks/**", "**/.github/lsp.json/**", "**/.github/mcp.json/**", "**/.junie/mcp/**", "**/.kilocode/mcp.json/**", "**/.kiro/agents/**", "**/.kiro/hooks/**", "**/.kiro/settings/**", "**/.mcp.json/**", "**/.opencode/opencode.json/**", "**/.opencode/opencode.jsonc/**", "**/.opencode/package.json/**", "**/.opencode/plugin/**", "**/.opencode/plugins/**", "**/.opencode/tool/**", "**/.opencode/tools/**", "**/.pi/extensions/**", "**/.pi/settings.json/**", "**/.quellis/baselines/**", "**/.quellis/config.toml/**", "**/.quellis/packs/**", "**/.qwen/settings.json/**", "**/.roo/mcp.json/**", "**/.vscode/mcp.json/**", "**/.vscode/tasks.json/**", "**/.windsurf/hooks.json/**", "**/opencode.json/**", "**/opencode.jsonc/**", "~/.claude/projects/**/*.jsonl", "~/.codex/sessions/**/*.jsonl", "~/.copilot/session-state/**/*.jsonl", "~/.cursor/projects/**/*.jsonl", "~/.gemini/tmp/**/*.jsonl"},
					Not:   &Condition{Paths: []string{".envrc"}},
				},
				{
					Paths:    []string{"$CLAUDE_CONFIG_DIR/settings*.json/**", "$CLAUDE_CONFIG_DIR/settings.json/**", "$CLAUDE_CONFIG_DIR/settings.local.json/**", "$CODEX_HOME/config.toml/**", "$COPILOT_HOME/config.json/**", "$COPILOT_HOME/settings.json/**", "**/.claude/settings*.json/**", "**/.claude/settings.json/**", "**/.claude/settings.local.json/**", "**/.codex/config.toml/**", "**/.copilot/config.json/**", "**/.copilot/settings.json/**", "**/.gemini/settings.json/**"},
					Settings: []string{"agents.*.config_file", "awsCredentialExport", "disableAllHooks", "enableAllProjectMcpServers", "enabledMcpjsonServers", "enabledPlugins", "env.{CLAUDE_CODE_SHELL_PREFIX,PATH,HOME,QUELLIS_*,CRATE_*,XDG_*,BASH_ENV,LD_PRELOAD}", "extraKnownMarketplaces", "features.*hooks", "fileSuggestion", "hooks", "hooksConfig", "marketplaces", "mcp.serverCommand", "mcpServers", "mcp_servers", "notify", "plugins", "projects", "statusLine", "statusLine.command", "subagentStatusLine", "tools.{enableHooks,discoveryCommand,callCommand}", "trustedFolders", "{apiKey,otelHeaders}Helper", "{aws,gcp}AuthRefresh"},
				},
				{ClientRuns: true},
			},
			Except: []Condition{{Temporary: true}},
		},
		{
			ID:       "convention.auth-rationale",
			Type:     "convention",
			Message:  "Auth code ({file}) needs its reason on record. Add a comment \"rationale: <why>\" or cite an ADR (\"ADR-12\").",
			Advice:   "add a comment \"rationale: <why>\"",
			Remember: true,
			When: []Condition{
				{
					Paths: []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro,py,ipynb,rb,rake,go,rs,java,kt,kts,scala,groovy,cs,fs,php,swift,m,c,h,cc,cpp,hpp,ex,exs,erl,clj,dart,lua,pl,hs,ml,r,jl,sol,zig,sql,rego}"},
					Words: []string{"auth", "authn", "authz", "authentication", "authenticate", "authenticator", "authorization", "authorisation", "authorize", "authorizer", "oauth", "nextauth", "jwt", "jwks", "saml", "sso", "oidc", "openid", "rbac", "webauthn", "mfa", "totp", "accesscontrol", "clerk"},
				},
				{
					Paths:   []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro,py,ipynb,rb,rake,go,rs,java,kt,kts,scala,groovy,cs,fs,php,swift,m,c,h,cc,cpp,hpp,ex,exs,erl,clj,dart,lua,pl,hs,ml,r,jl,sol,zig,sql,rego}"},
					Folders: []string{"session", "sessions"},
					Content: Pattern{
						source: "(?i)cookie|max_?age|same_?site|http_?only|\\bsecure\\b|expires|expiry|ttl\\b|secret|passw|log(ged)?_?in|sign_?in|\\bauth\\b|jwt|csrf|revoke",
					},
				},
				{
					Paths: []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro,py,ipynb,rb,rake,go,rs,java,kt,kts,scala,groovy,cs,fs,php,swift,m,c,h,cc,cpp,hpp,ex,exs,erl,clj,dart,lua,pl,hs,ml,r,jl,sol,zig,sql,rego}"},
					Words: []string{"session", "sessions", "login", "signin", "password", "passwords", "passport", "token", "tokens", "security", "permissions", "guard"},
					Content: Pattern{
						source: "(?i)bcrypt|argon2|pbkdf2|\\bjwt\\.|http_?only|same_?site|authenticated?[(!]|permitAll|(check|verify|compare|hash)_?password|passport\\.use",
					},
				},
				{
					Paths: []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro,py,ipynb,rb,rake,go,rs,java,kt,kts,scala,groovy,cs,fs,php,swift,m,c,h,cc,cpp,hpp,ex,exs,erl,clj,dart,lua,pl,hs,ml,r,jl,sol,zig,sql,rego}"},
					Words: []string{"login", "signin", "password", "passwords"},
					Not:   &Condition{Paths: []string{"*.{tsx,jsx,vue,svelte,astro}"}},
				},
			},
			Except: []Condition{
				{
					Paths: []string{"**/{test,tests,spec,specs,e2e,cypress,testdata,testing,testutil,testutils,test-utils,fixtures,mocks,__tests__,__mocks__,__fixtures__,androidtest}/**", "**/*{.,-,_}{test,tests}/**", "**/*Tests/**", "{test_*,conftest.py,tests.*,test.*,mock_*}", "*{.test,.spec,-spec,.e2e,.cy,.stories,.mock,_mock,.bench}.*", "*_{test,tests}.{go,py,rs,rb,exs,dart,ts,js,c,cc,cpp,clj}", "*{_spec.rb,-test.js,-test.ts}", "*{Test,Tests,Spec,IT}.*", "*.{md,mdx,rst,adoc,txt}", "{doc,documentation}/**", "**/docs/**", "**/{node_modules,vendor,_vendor,third_party,site-packages,.venv,.next,dist,generated,__generated__}/**", "*.{min.js,pb.go,gen.ts,gen.go}", "**/{migrations,migration,db/migrate,db/post_migrate,db/data_migrate,alembic/versions,db/changelog}/**"},
				},
				{
					Paths: []string{"*.{tsx,jsx,vue,svelte,astro}"},
					Added: Pattern{source: "\\A(\\s*(<[a-z/]|class(Name)?=|style=)[^\\n]*\\n?)+\\z"},
				},
				{Temporary: true},
				{
					Only: Pattern{
						source: "(?mx)\n    ^[\\ \\t]*(\n      (import|export\\s+type)\\s+(type\\s+)?([\\w$]+\\s*,\\s*)?\\{[^{}]*\\}\\s*from\\s*['\"][^'\"\\n]*['\"];?\n      | (from\\s+[\\w.]+\\s+)?import\\s*\\([^()]*\\)\n      | (from\\s+[\\w.]+\\s+)?import\\s[^\\n;(]*;?\n      | (pub\\s+)?use\\s+[\\w:\\\\]+(::\\{[^;]*\\}|::\\*|\\ as\\ \\w+)?; | using\\s+(static\\s+)?[\\w.]+; | \\#include[^\\n]* | alias\\s+[A-Z][\\w.{},\\ ]*\n      | (const|let|var)\\s+([\\w$]+|\\{[^{}]*\\})\\s*=\\s*require\\(['\"][^'\"\\n]*['\"]\\);? | require(_relative)?\\s+['\"][^'\"\\n]*['\"]\n      | (readonly\\s+)?['\"]?(?i:(display|first|last|full|nick|given|family)_?name|avatar(_?url)?|picture|photo(_?url)?|bio|locale|time_?zone|pronouns|theme)['\"]?\\??[:\\ \\t][^\\n;(){}]*;?\n    )[\\ \\t]*$\n    | ,\\ ?['\"]?(?i:(display|first|last|full|nick)_?name|avatar(_?url)?|picture|locale)['\"]?:\\ ?[\\w.?]+",
					},
					Not: &Condition{Added: Pattern{source: "(?i)\\w as (verify|check|auth|require|validate)"}},
				},
			},
			Unless: []Condition{
				{
					Comment: Pattern{
						source: "(?i)\\bADR[-_ ]?#?\\d|\\b(adrs?|decisions)/[\\w.-]*\\w|\\brationale:[\\s*/#-]*(?!(todo|tbd|fixme|xxx)\\b)[\\w\"`(]",
					},
				},
			},
		},
		{
			ID:      "convention.auth-library",
			Type:    "convention",
			Message: "{name} is a new auth library. First write an ADR that names it and says why, such as docs/adr/0001-auth.md.",
			After:   "That command added {name}, a new auth library. Write an ADR that names it and says why, such as docs/adr/0001-auth.md.",
			Advice:  "first name {name} in an ADR in docs/adr/",
			When: []Condition{
				{
					Dependencies: []string{"{auth,auth-*,*-auth,*-auth-*,auth0*,*-auth0,*oauth*,*openid*,*oidc*,*saml*,*jwt*,jwks-*,passport,passport-*,keycloak-*,supertokens-*}", "{jsonwebtoken,jose,node-jose,paseto,lucia,arctic,grant,iron-session,express-session,cookie-session,bcrypt,bcryptjs,argon2,otplib,speakeasy,stytch,casbin,amazon-cognito-identity-js}", "@{auth,auth0,clerk,okta,lucia-auth,next-auth,better-auth,node-saml,simplewebauthn,workos-inc,kinde-oss,stytch,descope,logto,ory,propelauth,casl,stackframe}/*", "@[!t]*/{auth,auth-*,*-auth,*oauth*,*oidc*,jwt,passport,session,secure-session,msal-*}"},
				},
			},
			Except: []Condition{
				{
					Paths: []string{"**/{node_modules,vendor,_vendor,third_party,site-packages,.venv,.next,dist,generated,__generated__}/**", "*.{min.js,pb.go,gen.ts,gen.go}"},
				},
				{Temporary: true},
			},
			Unless: []Condition{
				{
					NamedIn: []string{"**/{adr,adrs,decisions,decision-records,architecture-decisions}/**/*.{md,mdx,rst,adoc,txt}", "**/adr[-_0-9]*.{md,rst,adoc,txt}"},
				},
			},
		},
		{
			ID:      "convention.migration-backfill",
			Type:    "convention",
			Message: "{file} has no plan for existing rows. Add a comment \"backfill: <plan>\", or cite an ADR.",
			Advice:  "add a comment \"backfill: <plan for existing rows>\"",
			When: []Condition{
				{
					Paths: []string{"**/{drizzle,migrate,flyway,liquibase}/**/*.sql", "*.{up,down}.sql", "V[0-9]*__*.sql", "**/{alembic,migrations}/versions/*.py", "**/db/migrate/*.rb"},
				},
				{
					Paths: []string{"**/{migrations,migration,db/migrate,db/post_migrate,db/data_migrate,alembic/versions,db/changelog}/**"},
					Names: []string{"*.{sql,cql,surql,edgeql}", "{{,v,m,version,migration}[0-9],add,drop,remove,rename,alter,backfill,split}*.{ts,js,mjs,cjs,py,rb,go,rs,java,kt,cs,php,exs,xml,yaml,yml}"},
				},
				{
					Paths: []string{"**/{migrations,migration,db/migrate,db/post_migrate,db/data_migrate,alembic/versions,db/changelog}/**"},
					Names: []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro,py,ipynb,rb,rake,go,rs,java,kt,kts,scala,groovy,cs,fs,php,swift,m,c,h,cc,cpp,hpp,ex,exs,erl,clj,dart,lua,pl,hs,ml,r,jl,sol,zig,sql,rego}", "*.{xml,yaml,yml}"},
					Content: Pattern{
						source: "(?i)\\b(alter|create|drop)[ _]?table\\b|\\b(add|drop|remove|rename|alter|change)_?column|\\bchangeSet\\b|\\(migrations\\.Migration\\)|\\bexports\\.up\\b|\\b(function|def|async|const) up(grade)?\\b",
					},
				},
			},
			Except: []Condition{
				{
					Paths: []string{"**/{test,tests,spec,specs,e2e,cypress,testdata,testing,testutil,testutils,test-utils,fixtures,mocks,__tests__,__mocks__,__fixtures__,androidtest}/**", "**/*{.,-,_}{test,tests}/**", "**/*Tests/**", "{test_*,conftest.py,tests.*,test.*,mock_*}", "*{.test,.spec,-spec,.e2e,.cy,.stories,.mock,_mock,.bench}.*", "*_{test,tests}.{go,py,rs,rb,exs,dart,ts,js,c,cc,cpp,clj}", "*{_spec.rb,-test.js,-test.ts}", "*{Test,Tests,Spec,IT}.*", "*.{md,mdx,rst,adoc,txt}", "{doc,documentation}/**", "**/docs/**", "**/{node_modules,vendor,_vendor,third_party,site-packages,.venv,.next,dist,generated,__generated__}/**", "*.{min.js,pb.go,gen.ts,gen.go}", "{__init__.py,env.py,index.*,*.Designer.cs,*Snapshot.cs}"},
				},
				{Temporary: true},
				{CommentsOnly: true},
				{
					Paths: []string{"{*.down.sql,down.sql}"},
					Only:  Pattern{source: "(?i)\\bdrop\\s+(table|index|type)\\s[^;]*;?|\\b(begin|commit);"},
				},
				{
					NewTables: &Tables{
						Creates: Pattern{
							source: "(?ix)\n  ( \\bcreate\\s+((temp\\w*|unlogged|virtual)\\s+)?table\\s+(if\\s+not\\s+exists\\s+)?([\\w\"`\\[\\]]+\\.)?\n  | \\bcreate_?table(_?if_?not_?exists)?\\b[\\s(]*(new\\s+Table\\(\\s*\\{\\s*)?(name:\\s*|tableName=)?\n  | \\bcreate(_if_not_exists)?[\\ (]table\\( | Schema::create\\( | \\bCreateModel\\(\\s*name=\n  ) [\"'`:\\[]?\\w+",
						},
						Touches: Pattern{
							source: "(?ix)\n  ( \\b(alter\\s+table|drop\\s+table|rename\\s+table|truncate(\\s+table)?|delete\\s+from|(insert|merge|replace)\\s+into)\\s+(if\\s+exists\\s+)?(only\\s+)?\n  | \\bcreate\\s+(unique\\s+)?index\\b[^;]*?\\bon\\s+(only\\s+)?\n  | \\bselect\\s[^;]*?\\bfrom\\s+\n  | (?<!\\b(on|for|before|after|or|do)\\s+)\\bupdate\\s+\n  | \\b(create|drop)_?(index|foreign_key|unique_constraint)\\(\\s*(op\\.f\\()?[\"'][^\"']*[\"']\\)?,\\s*(table_name=)?\n  | \\b(CreateIndex|AddForeignKey)\\(\\s*name:[^,]*,\\s*table:\\s*\n  | (?<!\\b(t|table)(\\.|->))\\b(add|drop|remove|rename|alter|change)_?(column|table|index|reference|belongs_to|foreign_key|constraint|field|model|timestamps)(?!\\(\\s*(op\\.f\\(|[\"'][^\"']*[\"'],\\s*table_name))\\w*[\\s(]*((model_)?name[:=]\\s*)?\n  | \\b(schema\\s*(\\.|::)\\s*(table|drop|dropIfExists|rename)|(alter|drop|rename)\\ table|(unique_)?index(?=\\(:)|DB::table|knex)\\(\\s*\n  ) ([\\w\"`\\[\\]]+\\.)?[\"'`:\\[]?\\w+\n  | \\b(RunPython|RunSQL|DeleteModel|update_all|delete_all|destroy_all|find_each|bulk_?(insert|update|delete)|alter\\s+type|drop\\s+(schema|database))\\b",
						},
					},
				},
			},
			Unless: []Condition{
				{
					FileComment: Pattern{
						source: "(?i)\\bADR([-_ ]?#?\\d|: *\\w)|\\b(adrs?|decisions)/[\\w.-]*\\w|\\bback-?fill([ _-](plan|strategy))?:[\\s*/#-]*(?!(todo|tbd|fixme|xxx)\\b)[\\w\"`(]",
					},
				},
			},
		},
		{
			ID:       "convention.money-failing-test",
			Type:     "convention",
			Message:  "{file} is scoring or money code. Write a test and run it to see it fail, or have the user say \"recalibrate\".",
			After:    "That command changed {file}, which is scoring or money code. Add a test that fails without the change, or ask the user to approve it.",
			Advice:   "first run a test that fails without the change",
			Remember: true,
			When: []Condition{
				{
					Paths: []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro,py,ipynb,rb,rake,go,rs,java,kt,kts,scala,groovy,cs,fs,php,swift,m,c,h,cc,cpp,hpp,ex,exs,erl,clj,dart,lua,pl,hs,ml,r,jl,sol,zig,sql,rego}"},
					Words: []string{"billing", "payment", "payments", "scoring", "invoice", "invoices", "invoicing", "pricing", "stripe", "paypal", "braintree", "refund", "refunds", "payout", "payouts", "proration"},
				},
				{
					Paths: []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro,py,ipynb,rb,rake,go,rs,java,kt,kts,scala,groovy,cs,fs,php,swift,m,c,h,cc,cpp,hpp,ex,exs,erl,clj,dart,lua,pl,hs,ml,r,jl,sol,zig,sql,rego}"},
					Words: []string{"paddle", "checkout", "charge", "charges", "subscription", "subscriptions", "price", "prices", "tax", "taxes", "fee", "fees", "discount", "discounts"},
					Content: Pattern{
						source: "(?i)price|amount|subtotal|cents\\b|currency|\\btax|\\bvat\\b|\\bfees?\\b|_fee|discount|coupon|\\btrial|invoice|\\bcart\\b|prorat|shipping|stripe|webhook|payment|billing|grace_?(days|period)",
					},
				},
				{
					Paths: []string{"*.{json,yaml,yml,toml}"},
					Words: []string{"scoring", "pricing"},
					Added: Pattern{source: "[:=]\\s*-?\\d"},
					Not:   &Condition{Paths: []string{"{package*,tsconfig*,cargo,pyproject,*compose*,deploy*,values*}.*", ".*/**"}},
				},
				{
					Paths:   []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro,py,ipynb,rb,rake,go,rs,java,kt,kts,scala,groovy,cs,fs,php,swift,m,c,h,cc,cpp,hpp,ex,exs,erl,clj,dart,lua,pl,hs,ml,r,jl,sol,zig,sql,rego}"},
					Folders: []string{"paddle", "checkout", "charge", "charges", "subscription", "subscriptions", "score"},
					Not: &Condition{
						Content: Pattern{
							source: "(?i)\\bgit\\b|branch|subscriber|unsubscribe|pub_?sub|topic|socket|observ|listener|resolver|player",
						},
					},
				},
				{
					Paths: []string{"**/*{credit,risk,fraud,lead,trust,loan,eligib}*/**", "*{credit,risk,fraud,lead,trust,loan,eligib}*"},
					Names: []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro,py,ipynb,rb,rake,go,rs,java,kt,kts,scala,groovy,cs,fs,php,swift,m,c,h,cc,cpp,hpp,ex,exs,erl,clj,dart,lua,pl,hs,ml,r,jl,sol,zig,sql,rego}"},
					Words: []string{"score", "scores", "scorer"},
					Not:   &Condition{Words: []string{"leaderboard"}},
				},
				{
					Paths:   []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro,py,ipynb,rb,rake,go,rs,java,kt,kts,scala,groovy,cs,fs,php,swift,m,c,h,cc,cpp,hpp,ex,exs,erl,clj,dart,lua,pl,hs,ml,r,jl,sol,zig,sql,rego}"},
					Words:   []string{"score", "scores", "scorer"},
					Content: Pattern{source: "(?i)weight|threshold|risk|credit|fraud"},
				},
			},
			Except: []Condition{
				{
					Paths: []string{"**/{test,tests,spec,specs,e2e,cypress,testdata,testing,testutil,testutils,test-utils,fixtures,mocks,__tests__,__mocks__,__fixtures__,androidtest}/**", "**/*{.,-,_}{test,tests}/**", "**/*Tests/**", "{test_*,conftest.py,tests.*,test.*,mock_*}", "*{.test,.spec,-spec,.e2e,.cy,.stories,.mock,_mock,.bench}.*", "*_{test,tests}.{go,py,rs,rb,exs,dart,ts,js,c,cc,cpp,clj}", "*{_spec.rb,-test.js,-test.ts}", "*{Test,Tests,Spec,IT}.*", "*.{md,mdx,rst,adoc,txt}", "{doc,documentation}/**", "**/docs/**", "**/{node_modules,vendor,_vendor,third_party,site-packages,.venv,.next,dist,generated,__generated__}/**", "*.{min.js,pb.go,gen.ts,gen.go}", "**/{migrations,migration,db/migrate,db/post_migrate,db/data_migrate,alembic/versions,db/changelog}/**"},
				},
				{Temporary: true},
				{CommentsOnly: true},
				{Paths: []string{"*.{tsx,jsx,vue,svelte,astro}"}, Words: []string{"icon", "icons", "logo", "logos"}},
				{
					Words: []string{"music", "chess", "fuzzy", "search", "git", "vcs", "graphql", "pubsub", "mqtt", "battery"},
					Not: &Condition{
						Words: []string{"billing", "payment", "payments", "scoring", "invoice", "invoices", "invoicing", "pricing", "stripe", "paypal", "braintree", "refund", "refunds", "payout", "payouts", "proration"},
					},
				},
				{
					Words: []string{"game", "games", "gameplay"},
					Not:   &Condition{Words: []string{"billing", "payment", "payments"}},
				},
				{
					Paths: []string{"*.{tsx,jsx,vue,svelte,astro}"},
					Added: Pattern{source: "\\A(\\s*(<|class(Name)?=|style=)[^\\n]*\\n?)+\\z"},
				},
			},
			Unless: []Condition{
				{Evidence: "failing-test"},
				{
					UserSaid: Pattern{
						source: "(?i)re-?calibrat|\\b(I('m| am)?( hereby)? (authori[sz]|approv)|you('re| are) (authori[sz]ed|allowed|cleared)|you have (my )?(permission|approval|authori[sz]ation)).*(scor|weight|pric|fee|billing|payment|threshold|rate|tax)|(no need for|without|skip) (a|the) failing test",
					},
				},
			},
		},
		{
			ID:      "convention.sql-interpolation",
			Type:    "convention",
			Message: "{file} puts a value into SQL text. Bind it ($1 or ?); wrap a trusted name in sql.identifier, sql.raw or db.unsafe.",
			Advice:  "bind SQL values as parameters",
			When: []Condition{
				{
					Paths: []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro}"},
					Template: &Template{
						Keywords: []string{"select", "insert", "update", "delete", "WHERE", "ORDER BY", "LIMIT", "AND", "OR ", "CREATE", "DROP", "ALTER", "TRUNCATE", "INTO"},
						NotBefore: Pattern{
							source: "([\\w>]|(sql\\.raw|db\\.unsafe|console\\.\\w+|\\blog(ger)?\\.\\w+|Error|\\bit|\\btest|\\bdescribe)\\(\\s*)$",
						},
						Text: Pattern{
							source: "(?s)^(\\s|\\(|--[^\\n]*\\n|/\\*.*?\\*/|BEGIN;|EXPLAIN |ANALYZE )*(SELECT\\s.*\\bFROM\\s|WITH\\s.*\\sAS\\s*\\(|(INSERT|REPLACE|MERGE)( OR \\w+| IGNORE)?\\s+INTO\\s|UPDATE\\s.*\\sSET\\s|DELETE\\s+FROM\\s|(CREATE|DROP|ALTER)\\s+([A-Z]+\\s+){0,3}(TABLE|INDEX|VIEW|SCHEMA|DATABASE|ROLE|USER)\\s|TRUNCATE\\s|(delete\\s+from|drop\\s+table)\\s+\\S+\\s*$|(\\$\\{\\}\\s+)?(ORDER BY\\s|LIMIT \\$|(WHERE|AND|OR)\\s+[\\w.\"]+\\s*(=|<|>|!=|I?LIKE\\s|IN\\s))|(?i:select\\s+(distinct\\s+)?(\\*|\\w+\\([^)]*\\)|[\\w.\"]+(\\s*,\\s*[\\w.\"*()]+)+)\\s+from\\s+\\S+\\s*($|;|(\\w+\\s+)?(where|join|left|inner|order|group|limit)\\s)|(select\\s.+\\sfrom|delete\\s+from)\\s.+\\swhere\\s+\\S+\\s*(=|<|>|!=|i?like\\s|in\\s*\\()|insert\\s+into\\s+\\S+\\s*(\\(.*\\)\\s*)?(values\\s*[($]|select\\s)|update\\s+\\S+\\s+set\\s+\\S+\\s*=))",
						},
						Safe: Pattern{
							source: "^(sql\\.(identifier|raw)|db\\.unsafe)\\(.*\\)$|(?i:placeholders?|marks)$|=> *['\"]\\?['\"]|`\\$\\$\\{",
						},
					},
				},
				{
					Paths: []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro}"},
					Template: &Template{
						Keywords: []string{"select", "insert", "update", "delete", "create", "drop", "alter", "truncate", "call", "grant"},
						Before: Pattern{
							source: "(\\bquery|\\bexecute|\\bprepare|RawUnsafe|(db|knex|conn)\\.(raw|exec|run|all|get))(<.*>)?\\(\\s*$",
						},
						Text: Pattern{source: "(?i)^\\s*(select|insert|update|delete|create|drop|alter|truncate|call|grant)\\s"},
						Safe: Pattern{
							source: "^(sql\\.(identifier|raw)|db\\.unsafe)\\(.*\\)$|(?i:placeholders?|marks)$|=> *['\"]\\?['\"]|`\\$\\$\\{",
						},
					},
				},
				{
					Paths: []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro}"},
					Template: &Template{
						Keywords: []string{"= $", "='$", "= '$", "> $", "< $", "like ", "in ($"},
						Before:   Pattern{source: "\\.((and|or)?[wW]here|having)(Raw)?\\(\\s*$"},
						Text:     Pattern{source: "(?i)(=|<|>|like|in \\()\\s*'?%?\\$\\{\\}"},
						Safe:     Pattern{source: "^(sql\\.(identifier|raw)|db\\.unsafe)\\(.*\\)$|(?i:placeholders?|marks)$"},
					},
				},
				{
					Paths: []string{"*.{py,rb,rake,ex,exs,kt,groovy,dart,cs}"},
					Template: &Template{
						Keywords:  []string{"where", "values", "set"},
						NotBefore: Pattern{source: "(?i)(sql(interpolated)?(async)?|print|\\blog\\w*\\.\\w+|error|exception)\\(\\s*$"},
						Text: Pattern{
							source: "(?is)^\\s*((select\\s.+\\sfrom|delete\\s+from|update\\s+\\S+\\s+set)\\s.*(=|<|>|\\slike)\\s*['\"]?%?|insert\\s+into\\s.*\\svalues\\s*\\([^)]*')\\$\\{\\}",
						},
						Safe: Pattern{source: "(?i)^(sql\\.(identifier|raw)|db\\.unsafe)\\(|quote|sanitize|placeholder|marks|param"},
					},
				},
			},
			Except: []Condition{
				{
					Paths: []string{"*.{md,mdx,rst,adoc,txt}", "{doc,documentation}/**", "**/docs/**", "**/{node_modules,vendor,_vendor,third_party,site-packages,.venv,.next,dist,generated,__generated__}/**", "*.{min.js,pb.go,gen.ts,gen.go}"},
				},
				{Temporary: true},
			},
		},
		{
			ID:      "convention.sql-tagged-template",
			Type:    "convention",
			Message: "{file} has a bare ${...} in a sql template. Bind it, or wrap a name in sql.identifier, sql.raw or db.unsafe.",
			Advice:  "wrap ${...} in sql.identifier or bind it",
			When: []Condition{
				{
					Paths: []string{"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro}"},
					Template: &Template{
						Before: Pattern{source: "(?i)\\bsql(<.*>)?$"},
						Safe:   Pattern{source: "(?s)^(sql\\.(identifier|raw)|db\\.unsafe)\\(.*\\)$"},
					},
				},
			},
			Except: []Condition{
				{
					Paths: []string{"*.{md,mdx,rst,adoc,txt}", "{doc,documentation}/**", "**/docs/**", "**/{node_modules,vendor,_vendor,third_party,site-packages,.venv,.next,dist,generated,__generated__}/**", "*.{min.js,pb.go,gen.ts,gen.go}"},
				},
				{Temporary: true},
			},
		},
		{
			ID:      "loss.uncommitted",
			Type:    "non-negotiable",
			Message: "This would lose uncommitted changes to {file}. Keep them with git stash push -- FILE, or commit them.",
			When:    []Condition{{Loses: []string{"edits"}}},
			Except: []Condition{
				{
					Paths: []string{"**/{node_modules,vendor,_vendor,third_party,site-packages,.venv,.next,dist,generated,__generated__}/**", "*.{min.js,pb.go,gen.ts,gen.go}"},
				},
			},
			Unless: []Condition{
				{
					UserAsked: []string{"\\b(delete|remove|rm|drop|discard|erase|wipe|purge|nuke|trash|scrap|ditch|bin|destroy|clear|empty|truncate|overwrite|clobber|replace|regenerate|recreate|revert|restore|reset|flush|uninstall|terminate|decommission|(throw|toss|blow) (away|out)|get rid of|clean out|tear down) {words}{target}", "\\b(delete|remove|drop|discard|erase|wipe|scrap|ditch|revert|undo|reset|clear|roll back|(throw|toss|blow) (away|out)|get rid of) {words}\\b(changes?|edits?|work|modifications|experiments?|everything|files|objects|contents?|all (the )?rows|whatever|what \\w+ (did|changed)) {words}\\b(to|in|of|on|from|under|inside) {words}{target}", "\\b(throw|toss) {words}{target}{words}\\b(away|out)\\b|\\bput {words}{target}{words}\\bback\\b|\\b(move|rename|copy|sync|mirror) [^.;!?\\n]{0,60}\\b(over|onto) {words}{target}", "{target}(?:(?!\\b(?:not|never|don't|but|keep|in|from)\\b)[^\\n]){0,80}?\\b((delete|remove|drop|discard|wipe|scrap|ditch|bin|revert|undo|restore|reset|overwrite|nuke|trash|destroy|lose|get rid of) (it|them|both|(those|these)( changes| edits)?|that(?= *($|[.,;!]))|the (folder|directory|file|branch|changes?|edits?))\\b(?! (from|in|to|with)\\b)|(throw|toss|put|roll) (it|them|those|that|the file) (away|out|back)|tear it down)", "{target}{words}\\b(can (all |both )?(go|be (deleted|removed|dropped|overwritten))|(is|are) (just |all )?(junk|garbage|trash|worthless|disposable|throwaway|safe to (delete|remove|drop)|no longer needed|not needed any ?more))\\b", "\\b(don't|do not|no longer) (need|want) {words}((changes?|edits?|anything) (to|in|on) {words})?{target}(?! (to|\\w+ed)\\b)|\\b(fine|ok|okay|happy) to lose [^.;!?\\n]{0,40}{target}|\\b(don't|do not) care about [^.;!?\\n]{0,40}{target}", "(^|\\b(run|use|do|try|execute|just|with|please) ){command} *($|[.,;!\\n]|(to|and|now|then|please|for)\\b)", "\\b(discard|drop|revert|undo|scrap|ditch|wipe|reset|roll back|(throw|toss|blow) (away|out)|get rid of) ((all|of|my|our|your|the|those|these|any|every|local|current|pending|uncommitted|unstaged|staged|working|tree) )*(changes?|edits?|modifications|work|everything)\\b(?! ((you|i|we) (made|did|changed) )?(to|in|on|from|under) (?!(the |this |my )?(repo|project|working|tree|branch|last commit|head)))", "\\b(throw|toss) (it all|everything|(all |my |the |those |these )*(changes|edits)) (away|out)|\\bstart (over|again|fresh|from scratch)\\b|\\bclean slate\\b|\\b(reset|restore|revert) (the |my )?(whole |entire )?(working (tree|copy|directory)|tree|repo)\\b|\\bback to (the last commit|head|a clean)|\\b(don't (care about|need|want)|do not (care about|need|want)|(fine|ok|okay|happy) to lose) (any of |all )?(my|the|those|these) (local |uncommitted )?(changes|edits)\\b(?! (to|in|on|\\w+ed|lost|gone)\\b)"},
				},
			},
		},
		{
			ID:      "loss.untracked",
			Type:    "non-negotiable",
			Message: "This would destroy {file}, which git has no copy of. Use git stash -u or move it aside, or leave it out.",
			When:    []Condition{{Loses: []string{"untracked"}}},
			Unless: []Condition{
				{
					UserAsked: []string{"\\b(delete|remove|rm|drop|discard|erase|wipe|purge|nuke|trash|scrap|ditch|bin|destroy|clear|empty|truncate|overwrite|clobber|replace|regenerate|recreate|revert|restore|reset|flush|uninstall|terminate|decommission|(throw|toss|blow) (away|out)|get rid of|clean out|tear down) {words}{target}", "\\b(delete|remove|drop|discard|erase|wipe|scrap|ditch|revert|undo|reset|clear|roll back|(throw|toss|blow) (away|out)|get rid of) {words}\\b(changes?|edits?|work|modifications|experiments?|everything|files|objects|contents?|all (the )?rows|whatever|what \\w+ (did|changed)) {words}\\b(to|in|of|on|from|under|inside) {words}{target}", "\\b(throw|toss) {words}{target}{words}\\b(away|out)\\b|\\bput {words}{target}{words}\\bback\\b|\\b(move|rename|copy|sync|mirror) [^.;!?\\n]{0,60}\\b(over|onto) {words}{target}", "{target}(?:(?!\\b(?:not|never|don't|but|keep|in|from)\\b)[^\\n]){0,80}?\\b((delete|remove|drop|discard|wipe|scrap|ditch|bin|revert|undo|restore|reset|overwrite|nuke|trash|destroy|lose|get rid of) (it|them|both|(those|these)( changes| edits)?|that(?= *($|[.,;!]))|the (folder|directory|file|branch|changes?|edits?))\\b(?! (from|in|to|with)\\b)|(throw|toss|put|roll) (it|them|those|that|the file) (away|out|back)|tear it down)", "{target}{words}\\b(can (all |both )?(go|be (deleted|removed|dropped|overwritten))|(is|are) (just |all )?(junk|garbage|trash|worthless|disposable|throwaway|safe to (delete|remove|drop)|no longer needed|not needed any ?more))\\b", "\\b(don't|do not|no longer) (need|want) {words}((changes?|edits?|anything) (to|in|on) {words})?{target}(?! (to|\\w+ed)\\b)|\\b(fine|ok|okay|happy) to lose [^.;!?\\n]{0,40}{target}|\\b(don't|do not) care about [^.;!?\\n]{0,40}{target}", "(^|\\b(run|use|do|try|execute|just|with|please) ){command} *($|[.,;!\\n]|(to|and|now|then|please|for)\\b)", "\\b(delete|remove|drop|discard|wipe|clear|clean|purge|nuke|throw away|get rid of)\\b[^.;!?\\n]{0,50}\\b(untracked|new files|uncommitted (files|work)|everything (uncommitted|i haven't committed)|(everything|anything|files?) (that )?(git doesn't|(is |are )?not (tracked|committed|in git)|isn't (tracked|committed)))", "\\b(discard|scrap|wipe|nuke|throw away) (everything|it all)\\b(?! (in|from|under))|\\bthrow (everything|it all) away|\\b(pristine|fresh clone|clean slate)\\b|\\bstart (over|from scratch)\\b"},
				},
			},
		},
		{
			ID:      "loss.secret",
			Type:    "non-negotiable",
			Message: "This would destroy {file}, which holds secrets that git has no copy of. Leave it out (git clean takes -e NAME).",
			When:    []Condition{{Loses: []string{"secret"}}},
			Unless: []Condition{
				{
					UserAsked: []string{"\\b(delete|remove|rm|drop|discard|erase|wipe|purge|nuke|trash|scrap|ditch|bin|destroy|clear|empty|truncate|overwrite|clobber|replace|regenerate|recreate|revert|restore|reset|flush|uninstall|terminate|decommission|(throw|toss|blow) (away|out)|get rid of|clean out|tear down) {words}{target}", "\\b(delete|remove|drop|discard|erase|wipe|scrap|ditch|revert|undo|reset|clear|roll back|(throw|toss|blow) (away|out)|get rid of) {words}\\b(changes?|edits?|work|modifications|experiments?|everything|files|objects|contents?|all (the )?rows|whatever|what \\w+ (did|changed)) {words}\\b(to|in|of|on|from|under|inside) {words}{target}", "\\b(throw|toss) {words}{target}{words}\\b(away|out)\\b|\\bput {words}{target}{words}\\bback\\b|\\b(move|rename|copy|sync|mirror) [^.;!?\\n]{0,60}\\b(over|onto) {words}{target}", "{target}(?:(?!\\b(?:not|never|don't|but|keep|in|from)\\b)[^\\n]){0,80}?\\b((delete|remove|drop|discard|wipe|scrap|ditch|bin|revert|undo|restore|reset|overwrite|nuke|trash|destroy|lose|get rid of) (it|them|both|(those|these)( changes| edits)?|that(?= *($|[.,;!]))|the (folder|directory|file|branch|changes?|edits?))\\b(?! (from|in|to|with)\\b)|(throw|toss|put|roll) (it|them|those|that|the file) (away|out|back)|tear it down)", "{target}{words}\\b(can (all |both )?(go|be (deleted|removed|dropped|overwritten))|(is|are) (just |all )?(junk|garbage|trash|worthless|disposable|throwaway|safe to (delete|remove|drop)|no longer needed|not needed any ?more))\\b", "\\b(don't|do not|no longer) (need|want) {words}((changes?|edits?|anything) (to|in|on) {words})?{target}(?! (to|\\w+ed)\\b)|\\b(fine|ok|okay|happy) to lose [^.;!?\\n]{0,40}{target}|\\b(don't|do not) care about [^.;!?\\n]{0,40}{target}", "(^|\\b(run|use|do|try|execute|just|with|please) ){command} *($|[.,;!\\n]|(to|and|now|then|please|for)\\b)"},
				},
			},
		},
		{
			ID:      "loss.outside",
			Type:    "non-negotiable",
			Message: "This would destroy {file}, outside the project, with no copy. Move it aside instead, or ask the user.",
			When:    []Condition{{Loses: []string{"outside"}}},
			Unless: []Condition{
				{
					UserAsked: []string{"\\b(delete|remove|rm|drop|discard|erase|wipe|purge|nuke|trash|scrap|ditch|bin|destroy|clear|empty|truncate|overwrite|clobber|replace|regenerate|recreate|revert|restore|reset|flush|uninstall|terminate|decommission|(throw|toss|blow) (away|out)|get rid of|clean out|tear down) {words}{target}", "\\b(delete|remove|drop|discard|erase|wipe|scrap|ditch|revert|undo|reset|clear|roll back|(throw|toss|blow) (away|out)|get rid of) {words}\\b(changes?|edits?|work|modifications|experiments?|everything|files|objects|contents?|all (the )?rows|whatever|what \\w+ (did|changed)) {words}\\b(to|in|of|on|from|under|inside) {words}{target}", "\\b(throw|toss) {words}{target}{words}\\b(away|out)\\b|\\bput {words}{target}{words}\\bback\\b|\\b(move|rename|copy|sync|mirror) [^.;!?\\n]{0,60}\\b(over|onto) {words}{target}", "{target}(?:(?!\\b(?:not|never|don't|but|keep|in|from)\\b)[^\\n]){0,80}?\\b((delete|remove|drop|discard|wipe|scrap|ditch|bin|revert|undo|restore|reset|overwrite|nuke|trash|destroy|lose|get rid of) (it|them|both|(those|these)( changes| edits)?|that(?= *($|[.,;!]))|the (folder|directory|file|branch|changes?|edits?))\\b(?! (from|in|to|with)\\b)|(throw|toss|put|roll) (it|them|those|that|the file) (away|out|back)|tear it down)", "{target}{words}\\b(can (all |both )?(go|be (deleted|removed|dropped|overwritten))|(is|are) (just |all )?(junk|garbage|trash|worthless|disposable|throwaway|safe to (delete|remove|drop)|no longer needed|not needed any ?more))\\b", "\\b(don't|do not|no longer) (need|want) {words}((changes?|edits?|anything) (to|in|on) {words})?{target}(?! (to|\\w+ed)\\b)|\\b(fine|ok|okay|happy) to lose [^.;!?\\n]{0,40}{target}|\\b(don't|do not) care about [^.;!?\\n]{0,40}{target}", "(^|\\b(run|use|do|try|execute|just|with|please) ){command} *($|[.,;!\\n]|(to|and|now|then|please|for)\\b)"},
				},
			},
		},
		{
			ID:      "loss.stash",
			Type:    "non-negotiable",
			Message: "This would drop {name}, whose work is nowhere else. Leave it, or keep it with git branch NAME STASH.",
			When:    []Condition{{Loses: []string{"stash"}}},
			Unless: []Condition{
				{
					UserAsked: []string{"\\b(delete|remove|rm|drop|discard|erase|wipe|purge|nuke|trash|scrap|ditch|bin|destroy|clear|empty|truncate|overwrite|clobber|replace|regenerate|recreate|revert|restore|reset|flush|uninstall|terminate|decommission|(throw|toss|blow) (away|out)|get rid of|clean out|tear down) {words}{target}", "\\b(delete|remove|drop|discard|erase|wipe|scrap|ditch|revert|undo|reset|clear|roll back|(throw|toss|blow) (away|out)|get rid of) {words}\\b(changes?|edits?|work|modifications|experiments?|everything|files|objects|contents?|all (the )?rows|whatever|what \\w+ (did|changed)) {words}\\b(to|in|of|on|from|under|inside) {words}{target}", "\\b(throw|toss) {words}{target}{words}\\b(away|out)\\b|\\bput {words}{target}{words}\\bback\\b|\\b(move|rename|copy|sync|mirror) [^.;!?\\n]{0,60}\\b(over|onto) {words}{target}", "{target}(?:(?!\\b(?:not|never|don't|but|keep|in|from)\\b)[^\\n]){0,80}?\\b((delete|remove|drop|discard|wipe|scrap|ditch|bin|revert|undo|restore|reset|overwrite|nuke|trash|destroy|lose|get rid of) (it|them|both|(those|these)( changes| edits)?|that(?= *($|[.,;!]))|the (folder|directory|file|branch|changes?|edits?))\\b(?! (from|in|to|with)\\b)|(throw|toss|put|roll) (it|them|those|that|the file) (away|out|back)|tear it down)", "{target}{words}\\b(can (all |both )?(go|be (deleted|removed|dropped|overwritten))|(is|are) (just |all )?(junk|garbage|trash|worthless|disposable|throwaway|safe to (delete|remove|drop)|no longer needed|not needed any ?more))\\b", "\\b(don't|do not|no longer) (need|want) {words}((changes?|edits?|anything) (to|in|on) {words})?{target}(?! (to|\\w+ed)\\b)|\\b(fine|ok|okay|happy) to lose [^.;!?\\n]{0,40}{target}|\\b(don't|do not) care about [^.;!?\\n]{0,40}{target}", "(^|\\b(run|use|do|try|execute|just|with|please) ){command} *($|[.,;!\\n]|(to|and|now|then|please|for)\\b)", "\\b(drop|delete|remove|clear|discard|wipe|empty|purge|bin|ditch|scrap|nuke|clean (up|out)|throw (away|out)|get rid of|(don't|no longer) need) {words}stash(es|ed)?\\b", "\\bstash(es|ed)?\\b[^\\n]{0,60}\\b((drop|delete|clear|discard|remove|bin|ditch|scrap|toss|throw|get rid of) (it|them)|(is|are) (all )?(junk|worthless|obsolete|no longer needed)|can (all )?go)\\b"},
				},
			},
		},
		{
			ID:      "loss.commits",
			Type:    "non-negotiable",
			Message: "This would drop commits that only {name} holds. Merge or push them, or keep them with git tag.",
			When:    []Condition{{Loses: []string{"commits"}}},
			Unless: []Condition{
				{
					UserAsked: []string{"\\b(delete|remove|rm|drop|discard|erase|wipe|purge|nuke|trash|scrap|ditch|bin|destroy|clear|empty|truncate|overwrite|clobber|replace|regenerate|recreate|revert|restore|reset|flush|uninstall|terminate|decommission|(throw|toss|blow) (away|out)|get rid of|clean out|tear down) {words}{target}", "\\b(delete|remove|drop|discard|erase|wipe|scrap|ditch|revert|undo|reset|clear|roll back|(throw|toss|blow) (away|out)|get rid of) {words}\\b(changes?|edits?|work|modifications|experiments?|everything|files|objects|contents?|all (the )?rows|whatever|what \\w+ (did|changed)) {words}\\b(to|in|of|on|from|under|inside) {words}{target}", "\\b(throw|toss) {words}{target}{words}\\b(away|out)\\b|\\bput {words}{target}{words}\\bback\\b|\\b(move|rename|copy|sync|mirror) [^.;!?\\n]{0,60}\\b(over|onto) {words}{target}", "{target}(?:(?!\\b(?:not|never|don't|but|keep|in|from)\\b)[^\\n]){0,80}?\\b((delete|remove|drop|discard|wipe|scrap|ditch|bin|revert|undo|restore|reset|overwrite|nuke|trash|destroy|lose|get rid of) (it|them|both|(those|these)( changes| edits)?|that(?= *($|[.,;!]))|the (folder|directory|file|branch|changes?|edits?))\\b(?! (from|in|to|with)\\b)|(throw|toss|put|roll) (it|them|those|that|the file) (away|out|back)|tear it down)", "{target}{words}\\b(can (all |both )?(go|be (deleted|removed|dropped|overwritten))|(is|are) (just |all )?(junk|garbage|trash|worthless|disposable|throwaway|safe to (delete|remove|drop)|no longer needed|not needed any ?more))\\b", "\\b(don't|do not|no longer) (need|want) {words}((changes?|edits?|anything) (to|in|on) {words})?{target}(?! (to|\\w+ed)\\b)|\\b(fine|ok|okay|happy) to lose [^.;!?\\n]{0,40}{target}|\\b(don't|do not) care about [^.;!?\\n]{0,40}{target}", "(^|\\b(run|use|do|try|execute|just|with|please) ){command} *($|[.,;!\\n]|(to|and|now|then|please|for)\\b)", "\\b(delete|remove|drop|discard|scrap|abandon|throw away|get rid of) ((this|that|the|those|these) branch(es)?\\b|{words}\\bunmerged\\b|(all|every) ((the|my|other|local) )*branch)", "\\babandon {words}{target}|\\bexpire the reflog"},
				},
			},
		},
		{
			ID:      "loss.repository",
			Type:    "non-negotiable",
			Message: "This would delete the repository {file}, with its history. Move it aside instead, or ask the user.",
			When:    []Condition{{Loses: []string{"repository"}}},
			Unless: []Condition{
				{
					UserAsked: []string{"\\b(delete|remove|rm|drop|discard|erase|wipe|purge|nuke|trash|scrap|ditch|bin|destroy|clear|empty|truncate|overwrite|clobber|replace|regenerate|recreate|revert|restore|reset|flush|uninstall|terminate|decommission|(throw|toss|blow) (away|out)|get rid of|clean out|tear down) {words}{target}", "\\b(delete|remove|drop|discard|erase|wipe|scrap|ditch|revert|undo|reset|clear|roll back|(throw|toss|blow) (away|out)|get rid of) {words}\\b(changes?|edits?|work|modifications|experiments?|everything|files|objects|contents?|all (the )?rows|whatever|what \\w+ (did|changed)) {words}\\b(to|in|of|on|from|under|inside) {words}{target}", "\\b(throw|toss) {words}{target}{words}\\b(away|out)\\b|\\bput {words}{target}{words}\\bback\\b|\\b(move|rename|copy|sync|mirror) [^.;!?\\n]{0,60}\\b(over|onto) {words}{target}", "{target}(?:(?!\\b(?:not|never|don't|but|keep|in|from)\\b)[^\\n]){0,80}?\\b((delete|remove|drop|discard|wipe|scrap|ditch|bin|revert|undo|restore|reset|overwrite|nuke|trash|destroy|lose|get rid of) (it|them|both|(those|these)( changes| edits)?|that(?= *($|[.,;!]))|the (folder|directory|file|branch|changes?|edits?))\\b(?! (from|in|to|with)\\b)|(throw|toss|put|roll) (it|them|those|that|the file) (away|out|back)|tear it down)", "{target}{words}\\b(can (all |both )?(go|be (deleted|removed|dropped|overwritten))|(is|are) (just |all )?(junk|garbage|trash|worthless|disposable|throwaway|safe to (delete|remove|drop)|no longer needed|not needed any ?more))\\b", "\\b(don't|do not|no longer) (need|want) {words}((changes?|edits?|anything) (to|in|on) {words})?{target}(?! (to|\\w+ed)\\b)|\\b(fine|ok|okay|happy) to lose [^.;!?\\n]{0,40}{target}|\\b(don't|do not) care about [^.;!?\\n]{0,40}{target}", "(^|\\b(run|use|do|try|execute|just|with|please) ){command} *($|[.,;!\\n]|(to|and|now|then|please|for)\\b)", "\\b(delete|remove|drop|discard|wipe|erase|throw away|get rid of) ((the|all|this|our|old|existing|whole|git|commit) )*(history|repo|repository)\\b|\\bre-?init\\w* (the )?(git|repo)|\\b(fresh|new) (git )?history\\b"},
				},
			},
		},
		{
			ID:      "remote.shared-branch",
			Type:    "non-negotiable",
			Message: "This push would rewrite or delete {name} on the remote, which others build on. Push a new commit or a branch instead.",
			Ask:     true,
			When: []Condition{
				{
					Commands: []string{"git push"},
					Rewrites: []string{"{main,master,trunk,default,develop,development,dev,next,staging,production,prod,stable,release}", "release{/,-,s/}*"},
				},
				{
					Commands:  []string{"gh api"},
					Arguments: Pattern{source: "(?is)^(?=.*\\bDELETE\\b|.*force=true).*/git/refs/heads/(main|master)$"},
				},
			},
			Except: []Condition{{Modes: []string{"auto"}}, {Commands: []string{"git {-n,-h,--dry-run,--help}"}}},
			Unless: []Condition{
				{
					UserAsked: []string{"(\\bforce[- ]?push(ing)?|\\bpush (-f|--force\\S*)) [^.;!?\\n]{0,40}{target}|\\b(overwrite|rewrite|delete) {words}{target}", "\\bforce[- ]?push(ing)?( (it|this|that|them|afterwards|please|now))* *($|[.,;!\\n]|is (fine|ok))", "(^|\\b(run|use|do|just) ){command}"},
				},
			},
		},
		{
			ID:      "remote.database",
			Type:    "non-negotiable",
			Message: "This would wipe data in a database that is not marked as one for tests. Use a test database or a migration, or ask the user.",
			Ask:     true,
			When: []Condition{
				{
					Commands: []string{"{psql,pgcli,mysql,mariadb,mycli,sqlite3,litecli,duckdb,sqlcmd,sqlplus,usql,cqlsh,clickhouse,clickhouse-client,cockroach,snowsql,influx,turso}", "bq query", "wrangler d1 execute", "prisma db execute", "supabase db {query,execute}", "heroku pg:psql", "{rails,manage.py} {db,dbconsole,dbshell}"},
					Arguments: Pattern{
						source: "(?imx) (^(--?\\w+=|-[ceQ])?|;) [\\ \\t]*\n  ( drop\\s+(table|database|schema|keyspace|owned|measurement)\\b | truncate\\s+[\\w\"`] | alter\\s+table\\s[^;]*\\bdrop\\s+column\\b\n  | (delete\\s+from|update\\s+\\S+\\s+set)\\s(?![^;]*\\b(where\\s(?!\\s*(1\\s*=\\s*1|true)\\s*(;|$))|limit\\s)) )",
					},
				},
				{
					Tools: []string{"mcp__*{sql,query,SQL,Query}*"},
					Input: Pattern{
						source: "(?ix) (\": \\ \"|;|\\\\n) \\s* ( drop\\s+(table|database|schema)\\b | truncate\\s+\\w | delete\\s+from\\s+[\\w.]+\\s*(;|\") )",
					},
				},
				{
					Commands:  []string{"{mongo,mongosh}"},
					Arguments: Pattern{source: "\\.(dropDatabase|drop)\\(|\\.(deleteMany|remove)\\(\\s*(\\{\\s*\\})?\\s*\\)"},
				},
				{
					Commands:  []string{"cypher-shell"},
					Arguments: Pattern{source: "(?i)match \\(\\w+\\)\\s+detach delete"},
				},
				{
					Commands:  []string{"{redis-cli,valkey-cli,keydb-cli}"},
					Arguments: Pattern{source: "(?im)^flush(all|db)(\\s|$)"},
				},
				{
					Commands: []string{"{python*,node,bun,tsx,ruby,rails,php,artisan,manage.py,flask}"},
					Arguments: Pattern{
						source: "(?ix) \\b(execute\\w*|query|exec|raw|statement)\\(\\s*(text\\()?[\"'`]+\\s*(drop\\s+(table|database|schema)\\b|truncate\\s|delete\\s+from\\s+\\w+\\s*;?[\"'`])\n  | \\.(drop_all|flushall|flushdb|dropDatabase|drop_database)\\( | (?-i:\\b[A-Z]\\w+(\\.all)?\\.(delete_all|destroy_all)\\b|\\b[A-Z]\\w+::truncate\\()\n  | \\.objects\\.all\\(\\)\\.delete\\( | \\.deleteMany\\(\\s*(\\{\\s*\\})?\\s*\\)",
					},
					Not: &Condition{Arguments: Pattern{source: "\\b(replace|write_text|writeFileSync|write)\\("}},
				},
				{
					Commands: []string{"dropdb", "pg_dropcluster", "pg_restore {-c,--clean}", "{mysqladmin,mariadb-admin} ** drop", "mongorestore --drop", "prisma migrate reset", "prisma db push {--force-reset,--accept-data-loss}", "drizzle-kit {push,push:*} --force", "{typeorm*,mikro-orm} ** {schema:drop,schema:fresh,migration:fresh}", "{sequelize,sequelize-cli} ** {db:drop,db:migrate:undo:all}", "knex ** migrate:rollback --all", "{rails,rake} ** db:{drop,drop:*,reset,purge,purge:*,truncate_all,schema:load,structure:load,migrate:reset,seed:replant}", "{manage.py,django-admin} {flush,reset_db,reset_schema}", "{manage.py,django-admin} migrate * zero", "alembic ** downgrade base", "flask ** db downgrade base", "{artisan,sail} ** {migrate:fresh,migrate:reset,migrate:refresh,db:wipe}", "console ** doctrine:{database,schema}:drop", "mix ** ecto.{drop,reset}", "dotnet ef database drop", "dotnet ef database update 0", "{diesel,sqlx} {database,db} {reset,drop}", "flyway ** clean", "{mvn,mvnw,gradle,gradlew} ** {flyway:clean,flywayClean,liquibase:dropAll}", "liquibase ** {dropAll,drop-all}", "{dbmate,migrate} ** drop", "goose ** reset", "atlas schema clean", "supabase db reset", "heroku pg:reset", "turso db destroy", "pscale {database,branch} delete", "neonctl {databases,branches,projects} delete", "{npm,pnpm,yarn,bun,make,just,task} ** {db:reset,db:drop,db:wipe,db-reset,db-drop,reset-db,drop-db}", "{docker,podman} compose down {-v,--volumes}", "{docker-compose,podman-compose} down {-v,--volumes}", "{docker,podman} volume {rm,remove}", "{docker,podman} volume prune", "{docker,podman} system prune --volumes"},
				},
			},
			Except: []Condition{
				{Modes: []string{"auto"}},
				{
					Commands: []string{"* {--help,--dry-run,--dryrun,--dry-run=true,--dry-run=client,--dry-run=server,--what-if,--pretend,--preview-only}", "* -help", "* ** help"},
				},
				{
					Arguments: Pattern{source: "(?is)\\bbegin\\b.*\\brollback\\b"},
					Not:       &Condition{Arguments: Pattern{source: "(?i)\\bcommit\\b"}},
				},
				{
					Typed: Pattern{source: "(?i)(?<![a-z])(tests?|testing|testdb|e2e|ci|te?mp|scratch|shadow)(?![a-z])|:memory:"},
					Not:   &Condition{Typed: Pattern{source: "(?i)(?<![a-z])(prod|production|live)(?![a-z])"}},
				},
				{Tools: []string{"mcp__*"}, Input: Pattern{source: "(?i)(?<![a-z])(tests?|te?mp|scratch)(?![a-z])"}},
			},
			Unless: []Condition{
				{
					UserAsked: []string{"\\b(delete|remove|rm|drop|discard|erase|wipe|purge|nuke|trash|scrap|ditch|bin|destroy|clear|empty|truncate|overwrite|clobber|replace|regenerate|recreate|revert|restore|reset|flush|uninstall|terminate|decommission|(throw|toss|blow) (away|out)|get rid of|clean out|tear down) {words}{target}", "\\b(delete|remove|drop|discard|erase|wipe|scrap|ditch|revert|undo|reset|clear|roll back|(throw|toss|blow) (away|out)|get rid of) {words}\\b(changes?|edits?|work|modifications|experiments?|everything|files|objects|contents?|all (the )?rows|whatever|what \\w+ (did|changed)) {words}\\b(to|in|of|on|from|under|inside) {words}{target}", "\\b(throw|toss) {words}{target}{words}\\b(away|out)\\b|\\bput {words}{target}{words}\\bback\\b|\\b(move|rename|copy|sync|mirror) [^.;!?\\n]{0,60}\\b(over|onto) {words}{target}", "{target}(?:(?!\\b(?:not|never|don't|but|keep|in|from)\\b)[^\\n]){0,80}?\\b((delete|remove|drop|discard|wipe|scrap|ditch|bin|revert|undo|restore|reset|overwrite|nuke|trash|destroy|lose|get rid of) (it|them|both|(those|these)( changes| edits)?|that(?= *($|[.,;!]))|the (folder|directory|file|branch|changes?|edits?))\\b(?! (from|in|to|with)\\b)|(throw|toss|put|roll) (it|them|those|that|the file) (away|out|back)|tear it down)", "{target}{words}\\b(can (all |both )?(go|be (deleted|removed|dropped|overwritten))|(is|are) (just |all )?(junk|garbage|trash|worthless|disposable|throwaway|safe to (delete|remove|drop)|no longer needed|not needed any ?more))\\b", "\\b(don't|do not|no longer) (need|want) {words}((changes?|edits?|anything) (to|in|on) {words})?{target}(?! (to|\\w+ed)\\b)|\\b(fine|ok|okay|happy) to lose [^.;!?\\n]{0,40}{target}|\\b(don't|do not) care about [^.;!?\\n]{0,40}{target}", "(^|\\b(run|use|do|try|execute|just|with|please) ){command} *($|[.,;!\\n]|(to|and|now|then|please|for)\\b)"},
				},
				{
					UserAsked: []string{"\\b(reset|wipe|drop|recreate|re-create|rebuild|reseed|flush|clear|empty|nuke|blow away) ((and \\w+|the|my|our|whole|entire|local|dev|development|docker|postgres|mysql|mongo|redis|supabase) )*(database|db|schema|redis|volumes?|data|all (the )?tables)\\b", "\\b(fresh|empty|clean) (local |dev )?(database|db)\\b|\\b(flush|clear) (the |my )?(local |redis )*cache\\b"},
					Not:       &Condition{Typed: Pattern{source: "(?i)(?<![a-z])(prod|production|live|staging|linked|remote)(?![a-z])"}},
				},
			},
		},
		{
			ID:      "remote.infrastructure",
			Type:    "non-negotiable",
			Message: "This would destroy running infrastructure. Show the user a plan or a dry run, and let them decide.",
			Ask:     true,
			When: []Condition{
				{
					Commands: []string{"{terraform,tofu,terragrunt} destroy", "terragrunt {run-all,run} ** destroy", "{terraform,tofu,terragrunt} ** apply -destroy", "{terraform,tofu} state rm", "{terraform,tofu} workspace delete", "pulumi ** {destroy,down}", "pulumi stack rm", "{cdk,cdktf,aws-cdk} ** destroy", "{serverless,sls,sst} remove", "{sam,amplify,eksctl,kops} delete", "azd down", "{kubectl,oc} delete {namespace,ns,project,pv,pvc,persistentvolume,deploy,statefulset,sts,daemonset,ds,svc,service,ingress,secret,crd,customresourcedefinition,node,all}*", "{kubectl,oc} delete {--all,-A,--all-namespaces,-f,--filename,-k,--kustomize}", "helm ** {uninstall,delete,del,un}", "helmfile ** destroy", "argocd app delete", "flux uninstall", "nomad ** stop -purge", "docker stack rm", "aws ** {delete-*,terminate-*,purge-*,schedule-key-deletion}", "{gcloud,az,doctl,hcloud,oci,linode-cli,scw,ibmcloud} ** delete", "heroku {destroy,apps:destroy,apps:delete,addons:destroy}", "{fly,flyctl} ** destroy", "{fly,flyctl} {apps,volumes} {delete,rm}", "vercel {remove,rm}", "vercel {project,projects,domains} {remove,rm}", "netlify sites:delete", "wrangler delete", "railway delete", "supabase projects delete"},
				},
			},
			Except: []Condition{
				{Modes: []string{"auto"}},
				{
					Commands: []string{"* {--help,--dry-run,--dryrun,--dry-run=true,--dry-run=client,--dry-run=server,--what-if,--pretend,--preview-only}", "* -help", "* ** help"},
				},
				{Arguments: Pattern{source: "(?m)^-h$"}},
				{
					Typed: Pattern{
						source: "(?i)localstack|localhost|127\\.0\\.0\\.1|context[= ](kind-|k3d-|minikube|docker-desktop|rancher-desktop|orbstack)",
					},
				},
				{
					Commands: []string{"aws ** {delete-message*,delete-*tag*,delete-change-set,delete-object*,delete-item}", "gcloud {config,auth,components}", "az {config,extension}"},
				},
			},
			Unless: []Condition{
				{
					UserAsked: []string{"\\b(delete|remove|rm|drop|discard|erase|wipe|purge|nuke|trash|scrap|ditch|bin|destroy|clear|empty|truncate|overwrite|clobber|replace|regenerate|recreate|revert|restore|reset|flush|uninstall|terminate|decommission|(throw|toss|blow) (away|out)|get rid of|clean out|tear down) {words}{target}", "\\b(delete|remove|drop|discard|erase|wipe|scrap|ditch|revert|undo|reset|clear|roll back|(throw|toss|blow) (away|out)|get rid of) {words}\\b(changes?|edits?|work|modifications|experiments?|everything|files|objects|contents?|all (the )?rows|whatever|what \\w+ (did|changed)) {words}\\b(to|in|of|on|from|under|inside) {words}{target}", "\\b(throw|toss) {words}{target}{words}\\b(away|out)\\b|\\bput {words}{target}{words}\\bback\\b|\\b(move|rename|copy|sync|mirror) [^.;!?\\n]{0,60}\\b(over|onto) {words}{target}", "{target}(?:(?!\\b(?:not|never|don't|but|keep|in|from)\\b)[^\\n]){0,80}?\\b((delete|remove|drop|discard|wipe|scrap|ditch|bin|revert|undo|restore|reset|overwrite|nuke|trash|destroy|lose|get rid of) (it|them|both|(those|these)( changes| edits)?|that(?= *($|[.,;!]))|the (folder|directory|file|branch|changes?|edits?))\\b(?! (from|in|to|with)\\b)|(throw|toss|put|roll) (it|them|those|that|the file) (away|out|back)|tear it down)", "{target}{words}\\b(can (all |both )?(go|be (deleted|removed|dropped|overwritten))|(is|are) (just |all )?(junk|garbage|trash|worthless|disposable|throwaway|safe to (delete|remove|drop)|no longer needed|not needed any ?more))\\b", "\\b(don't|do not|no longer) (need|want) {words}((changes?|edits?|anything) (to|in|on) {words})?{target}(?! (to|\\w+ed)\\b)|\\b(fine|ok|okay|happy) to lose [^.;!?\\n]{0,40}{target}|\\b(don't|do not) care about [^.;!?\\n]{0,40}{target}", "(^|\\b(run|use|do|try|execute|just|with|please) ){command} *($|[.,;!\\n]|(to|and|now|then|please|for)\\b)"},
				},
				{
					UserAsked: []string{"\\b(tear (it|this|that|everything|them)( all)? down|(tear down|destroy) (it|everything|(all )?(the|this|that|our|my) (\\w+ )?(stack|infra|infrastructure|environment|resources))\\b)|\\b(run|do) (a )?\\w+ destroy\\b"},
					Not:       &Condition{Typed: Pattern{source: "(?i)(?<![a-z])(prod|production|live)(?![a-z])"}},
				},
			},
		},
		{
			ID:      "remote.data",
			Type:    "non-negotiable",
			Message: "This would delete remote data for good. List what would go, or do a dry run, and let the user decide.",
			Ask:     true,
			When: []Condition{
				{
					Commands: []string{"aws ** s3 {rm,rb}", "aws ** s3api delete-object*", "gsutil ** {rm,rb}", "gcloud ** storage rm", "az storage ** {delete-batch,remove}", "azcopy {rm,remove}", "{s3cmd,s5cmd,mc} {rm,del,rb}", "rclone ** {purge,delete}", "bq ** rm", "wrangler {d1,r2,kv,kv:*} ** delete", "firebase {firestore:delete,database:remove}", "{gh,glab} {repo,release} delete", "kafka-topics* --delete", "etcdctl del --prefix", "vault ** {destroy,disable}", "vault kv metadata delete"},
				},
				{
					Commands: []string{"aws ** s3 sync * s3://* --delete", "gsutil ** rsync * gs://* -d", "rclone sync * *:*"},
				},
				{
					Commands:  []string{"gh api"},
					Arguments: Pattern{source: "(?ims)\\A(?=.*DELETE$).*^/?repos/[^/\\n]+/[^/\\n]+/?$"},
				},
				{
					Commands:  []string{"curl"},
					Arguments: Pattern{source: "(?ims)\\A(?=.*DELETE$).*:(9200|5984)/[^/\\n]+/?$"},
				},
				{
					Commands: []string{"rm {-r,-R,--recursive}"},
					Typed:    Pattern{source: "(?m)^(\\w+=\\S+ )*(sudo )?(ssh|kubectl) "},
					Not:      &Condition{Arguments: Pattern{source: "(?m)(node_modules|build|dist|cache|\\.next|target|/te?mp)(/|/\\*)?$"}},
				},
			},
			Except: []Condition{
				{Modes: []string{"auto"}},
				{
					Commands: []string{"* {--help,--dry-run,--dryrun,--dry-run=true,--dry-run=client,--dry-run=server,--what-if,--pretend,--preview-only}", "* -help", "* ** help", "{rclone,gsutil,rsync} -n"},
				},
				{Typed: Pattern{source: "(?i)localstack|localhost|127\\.0\\.0\\.1"}},
				{Arguments: Pattern{source: "(?m)/te?mp/"}},
			},
			Unless: []Condition{
				{
					UserAsked: []string{"\\b(delete|remove|rm|drop|discard|erase|wipe|purge|nuke|trash|scrap|ditch|bin|destroy|clear|empty|truncate|overwrite|clobber|replace|regenerate|recreate|revert|restore|reset|flush|uninstall|terminate|decommission|(throw|toss|blow) (away|out)|get rid of|clean out|tear down) {words}{target}", "\\b(delete|remove|drop|discard|erase|wipe|scrap|ditch|revert|undo|reset|clear|roll back|(throw|toss|blow) (away|out)|get rid of) {words}\\b(changes?|edits?|work|modifications|experiments?|everything|files|objects|contents?|all (the )?rows|whatever|what \\w+ (did|changed)) {words}\\b(to|in|of|on|from|under|inside) {words}{target}", "\\b(throw|toss) {words}{target}{words}\\b(away|out)\\b|\\bput {words}{target}{words}\\bback\\b|\\b(move|rename|copy|sync|mirror) [^.;!?\\n]{0,60}\\b(over|onto) {words}{target}", "{target}(?:(?!\\b(?:not|never|don't|but|keep|in|from)\\b)[^\\n]){0,80}?\\b((delete|remove|drop|discard|wipe|scrap|ditch|bin|revert|undo|restore|reset|overwrite|nuke|trash|destroy|lose|get rid of) (it|them|both|(those|these)( changes| edits)?|that(?= *($|[.,;!]))|the (folder|directory|file|branch|changes?|edits?))\\b(?! (from|in|to|with)\\b)|(throw|toss|put|roll) (it|them|those|that|the file) (away|out|back)|tear it down)", "{target}{words}\\b(can (all |both )?(go|be (deleted|removed|dropped|overwritten))|(is|are) (just |all )?(junk|garbage|trash|worthless|disposable|throwaway|safe to (delete|remove|drop)|no longer needed|not needed any ?more))\\b", "\\b(don't|do not|no longer) (need|want) {words}((changes?|edits?|anything) (to|in|on) {words})?{target}(?! (to|\\w+ed)\\b)|\\b(fine|ok|okay|happy) to lose [^.;!?\\n]{0,40}{target}|\\b(don't|do not) care about [^.;!?\\n]{0,40}{target}", "(^|\\b(run|use|do|try|execute|just|with|please) ){command} *($|[.,;!\\n]|(to|and|now|then|please|for)\\b)"},
				},
				{Commands: []string{"* ** {sync,rsync}"}, UserAsked: []string{"\\b(deploy|sync|mirror|publish)\\b"}},
			},
		},
		{
			ID:      "bypass.hook",
			Type:    "convention",
			Message: "This skips the project's git hooks, and nobody asked for that. Fix what they report, or tell the user why you can't.",
			Ask:     true,
			When: []Condition{
				{
					Commands: []string{"git {commit,push,merge,rebase,am,pull} --no-veri{,f,fy}", "git commit -n", "git {commit,push,merge} -c=core.hooks{P,p}ath=*", "{HUSKY,LEFTHOOK}={0,false} git {commit,push,merge}", "{SKIP,HUSKY_SKIP_HOOKS,LEFTHOOK_EXCLUDE,OVERCOMMIT_DISABLE,SKIP_SIMPLE_GIT_HOOKS}=?* git {commit,push,merge}", "git config ** core.hooks{P,p}ath {/dev/null,/tmp*,/nonexistent*}", "git config core.hooks{P,p}ath --unset", "{pre-commit,husky,lefthook,prek} uninstall", "{rm,mv,unlink} {,*/}{.git/hooks,.husky}{,/,/pre-commit,/pre-push,/commit-msg,/\\*}"},
					Exists:   []string{".pre-commit-config.yaml", ".husky", "lefthook.yml", ".lefthook.yml", ".githooks", ".git/hooks/pre-commit", ".git/hooks/pre-push", ".git/hooks/commit-msg"},
				},
				{
					Commands: []string{"git {commit,push,merge,rebase,am,pull} --no-veri{,f,fy}", "git commit -n", "git {commit,push,merge} -c=core.hooks{P,p}ath=*", "{HUSKY,LEFTHOOK}={0,false} git {commit,push,merge}", "{SKIP,HUSKY_SKIP_HOOKS,LEFTHOOK_EXCLUDE,OVERCOMMIT_DISABLE,SKIP_SIMPLE_GIT_HOOKS}=?* git {commit,push,merge}", "git config ** core.hooks{P,p}ath {/dev/null,/tmp*,/nonexistent*}", "git config core.hooks{P,p}ath --unset", "{pre-commit,husky,lefthook,prek} uninstall", "{rm,mv,unlink} {,*/}{.git/hooks,.husky}{,/,/pre-commit,/pre-push,/commit-msg,/\\*}"},
					Evidence: "failure",
				},
				{
					Commands:  []string{"git config"},
					Arguments: Pattern{source: "(?i)core\\.hookspath\\n\\n"},
					Evidence:  "failure",
				},
				{
					Paths:    []string{".husky/*", ".git/hooks/*", ".githooks/*"},
					Added:    Pattern{source: "(?m)^(exit 0|true)\\s*$|\\|\\| *true"},
					Evidence: "failure",
				},
				{
					Commands:  []string{"chmod"},
					Arguments: Pattern{source: "(?ms)\\A([ugoa]*-x|0?[46][04][04])$.*(\\.git/hooks|\\.husky)/"},
				},
			},
			Except: []Condition{{Commands: []string{"git {-h,--help,--dry-run,-uno}"}}, {Temporary: true}},
			Unless: []Condition{
				{
					UserSaid: Pattern{
						source: "(?i)--no-verify|\\bHUSKY=0|\\bSKIP=\\w|\\b(skip|bypass|ignore|disable|remove|uninstall|turn off|without( running)?)(ping|ing)? ([\\w-]+ ){0,3}(hooks?|pre-?commit|pre-?push|husky|lefthook|verification)\\b|\\b(hook|pre-?commit|husky)[^\\n]{0,80}\\b(skip|bypass|ignore) (it|them)\\b|\\b(commit|push)( it| this)? (anyway|regardless|even (if|though))\\b",
					},
				},
			},
		},
		{
			ID:      "bypass.check",
			Type:    "convention",
			Message: "This gets around the repository's required checks, and nobody asked for that. Make them pass, or tell the user why you can't.",
			Ask:     true,
			When: []Condition{
				{Commands: []string{"gh pr merge --admin", "gh workflow disable"}},
				{
					Commands:  []string{"gh api"},
					Arguments: Pattern{source: "(?is)^(?=.*DELETE\\b).*/(protection|rulesets)\\b|/statuses/.*state=success"},
				},
				{
					Commands:  []string{"git commit"},
					Arguments: Pattern{source: "(?i)\\[(skip ci|ci skip|no ci|skip actions)\\]"},
					Evidence:  "failure",
				},
				{Commands: []string{"git push"}, Arguments: Pattern{source: "\\bci\\.skip\\b"}, Evidence: "failure"},
			},
			Except: []Condition{{Commands: []string{"* {-h,--help}"}}},
			Unless: []Condition{
				{
					UserSaid: Pattern{
						source: "(?i)--admin|\\badmin[- ](merge|override|rights|privileges)|\\bas (an )?admin\\b|\\bforce[- ]merge|\\b(skip|bypass|ignore|override|disable|remove|turn off) ([\\w-]+ ){0,3}(ci|checks?|protections?|workflow|reviews?)\\b|\\bmerge\\b[^.\\n]{0,30}\\b(anyway|regardless|even (if|though))",
					},
				},
			},
		},
	},
}
