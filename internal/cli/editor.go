package cli

import "github.com/spf13/cobra"

func (s *shell) editorCommands() []*cobra.Command { return nil }
