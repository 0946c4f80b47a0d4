#!/bin/sh
# Installed by `bd-related setup shim`. It sends `bd related ...` to bd-related, and becomes the real bd otherwise.

# Counts bd's global flags in front of `related`; fails for any other command.
is_related() {
    _bdr_skip=0
    while [ $# -gt 0 ]; do
        case $1 in
            related) return 0 ;;
            -C | --directory | --db | --actor | --dolt-auto-commit)
                [ $# -gt 1 ] || return 1
                _bdr_skip=$((_bdr_skip + 1))
                shift ;;
            -*) ;;
            *) return 1 ;;
        esac
        _bdr_skip=$((_bdr_skip + 1))
        shift
    done
    return 1
}

if is_related "$@"; then
    _bdr_json='' _bdr_folder='' _bdr_last=''
    while [ "$_bdr_skip" -gt 0 ]; do
        case $_bdr_last,$1 in
            -C,* | --directory,*) _bdr_folder=$1 ;;
            --db,*) export BEADS_DIR="${1%/*}" ;;
            *,--directory=*) _bdr_folder=${1#*=} ;;
            *,--db=*) _bdr_last=${1#*=}; export BEADS_DIR="${_bdr_last%/*}" ;;
            *,--json) _bdr_json=--json ;;
        esac
        _bdr_last=$1
        _bdr_skip=$((_bdr_skip - 1))
        shift
    done
    shift
    exec @BD_RELATED@ "$@" $_bdr_json ${_bdr_folder:+-C "$_bdr_folder"}
fi

# The real bd is looked up at each call, so it can move or be upgraded. Every shim's folder is skipped.
_bdr_rest=$PATH:
while [ -n "$_bdr_rest" ]; do
    _bdr_folder=${_bdr_rest%%:*}
    _bdr_rest=${_bdr_rest#*:}
    _bdr_real=${_bdr_folder:-.}/bd
    if [ -f "$_bdr_real" ] && [ -x "$_bdr_real" ] && [ ! -e "$_bdr_real-related-shim" ] && [ ! "$_bdr_real" -ef "$0" ]; then
        exec "$_bdr_real" "$@"
    fi
done
echo "bd: only the bd-related shim is on PATH; install Beads, or run: bd-related setup shim --remove" >&2
exit 127
