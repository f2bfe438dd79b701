package cli

import "github.com/spf13/cobra"

func (v *invocation) attachCommand() *cobra.Command {
	return &cobra.Command{Use: "attach", Short: "Use a session of rung serve from this terminal"}
}
