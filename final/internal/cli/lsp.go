package cli

import "github.com/spf13/cobra"

func (v *invocation) lspCommand() *cobra.Command {
	return &cobra.Command{Use: "lsp", Short: "Manage language servers"}
}
