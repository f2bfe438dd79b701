package cli

import "github.com/spf13/cobra"

func (v *invocation) acpCommand() *cobra.Command {
	return &cobra.Command{Use: "acp", Short: "Serve an editor over the Agent Client Protocol"}
}
