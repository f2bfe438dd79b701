package cli

import "github.com/spf13/cobra"

func (v *invocation) mcpCommand() *cobra.Command {
	return &cobra.Command{Use: "mcp", Short: "Manage MCP servers, or be one"}
}
