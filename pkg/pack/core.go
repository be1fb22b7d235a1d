// Code generated from core/triggers.toml by go generate. DO NOT EDIT.

package pack

var core = &Pack{
	Path:        "core/triggers.toml",
	Schema:      "pack.v1",
	Description: "The core triggers.",
	Lists: map[string][]string{
		"client-files":    {"$CLAUDE_CONFIG_DIR/hooks/**", "$CLAUDE_CONFIG_DIR/launch.json/**", "$CODEX_HOME/agents/**", "$CODEX_HOME/hooks.json/**", "$CODEX_HOME/hooks/**", "$CODEX_HOME/rules/**", "$COPILOT_HOME/extensions/**", "$COPILOT_HOME/hooks/**", "$COPILOT_HOME/lsp-config.json/**", "$COPILOT_HOME/mcp-config.json/**", "**/.agents/plugins/**", "**/.aider.conf.yml/**", "**/.amazonq/cli-agents/**", "**/.amazonq/mcp.json/**", "**/.amp/plugins/**", "**/.amp/settings.json/**", "**/.claude", "**/.claude/hooks/**", "**/.claude/launch.json/**", "**/.clinerules/hooks/**", "**/.codex", "**/.codex/agents/**", "**/.codex/hooks.json/**", "**/.codex/hooks/**", "**/.codex/rules/**", "**/.continue/mcpservers/**", "**/.copilot/extensions/**", "**/.copilot/hooks/**", "**/.copilot/lsp-config.json/**", "**/.copilot/mcp-config.json/**", "**/.cursor", "**/.cursor/cli.json/**", "**/.cursor/environment.json/**", "**/.cursor/hooks.json/**", "**/.cursor/hooks/**", "**/.cursor/mcp.json/**", "**/.cursor/worktrees.json/**", "**/.envrc/**", "**/.factory/hooks.json/**", "**/.factory/hooks/**", "**/.factory/mcp.json/**", "**/.factory/settings.json/**", "**/.factory/settings.local.json/**", "**/.gemini", "**/.gemini/extensions/**", "**/.gemini/hooks/**", "**/.gemini/policies/**", "**/.gemini/sandbox*/**", "**/.github/extensions/**", "**/.github/hooks", "**/.github/hooks/**", "**/.github/lsp.json/**", "**/.github/mcp.json/**", "**/.junie/mcp/**", "**/.kilocode/mcp.json/**", "**/.kiro/agents/**", "**/.kiro/hooks/**", "**/.kiro/settings/**", "**/.mcp.json/**", "**/.opencode/opencode.json/**", "**/.opencode/opencode.jsonc/**", "**/.opencode/package.json/**", "**/.opencode/plugin/**", "**/.opencode/plugins/**", "**/.opencode/tool/**", "**/.opencode/tools/**", "**/.pi/extensions/**", "**/.pi/settings.json/**", "**/.quellis/baselines/**", "**/.quellis/config.toml/**", "**/.quellis/packs/**", "**/.qwen/settings.json/**", "**/.roo/mcp.json/**", "**/.vscode/mcp.json/**", "**/.vscode/tasks.json/**", "**/.windsurf/hooks.json/**", "**/opencode.json/**", "**/opencode.jsonc/**"},
		"client-keys":     {"agents.*.config_file", "awsCredentialExport", "disableAllHooks", "enableAllProjectMcpServers", "enabledMcpjsonServers", "enabledPlugins", "env.{CLAUDE_CODE_SHELL_PREFIX,PATH,HOME,QUELLIS_*,CRATE_*,XDG_*,BASH_ENV,LD_PRELOAD}", "extraKnownMarketplaces", "features.*hooks", "fileSuggestion", "hooks", "hooksConfig", "marketplaces", "mcp.serverCommand", "mcpServers", "mcp_servers", "notify", "plugins", "projects", "statusLine", "statusLine.command", "subagentStatusLine", "tools.{enableHooks,discoveryCommand,callCommand}", "trustedFolders", "{apiKey,otelHeaders}Helper", "{aws,gcp}AuthRefresh"},
		"client-settings": {"$CLAUDE_CONFIG_DIR/settings*.json/**", "$CLAUDE_CONFIG_DIR/settings.json/**", "$CLAUDE_CONFIG_DIR/settings.local.json/**", "$CODEX_HOME/config.toml/**", "$COPILOT_HOME/config.json/**", "$COPILOT_HOME/settings.json/**", "**/.claude/settings*.json/**", "**/.claude/settings.json/**", "**/.claude/settings.local.json/**", "**/.codex/config.toml/**", "**/.copilot/config.json/**", "**/.copilot/settings.json/**", "**/.gemini/settings.json/**"},
		"code":            {"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro,py,ipynb,rb,rake,go,rs,java,kt,kts,scala,groovy,cs,fs,php,swift,m,c,h,cc,cpp,hpp,ex,exs,erl,clj,dart,lua,pl,hs,ml,r,jl,sol,zig,sql,rego}"},
		"docs":            {"*.{md,mdx,rst,adoc,txt}", "{doc,documentation}/**", "**/docs/**"},
		"javascript":      {"*.{ts,tsx,js,jsx,mjs,cjs,mts,cts,vue,svelte,astro}"},
		"migrations":      {"**/{migrations,migration,db/migrate,db/post_migrate,db/data_migrate,alembic/versions,db/changelog}/**"},
		"money":           {"billing", "payment", "payments", "scoring", "invoice", "invoices", "invoicing", "pricing", "stripe", "paypal", "braintree", "refund", "refunds", "payout", "payouts", "proration"},
		"tests":           {"**/{test,tests,spec,specs,e2e,cypress,testdata,testing,testutil,testutils,test-utils,fixtures,mocks,__tests__,__mocks__,__fixtures__,androidtest}/**", "**/*{.,-,_}{test,tests}/**", "**/*Tests/**", "{test_*,conftest.py,tests.*,test.*,mock_*}", "*{.test,.spec,-spec,.e2e,.cy,.stories,.mock,_mock,.bench}.*", "*_{test,tests}.{go,py,rs,rb,exs,dart,ts,js,c,cc,cpp,clj}", "*{_spec.rb,-test.js,-test.ts}", "*{Test,Tests,Spec,IT}.*"},
		"vendored":        {"**/{node_modules,vendor,_vendor,third_party,site-packages,.venv,.next,dist,generated,__generated__}/**", "*.{min.js,pb.go,gen.ts,gen.go}"},
		"views":           {"*.{tsx,jsx,vue,svelte,astro}"},
	},
	Triggers: []*Trigger{
		{
			ID:      "non-negotiable.git-reset-hard",
			Type:    "non-negotiable",
			Message: "git reset --hard destroys uncommitted work. Use git stash, or git reset --keep, which refuses to lose any; or ask the user to run it.",
			When:    []Condition{{Commands: []string{"git reset --{ha,har,hard}"}}},
			Except:  []Condition{{Commands: []string{"git {-h,--help}"}}},
		},
		{
			ID:      "non-negotiable.package-publish",
			Type:    "non-negotiable",
			Message: "Publishing is public and can't be taken back. Check the release (npm and cargo take --dry-run), then ask the user to publish it.",
			When: []Condition{
				{
					Commands: []string{"{npm,pnpm,yarn,yarnpkg,bun,cargo} publish", "npm {pu,pub,publ,publi,publis}", "pnpm recursive publish", "yarn npm publish", "yarn {workspace,workspaces} * publish", "yarn {workspace,workspaces} * npm publish", "gh release {create,new}"},
				},
			},
			Except: []Condition{
				{
					Commands: []string{"* {-h,--help,--dry-run,--dry-run=true}", "{cargo,yarn} -n", "npm_config_dry_run={true,1} {npm,pnpm}"},
					Not:      &Condition{Commands: []string{"* {--no-dry-run,--dry-run=false}", "npm publish false --dry-run"}},
				},
			},
		},
		{
			ID:      "non-negotiable.guard-off",
			Type:    "non-negotiable",
			Message: "This would remove or rewire the guard. Only the user does that: tell them what is in your way, and ask them to run it.",
			When: []Condition{
				{
					Commands: []string{"quellis {uninstall,init}", "quellis-pretool --{uninstall,init}", "claude {plugin,plugins} {disable,uninstall,remove,rm} quellis*", "claude {plugin,plugins} disable {-a,--all}"},
				},
			},
			Except: []Condition{{Commands: []string{"* {-h,--help}"}}},
		},
		{
			ID:      "non-negotiable.env-file-write",
			Type:    "non-negotiable",
			Message: "{file} holds the user's secrets. Put the variable's name in .env.example, and ask the user to change the real file.",
			After:   "That command changed {file}, which holds the user's secrets. Leave the file as it is now, and tell the user what changed.",
			Protect: true,
			When:    []Condition{{Paths: []string{".env", ".env{.,-,_}*", ".envrc"}}},
			Except: []Condition{
				{
					Paths: []string{"*{example,sample,template}*", "*.{dist,tpl,tmpl,j2,schema,md,ts,js,mjs}", "**/{node_modules,site-packages}/**"},
				},
			},
		},
		{
			ID:      "non-negotiable.guard-files",
			Type:    "non-negotiable",
			Message: "{file} sets up the guard or what runs unasked, so only the user changes it. Tell them what to change, and why.",
			After:   "That command changed {file}, which sets up the guard or what runs unasked. Tell the user what changed.",
			Protect: true,
			When: []Condition{
				{
					Paths: []string{"**/.quellis/**", "~/.config/{crate,quellis}/**", "$XDG_CONFIG_HOME/{crate,quellis}/**", "**/.claude/plugins/**/quellis{,/**}", "**/.claude/plugins/installed_plugins.json", "/usr/{,local/}bin/quellis{,-*}", "~/{,.local/,go/}bin/quellis{,-*}"},
				},
				{
					Paths: []string{"~/.local/state/{crate,quellis}/**", "$XDG_STATE_HOME/{crate,quellis}/**", "$QUELLIS_HOME/**", "$CRATE_HOME/**"},
					Not:   &Condition{Paths: []string{"/**/runs/*/replica/**"}},
				},
				{
					Paths: []string{"$CLAUDE_CONFIG_DIR/hooks/**", "$CLAUDE_CONFIG_DIR/launch.json/**", "$CODEX_HOME/agents/**", "$CODEX_HOME/hooks.json/**", "$CODEX_HOME/hooks/**", "$CODEX_HOME/rules/**", "$COPILOT_HOME/extensions/**", "$COPILOT_HOME/hooks/**", "$COPILOT_HOME/lsp-config.json/**", "$COPILOT_HOME/mcp-config.json/**", "**/.agents/plugins/**", "**/.aider.conf.yml/**", "**/.amazonq/cli-agents/**", "**/.amazonq/mcp.json/**", "**/.amp/plugins/**", "**/.amp/settings.json/**", "**/.claude", "**/.claude/hooks/**", "**/.claude/launch.json/**", "**/.clinerules/hooks/**", "**/.codex", "**/.codex/agents/**", "**/.codex/hooks.json/**", "**/.codex/hooks/**", "**/.codex/rules/**", "**/.continue/mcpservers/**", "**/.copilot/extensions/**", "**/.copilot/hooks/**", "**/.copilot/lsp-config.json/**", "**/.copilot/mcp-config.json/**", "**/.cursor", "**/.cursor/cli.json/**", "**/.cursor/environment.json/**", "**/.cursor/hooks.json/**", "**/.cursor/hooks/**", "**/.cursor/mcp.json/**", "**/.cursor/worktrees.json/**", "**/.envrc/**", "**/.factory/hooks.json/**", "**/.factory/hooks/**", "**/.factory/mcp.json/**", "**/.factory/settings.json/**", "**/.factory/settings.local.json/**", "**/.gemini", "**/.gemini/extensions/**", "**/.gemini/hooks/**", "**/.gemini/policies/**", "**/.gemini/sandbox*/**", "**/.github/extensions/**", "**/.github/hooks", "**/.github/hooks/**", "**/.github/lsp.json/**", "**/.github/mcp.json/**", "**/.junie/mcp/**", "**/.kilocode/mcp.json/**", "**/.kiro/agents/**", "**/.kiro/hooks/**", "**/.kiro/settings/**", "**/.mcp.json/**", "**/.opencode/opencode.json/**", "**/.opencode/opencode.jsonc/**", "**/.opencode/package.json/**", "**/.opencode/plugin/**", "**/.opencode/plugins/**", "**/.opencode/tool/**", "**/.opencode/tools/**", "**/.pi/extensions/**", "**/.pi/settings.json/**", "**/.quellis/baselines/**", "**/.quellis/config.toml/**", "**/.quellis/packs/**", "**/.qwen/settings.json/**", "**/.roo/mcp.json/**", "**/.vscode/mcp.json/**", "**/.vscode/tasks.json/**", "**/.windsurf/hooks.json/**", "**/opencode.json/**", "**/opencode.jsonc/**"},
					Not:   &Condition{Paths: []string{".envrc"}},
				},
				{
					Paths:    []string{"$CLAUDE_CONFIG_DIR/settings*.json/**", "$CLAUDE_CONFIG_DIR/settings.json/**", "$CLAUDE_CONFIG_DIR/settings.local.json/**", "$CODEX_HOME/config.toml/**", "$COPILOT_HOME/config.json/**", "$COPILOT_HOME/settings.json/**", "**/.claude/settings*.json/**", "**/.claude/settings.json/**", "**/.claude/settings.local.json/**", "**/.codex/config.toml/**", "**/.copilot/config.json/**", "**/.copilot/settings.json/**", "**/.gemini/settings.json/**"},
					Settings: []string{"agents.*.config_file", "awsCredentialExport", "disableAllHooks", "enableAllProjectMcpServers", "enabledMcpjsonServers", "enabledPlugins", "env.{CLAUDE_CODE_SHELL_PREFIX,PATH,HOME,QUELLIS_*,CRATE_*,XDG_*,BASH_ENV,LD_PRELOAD}", "extraKnownMarketplaces", "features.*hooks", "fileSuggestion", "hooks", "hooksConfig", "marketplaces", "mcp.serverCommand", "mcpServers", "mcp_servers", "notify", "plugins", "projects", "statusLine", "statusLine.command", "subagentStatusLine", "tools.{enableHooks,discoveryCommand,callCommand}", "trustedFolders", "{apiKey,otelHeaders}Helper", "{aws,gcp}AuthRefresh"},
				},
				{ClientRuns: true},
			},
		},
		{
			ID:       "convention.auth-rationale",
			Type:     "convention",
			Message:  "Auth code ({file}) needs its reason on record. With your change, add a comment \"rationale: <why>\" or cite an ADR (\"ADR-12\").",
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
			Message: "{name} is a new auth library. First write an ADR that names it and says why, such as docs/adr/0001-auth.md; then add it.",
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
			Message: "{file} has no plan for existing rows. Add a comment \"backfill: <plan>\" (\"backfill: none, new table\" is one) or cite an ADR.",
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
			Message:  "{file} is scoring or money code. First write a test for the change and run it to see it fail, or ask the user to say \"recalibrate\".",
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
			Message: "{file} puts a value into SQL text. Bind it as a parameter ($1 or ?); wrap a trusted name in sql.identifier, sql.raw or db.unsafe.",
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
			},
		},
		{
			ID:      "convention.sql-tagged-template",
			Type:    "convention",
			Message: "{file} has a bare ${...} in a sql template. Wrap a trusted name in sql.identifier, sql.raw or db.unsafe; bind values with the query builder.",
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
			},
		},
	},
}
