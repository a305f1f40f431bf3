# shellcheck shell=bash
# Bash completion for lanewise. It reads the program's own help, so it knows every command and option.
# Where it offers nothing, bash completes file names.

_lanewise() {
  local program=${1/#\~/$HOME} word=$2 offers=
  if ((COMP_CWORD == 1)); then
    offers="--help --version $("$program" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\) .*/\1/p')"
  elif [[ $word == -* ]]; then
    offers=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
      sed -n 's/^  \(-., \|    \)\(--[a-z0-9-]*\).*/\2/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}

complete -o default -F _lanewise lanewise
