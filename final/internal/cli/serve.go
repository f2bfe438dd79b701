package cli

import "github.com/spf13/cobra"

func (v *invocation) serveCommand() *cobra.Command {
	return &cobra.Command{Use: "serve", Short: "Serve the web app and the HTTP API"}
}
