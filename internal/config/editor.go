package config

// Editor is the [editor] section.
type Editor struct{}

func defaultEditor() Editor { return Editor{} }
