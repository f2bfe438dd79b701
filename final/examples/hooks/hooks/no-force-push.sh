# The call arrives as JSON on stdin. Exit status 2 refuses it, and the model reads stderr.
if grep -Eq 'git push.* (--force|-f)'; then
  echo "this team never force-pushes" >&2
  exit 2
fi
