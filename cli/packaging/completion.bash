# shellcheck shell=bash
# Completion for perfconv. It needs bash 4.2, and nothing of bash-completion.
#
# The build appends _perfconv_options, which lists each command's options as --flag, --name=FILE,
# --name=DIR, --name=one,other, or --name= for free text.
declare -gA _perfconv_options

# _perfconv_offer WORD CHOICES, where WORD may end a list with commas.
_perfconv_offer() {
    local last=${1##*,}
    mapfile -t COMPREPLY < <(compgen -P "${1%"$last"}" -W "$2" -- "$last")
}

_perfconv() {
    local IFS=$' \t\n' current=$2 previous=$3 command='' word

    # Bash splits --name=value into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ -z $command && $word && ${_perfconv_options[$word]-} ]] && command=$word
    done
    if [[ -z $command ]]; then
        _perfconv_offer "$current" "${!_perfconv_options[*]}${current:+ --help --version}"
        return
    fi

    local names='' takes_value='' value=''
    for word in ${_perfconv_options[$command]}; do
        [[ $word == --* ]] && names+=" ${word%%=*}"
        [[ $word == "$previous="* ]] && takes_value=yes value+=${word#*=}
    done

    if [[ $value == DIR ]]; then
        compopt -o dirnames
    elif [[ $takes_value && $value != FILE ]]; then
        _perfconv_offer "$current" "${value//,/ }"
    elif [[ -z $takes_value && $current == -* ]]; then
        _perfconv_offer "$current" "$names"
    else
        compopt -o default
    fi
}

complete -F _perfconv perfconv
