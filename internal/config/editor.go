package config

// Editor is the [editor] section.
type Editor struct {
	WaitSeconds int                       `toml:"waitSeconds" min:"1" max:"180" doc:"How long a call waits for a language server before it gives an incomplete answer."`
	IdleSeconds int                       `toml:"idleSeconds" min:"1" max:"604800" doc:"A language server that bridge started is stopped after this long without a call."`
	Servers     map[string]LanguageServer `toml:"servers"`
}

// LanguageServer is one [editor.servers.NAME] section.
type LanguageServer struct {
	Command    []string `toml:"command" doc:"A language server on stdio, with its arguments. The name of a built-in server changes that one."`
	Extensions []string `toml:"extensions" doc:"The file name extensions that it serves, such as lua."`
}

func defaultEditor() Editor { return Editor{WaitSeconds: 30, IdleSeconds: 1800} }
