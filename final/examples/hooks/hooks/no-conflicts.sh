# Sends the model back to work, once, if a file still has the marks of a merge conflict.
grep -q '"stop_hook_active":true' && exit 0
if files=$(grep -rIl --exclude-dir=.git '^<<<<<<< ' .); then
  echo "resolve the conflicts in: $files" >&2
  exit 2
fi
