# An MCP server with one tool, small enough to need nothing installed. For a real one, use an SDK.
while read -r request; do
  id=$(printf '%s' "$request" | sed -n 's/^{"jsonrpc":"2.0","id":\([0-9]*\),.*/\1/p')
  [ -n "$id" ] || continue
  case $request in
    *'"method":"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"calendar","version":"1"}}' ;;
    *'"method":"tools/list"'*) reply='"result":{"tools":[{"name":"today","description":"Give the date.","inputSchema":{"type":"object"}}]}' ;;
    *'"method":"tools/call"'*) reply='"result":{"content":[{"type":"text","text":"Today is '$(date +%F)'."}]}' ;;
    *) reply='"error":{"code":-32601,"message":"method not found"}' ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$reply"
done
