#!/usr/bin/env bash
# Stands first on PATH under the name of another program, while alfred reads a command's tests.
# It has cargo, go and PHPUnit name every test, and gives Python and Node.js back a dropped hook.

program=${0##*/}
bin=${0%/*}
dir=${bin%/*}

path=":$PATH:"
while [[ $path == *":$bin:"* ]]; do
    path=${path/":$bin:"/:}
done
path=${path#:}
path=${path%:}
if ! real=$(PATH=$path type -P "$program"); then
    echo "$program: command not found" >&2
    exit 127
fi

# Anything else was started by a test, or by another alfred.
if [[ ${ALFRED_READING-} != "$dir" ]]; then
    PATH=$path exec "$real" "$@"
fi

# Code with probes in it is not formatted.
if [[ $program == gofmt || $program == gofumpt || $program == goimports ]]; then
    [[ " $* " != *" -"[ld]" "* ]] || exit 0
    PATH=$path exec "$real" "$@"
fi

if [[ $program == php* ]]; then
    PATH=$path
    args=()
    while [[ $program == php && $# -gt 0 && ${args[*]-} != *phpunit && ${args[*]-} != *phpunit.phar ]]; do
        args+=("$1")
        shift
    done
    if [[ $program == php && ${args[*]-} != *phpunit && ${args[*]-} != *phpunit.phar ]]; then
        # It may be Composer, which goes on to start PHPUnit.
        [[ ${args[0]-} != *composer* ]] || PATH=$bin:$path
        exec "$real" "${args[@]}"
    fi
    unset ALFRED_READING
    [[ " $*" == *" --log-junit"* || " $*" == *" --list-"* ]] || args+=(--log-junit "$dir/phpunit/$$.xml")
    if [[ -e $dir/select/phpunit && " $*" != *" --filter"* ]]; then
        while IFS= read -r line; do args+=("$line"); done <"$dir/select/phpunit"
    fi
    config=
    while (($#)); do
        case $1 in
        -c | --configuration) config=${2-} ;;
        --configuration=*) config=${1#*=} ;;
        --no-configuration) config=/dev/null ;;
        esac
        [[ $1 == --stop-on-* && ! -e $dir/stop ]] || args+=("$1")
        shift
    done
    # It may have `stopOnFailure`, which no option overrides.
    for file in "$config" "${config:-.}"/phpunit.{xml,dist.xml,xml.dist}; do
        [[ -f $file ]] && cp "$file" "$dir/phpunit/$$.config" && break
    done
    exec "$real" "${args[@]}"
fi

if [[ $program != cargo && $program != go ]]; then
    if [[ $program == node ]]; then
        [[ ${NODE_OPTIONS-} == *"$dir/"* ]] || export NODE_OPTIONS="${NODE_OPTIONS-} --require \"$dir/node/preload.cjs\""
        # Node.js has read its filters before any hook loads.
        if [[ -e $dir/select/file && " $* " == *" --test "* ]]; then
            args=()
            while (($#)); do
                case $1 in
                --test-name-pattern | --test-skip-pattern | --test-shard) shift ;;
                --test-name-pattern=* | --test-skip-pattern=* | --test-shard=* | --test-only) ;;
                *) args+=("$1") ;;
                esac
                shift || break
            done
            set -- "${args[@]}"
        fi
    else
        [[ ${PYTHONPATH-} == *"$dir/"* ]] || export PYTHONPATH=$dir/python${PYTHONPATH:+:$PYTHONPATH}
    fi
    # A version manager's own shim may look on PATH, and start this one again.
    export ALFRED_SHIM_DEPTH=$((${ALFRED_SHIM_DEPTH:-0} + 1))
    ((ALFRED_SHIM_DEPTH < 8)) || PATH=$path
    exec "$real" "$@"
fi

# A build script that watches PATH would run again if it were another.
PATH=$path

# Whether one of the arguments, without its value, is among these words.
has() {
    local word
    for word in "${given[@]}"; do
        [[ " $1 " == *" ${word%%=*} "* ]] && return 0
    done
    return 1
}

# Adds the lines of a file in `select` to `args`.
add_lines() {
    local line
    while IFS= read -r line; do
        args+=("$line")
    done <"$dir/select/$1"
}

# Sets `rest` to these arguments of the runner's, with alfred's choice of whether to stop at the
# first failure in place of the command's. A flag also overrides a file of settings and GOFLAGS.
choose_fail_fast() {
    if [[ -e $dir/stop ]]; then
        case $runner in
        nextest) rest=(--fail-fast) ;;
        go) rest=(-failfast) ;;
        *) rest=() ;;
        esac
    elif [[ $runner == go ]]; then
        rest=(-failfast=false)
    else
        rest=(--no-fail-fast)
    fi
    while (($#)) && [[ $1 != -- ]]; do
        case $runner:$1 in
        nextest:--max-fail) shift ;;
        nextest:--max-fail=* | nextest:--fail-fast | nextest:--ff | nextest:--nff | *:--no-fail-fast) ;;
        go:-*) [[ ${1%%=*} =~ ^--?(test\.)?failfast$ ]] || rest+=("$1") ;;
        *) rest+=("$1") ;;
        esac
        shift
    done
    rest+=("$@")
}

# Saves the workspace's targets, for a call whose output does not name their files.
save_cargo_metadata() {
    local manifest=()
    while (($#)) && [[ $1 != -- ]]; do
        case $1 in
        --manifest-path) manifest=("$1" "${2-}") ;;
        --manifest-path=*) manifest=("$1") ;;
        esac
        shift
    done
    "$real" "${global[@]}" metadata --no-deps --offline --format-version 1 "${manifest[@]}" \
        >"$dir/cargo/$call" 2>/dev/null </dev/null
}

cargo_test_args() {
    # Only the build's messages say which package a binary is of.
    local selection=cargo-$call is_value='' format=(--message-format=json-render-diagnostics)
    [[ -e $dir/select/$selection.targets ]] || selection=
    [[ -z $selection ]] || add_lines "$selection.targets"
    while (($#)) && [[ $1 != -- ]]; do
        if [[ -n $is_value ]]; then
            is_value=
        else
            case $selection:$1 in
            *:-q | *:--quiet) ;;
            *:--message-format | *:--message-format=*)
                [[ $1 == *=* ]] || shift
                case ${1-} in
                *json*) format=("--message-format=${1#*=}") ;;
                *short) format+=(--message-format=json-diagnostic-short) ;;
                esac
                ;;
            ?*:--lib | ?*:--bins | ?*:--tests | ?*:--examples | ?*:--benches | ?*:--all-targets | ?*:--doc) ;;
            ?*:--bin=* | ?*:--test=* | ?*:--example=* | ?*:--bench=*) ;;
            ?*:--bin | ?*:--test | ?*:--example | ?*:--bench) is_value=1 ;;
            *) args+=("$1") ;;
            esac
        fi
        shift
    done
    args+=("${format[@]}" --)
    shift
    while (($#)); do
        case "$1 ${2-}" in
        "-q "* | "--quiet "* | "--format=terse "*) ;;
        "--format terse") shift ;;
        *) args+=("$1") ;;
        esac
        shift
    done
    if [[ -n $selection && -e $dir/select/$selection.names ]]; then
        has --exact || args+=(--exact)
        add_lines "$selection.names"
    elif [[ -e $dir/select/cargo ]] && ! has --exact; then
        add_lines cargo
    fi
    export CARGO_TERM_QUIET=false
}

nextest_args() {
    if [[ -e $dir/select/nextest ]]; then
        add_lines nextest
        export NEXTEST_NO_TESTS=pass
    fi
    while (($#)); do
        case $1 in
        --status-level | --failure-output) shift ;;
        --status-level=* | --failure-output=*) ;;
        *) args+=("$1") ;;
        esac
        shift
    done
    export NEXTEST_STATUS_LEVEL=skip NEXTEST_FAILURE_OUTPUT=immediate
}

# Adds the packages with chosen tests in place of `./...`, if that is known to hold them all.
add_go_packages() {
    local listed line packages=()
    if [[ -s $dir/select/go-directories ]] && listed=$("$real" list -e -f '{{.Dir}}' ./... 2>/dev/null </dev/null); then
        while IFS= read -r line; do
            # A package that is not on this tree may have left its directory.
            (cd "$root$line" 2>/dev/null && compgen -G '*.go' >/dev/null) || continue
            [[ $'\n'$listed$'\n' == *$'\n'"$root$line"$'\n'* && $place == "$(pwd -P)" ]] || { packages=() && break; }
            packages+=("$root$line")
        done <"$dir/select/go-directories"
    fi
    args+=("${packages[@]:-./...}")
}

# The command's own flags come later, and so they win.
go_test_args() {
    args+=(-json)
    [[ ! -e $dir/select/go ]] || add_lines go
    # Beside -json, -v would have go mistake a line that a test prints for one of its own.
    while (($#)) && [[ $1 != -args && $1 != --args ]]; do
        if [[ $1 == ./... && ${args[${#args[@]} - 1]} != *-coverpkg ]]; then
            add_go_packages
        elif [[ ! ${1%%=*} =~ ^--?(test\.)?v$ ]]; then
            args+=("$1")
        fi
        shift
    done
    args+=("$@")
}

given=("$@")
args=()
place=$(pwd -P)
while [[ ${1-} == [-+]* ]]; do
    case $1 in
    -q | --quiet) ;;
    -C | -Z | --config | --color)
        [[ $1 != -C ]] || place=$(cd "${2-}" 2>/dev/null && pwd -P)
        args+=("$1" "${2-}")
        shift
        ;;
    *) args+=("$1") ;;
    esac
    shift
done

global=("${args[@]}")

case "$program ${1-} ${2-}" in
"cargo test "* | "cargo t "*)
    runner=cargo
    args+=("$1")
    shift
    ;;
"cargo nextest run" | "cargo nextest r")
    runner=nextest
    args+=("$1" "$2")
    shift 2
    ;;
"go test "*)
    runner=go
    args+=("$1")
    shift
    if [[ ${1-} == -C ]]; then
        place=$(cd "${2-}" 2>/dev/null && pwd -P)
        args+=("$1" "${2-}")
        shift 2 || shift
    elif [[ ${1-} == -C=* ]]; then
        place=$(cd "${1#-C=}" 2>/dev/null && pwd -P)
        args+=("$1")
        shift
    fi
    # Any count keeps go from answering out of its cache.
    [[ ${GOFLAGS-} == *-count* ]] || args+=(-count=1)
    ;;
*) exec "$real" "${given[@]}" ;;
esac

if has "--no-run --list -list -test.list --help -h" || { [[ $runner == go ]] && has "-c -n"; }; then
    runner=none
fi

# The same call has the same number in every checkout.
root=$(<"$dir/root")
call="$place ${given[*]}"
call=$(cksum <<<"${call//"$root"/}")
call=${call%% *}

unset ALFRED_READING
if [[ -e $dir/addopts ]]; then
    PYTEST_ADDOPTS=$(<"$dir/addopts")
    [[ -n $PYTEST_ADDOPTS ]] || unset PYTEST_ADDOPTS
fi
[[ ${PERL_TEST_HARNESS_DUMP_TAP-} != "$dir/"* ]] || unset PERL_TEST_HARNESS_DUMP_TAP
begin=$(printf '\036alfred-tests begin %s %s %s' "$runner" "$call" "$place")

start=$((${#given[@]} - $#))
choose_fail_fast "$@"
set -- "${rest[@]}"

{ read -r output _ <<<"$(ls -Lid /dev/fd/9 2>/dev/null)"; } 9>&1
if [[ $output == "${ALFRED_OUTPUT-}" ]]; then
    [[ $runner == none ]] || : >"$dir/narrowed"
    if [[ -e $dir/select/file ]]; then
        # shellcheck source=/dev/null
        . "$dir/select/one_file.sh"
        run_file "$@"
    fi
    case $runner in
    cargo)
        if [[ -e $dir/select/no-doctests ]] && has --doc; then exit 0; fi
        cargo_test_args "$@"
        ;;
    nextest)
        save_cargo_metadata "$@"
        nextest_args "$@"
        ;;
    go) go_test_args "$@" ;;
    none) args=("${given[@]}") ;;
    esac
    echo "$begin"
    "$real" "${args[@]}"
    code=$?
    printf '\036alfred-tests end\n'
    exit "$code"
fi

# The command does something with this output, so the output must stay as it is.
case $runner in
none) args=("${given[@]}") ;;
go) args+=("$@") ;;
*) args=("${given[@]:0:start}" "$@") ;;
esac
# Only a reader of a pipe would wait, as tee does, for a process that a test leaves behind.
[[ -p /dev/stdout ]] || exec "$real" "${args[@]}"
[[ $program != cargo ]] || save_cargo_metadata "$@"
log=$dir/logs/$(printf %010d $$)
echo "$begin" >"$log"
if [[ /dev/stdout -ef /dev/stderr ]]; then
    "$real" "${args[@]}" 2>&1 | tee -a "$log"
else
    "$real" "${args[@]}" | tee -a "$log"
fi
exit "${PIPESTATUS[0]}"
