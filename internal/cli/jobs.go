package cli

import "github.com/spf13/cobra"

func (s *shell) jobCommands() []*cobra.Command { return nil }
