// Each asks `pillion __complete`, and so stays right when the command is upgraded.
// With no candidates, the shell completes file names.
export const SCRIPTS: Record<string, string> = {
  bash: `_pillion() {
  local IFS=$'\\n'
  COMPREPLY=($("\${COMP_WORDS[0]}" __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _pillion pillion kubectl-pillion
`,
  zsh: `#compdef pillion kubectl-pillion
_pillion() {
  local -a found
  found=(\${(f)"$("\${words[1]}" __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( \${#found} )); then compadd -a found; else _files; fi
}
if [[ \${funcstack[1]} == _pillion ]]; then _pillion "$@"; else compdef _pillion pillion kubectl-pillion; fi
`,
  fish: `function __pillion_candidates
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l found ($words[1] __complete $words[2..] "$current" 2>/dev/null)
  if set -q found[1]
    printf '%s\\n' $found
  else
    __fish_complete_path "$current"
  end
end
complete -c pillion -c kubectl-pillion -f -a '(__pillion_candidates)'
`,
};
