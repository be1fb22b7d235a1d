// Code generated from data/*.toml by go generate. DO NOT EDIT.

package client

var clients = []*Client{
	{
		Name:        "claude",
		Title:       "Claude Code",
		Programs:    []string{"claude"},
		UserFolders: []string{"$CLAUDE_CONFIG_DIR", "~/.claude"},
		Transcripts: "projects",
		Credentials: []string{"~/.claude.json", "~/.claude/.credentials.json"},
		Hosts:       []string{"api.anthropic.com"},
		Files: []File{
			{Paths: []string{".mcp.json", ".claude/hooks"}},
			{
				Paths: []string{".claude/settings.json", ".claude/settings.local.json", ".claude/settings*.json"},
				Keys:  []string{"hooks", "disableAllHooks", "enabledPlugins.quellis*", "env.{CLAUDE_CODE_SHELL_PREFIX,PATH,HOME,QUELLIS_*,CRATE_*,XDG_*}"},
			},
		},
		Hooks: Hooks{
			File:          ".claude/settings.json",
			LocalFile:     ".claude/settings.local.json",
			ByteOrderMark: true,
			Timeout:       10,
			Exec:          true,
			OffKey:        []string{"disableAllHooks"},
			OffValue:      "true",
		},
		Payload: Payload{ProjectVariables: []string{"CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"}},
		Answers: Answers{
			Warn:       "{\"systemMessage\":$message}",
			Ask:        "{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"permissionDecision\":\"ask\",\"permissionDecisionReason\":$message}}",
			AskModes:   []string{"default", "acceptEdits", "plan", "auto", "bypassPermissions"},
			Unattended: "CLAUDE_CODE_ENTRYPOINT=sdk-cli",
		},
		Events: Events{
			SessionStart: []string{"SessionStart"},
			Prompt:       []string{"UserPromptSubmit"},
			BeforeTool:   []string{"PreToolUse"},
			AfterTool:    []string{"PostToolUse", "PostToolUseFailure"},
			Stop:         []string{"Stop"},
		},
		Tools: Tools{
			Shell: []string{"Bash", "Monitor"},
			Read:  []string{"Read"},
			Write: []string{"Write"},
			Edit:  []string{"Edit"},
		},
	},
	{
		Name:        "codex",
		Title:       "Codex",
		Programs:    []string{"codex"},
		UserFolders: []string{"$CODEX_HOME", "~/.codex"},
		Transcripts: "sessions",
		Credentials: []string{"~/.codex/auth.json"},
		Hosts:       []string{"api.openai.com", "chatgpt.com"},
		Files: []File{
			{Paths: []string{".codex/hooks.json", ".codex/hooks", ".codex/rules"}},
			{Paths: []string{".codex/config.toml"}, Keys: []string{"hooks", "features.*hooks", "projects"}},
		},
		Hooks:   Hooks{File: ".codex/hooks.json", Timeout: 10},
		Payload: Payload{Marks: []string{"turn_id"}, TranscriptMark: "/rollout-"},
		Answers: Answers{Warn: "{\"systemMessage\":$message}"},
		Events: Events{
			SessionStart: []string{"SessionStart"},
			Prompt:       []string{"UserPromptSubmit"},
			BeforeTool:   []string{"PreToolUse"},
			AfterTool:    []string{"PostToolUse"},
			Stop:         []string{"Stop"},
		},
		Tools: Tools{Shell: []string{"Bash", "exec_command", "shell", "shell_command"}},
	},
	{
		Name:        "gemini",
		Title:       "Gemini CLI",
		Programs:    []string{"gemini"},
		UserFolders: []string{"$GEMINI_CLI_HOME/.gemini", "~/.gemini"},
		Transcripts: "tmp",
		Credentials: []string{"~/.gemini/oauth_creds.json", "~/.gemini/.env"},
		Hosts:       []string{"generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com"},
		Files: []File{
			{Paths: []string{".gemini/hooks", ".gemini/policies"}},
			{
				Paths: []string{".gemini/settings.json"},
				Keys:  []string{"hooks", "hooksConfig", "tools.enableHooks"},
			},
		},
		Hooks: Hooks{
			File:        ".gemini/settings.json",
			Comments:    true,
			Timeout:     10000,
			FaultsBlock: true,
			OffKey:      []string{"hooksConfig", "enabled"},
			OffValue:    "false",
		},
		Payload: Payload{
			Marks:            []string{"timestamp"},
			TranscriptMark:   "/chats/session-",
			ProjectVariables: []string{"CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"},
			RetriesUnmarked:  true,
		},
		Answers: Answers{Warn: "{\"systemMessage\":$message}"},
		Events: Events{
			SessionStart: []string{"SessionStart"},
			Prompt:       []string{"BeforeAgent"},
			BeforeTool:   []string{"BeforeTool"},
			AfterTool:    []string{"AfterTool"},
			Stop:         []string{"AfterAgent"},
		},
		Tools: Tools{
			Shell: []string{"run_shell_command"},
			Read:  []string{"read_file"},
			Write: []string{"write_file"},
			Edit:  []string{"replace"},
		},
	},
	{
		Name: "other",
		Files: []File{
			{Paths: []string{".envrc"}},
			{Paths: []string{".vscode/tasks.json"}},
			{Paths: []string{".quellis/config.toml", ".quellis/packs", ".quellis/baselines"}},
		},
	},
}
