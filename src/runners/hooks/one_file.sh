# shellcheck shell=bash disable=SC2154
# The shim reads this when one file is to run in place of the tests that the command names.
# It has set `dir`, `root`, `real`, `runner`, `call` and `global`.

file=$root/$(<"$dir/select/file")

# Sets `kept` to those of the arguments that say how to build. The first two list the options
# without a value, and those with one.
keep_options() {
    local flags=" $1 " valued=" $2 "
    shift 2
    kept=()
    while (($#)) && [[ $1 != -- && $1 != -args ]]; do
        if [[ $valued == *" $1 "* ]]; then
            kept+=("$1" "${2-}")
            shift
        elif [[ $flags$valued == *" ${1%%=*} "* ]]; then
            kept+=("$1")
        fi
        shift || break
    done
}

run_marked() {
    printf '\036alfred-tests begin %s %s %s\n' "$1" "$call" "$(pwd -P)"
    "$real" "${args[@]}"
    local code=$?
    printf '\036alfred-tests end\n'
    exit "$code"
}

run_go_file() {
    keep_options "-race -trimpath" "-tags -mod -ldflags -gcflags -vet" "$@"
    args=(test -json -count=1 -failfast=false "${kept[@]}")
    add_lines go
    cd "${file%/*}" && run_marked go
}

run_rust_file() {
    local crate=${file%/*} name=${file##*/}
    name=${name%.rs}
    while [[ ! -f $crate/Cargo.toml && $crate == "$root"/* ]]; do
        crate=${crate%/*}
    done
    keep_options "--all-features --no-default-features --release -r --locked --offline --frozen" \
        "--features -F --target" "$@"
    args=("${global[@]}" test --manifest-path "$crate/Cargo.toml" "${kept[@]}" --no-fail-fast)
    args+=(--message-format=json-render-diagnostics)
    export CARGO_TERM_QUIET=false

    # A file that another one declares as its module is chosen by the names of its tests.
    if grep -qsE "\bmod +$name *;" "${file%/*}"/*.rs "${file%/*}.rs"; then
        args+=(--tests --)
        add_lines cargo
        run_marked cargo
    fi
    local path=${file#"$crate"/}
    if [[ $path != "tests/$name.rs" ]] || grep -qE '^autotests *= *false' "$crate/Cargo.toml"; then
        name=alfred_try
        printf '\n[[test]]\nname = "%s"\npath = "%s"\n' "$name" "${path//\"/\\\"}" >>"$crate/Cargo.toml"
    fi
    args+=(--test "$name" --)
    [[ -e $dir/select/whole ]] || add_lines cargo
    run_marked cargo
}

run_file() {
    case $runner:$file in
    go:*.go) [[ -f $file ]] && run_go_file "$@" ;;
    cargo:*.rs | nextest:*.rs) [[ -f $file ]] && run_rust_file "$@" ;;
    esac
}
