# Sourced by the scripts that build outside the checkout. Gives them a directory, $work, which they
# remove, and a Maven that installs nothing of ours into the user's own repository.
work=$(mktemp -d)

# The repository links to all of the user's downloads, but has io/tieredcache to itself.
mkdir -p "$work/repository/io/tieredcache"
for entry in ~/.m2/repository/* ~/.m2/repository/io/*; do
  link=$work/repository/${entry#~/.m2/repository/}
  [ ! -e "$entry" ] || [ -e "$link" ] || ln -s "$entry" "$link"
done

# Runs Maven in the directory that is the first argument.
maven() {
  (cd "$1" && mvn --batch-mode --quiet -Dmaven.repo.local="$work/repository" "${@:2}")
}

# Writes the files of a commit to a new directory.
export_commit() {
  mkdir "$2"
  git archive "$1" | tar -x -C "$2"
}

# Prints the modules that a tree publishes, for Maven's --projects.
published_modules() {
  (cd "$1" && echo tiered-cache-* | tr ' ' ,)
}
