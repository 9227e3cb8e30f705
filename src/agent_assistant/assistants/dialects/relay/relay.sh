# Installed by agent-assistant. Runs a hook that was written for Claude Code's JSON, in an assistant that has its own.
# Arguments: the event, the hook's command, and the folder of the project that it is installed in, if any.
# Every way to refuse comes out as status 2, with the reason on stderr. A hook that fails comes out as status 1.

event=$1 command=$2 top=$3 translator=${0%.sh}.awk
forgets_stops=@FORGETS_STOPS@ mark=

refuse() {
    [ -z "$mark" ] || mkdir "$mark"
    printf '%s\n' "$@" "A hook refused this." >&2  # a refusal without a word can be taken for none
    exit 2
}

translate() { LC_ALL=C awk -f "$translator" "$@"; }

# A Stop hook lets go once it is told that it has just refused. An empty folder keeps that in mind.
recall_refusal() {
    session=${call#*'"session_id":"'}
    key=$(printf '%s' "$HOME $PWD ${session%%'"'*} $command" | cksum)
    mark=${TMPDIR:-/tmp}/agent-assistant-stop-${key%%[!0-9]*}
    if rmdir "$mark" 2>/dev/null; then has_refused=true; else has_refused=false; fi
    call="{\"stop_hook_active\":$has_refused,${call#?}"
}

# Status 2 from a broken awk would refuse every tool.
calls=$(translate calls "$event") || exit 1

printf '%s\n' "$calls" | {
    IFS= read -r project
    cd "${top:-${project:-.}}" || exit 1
    export CLAUDE_PROJECT_DIR="$PWD"
    status=0
    while IFS= read -r call; do
        [ "$event $forgets_stops" != "Stop 1" ] || recall_refusal
        answer=$(printf '%s\n' "$call" | sh -c "$command")
        case $? in
            0) ;;
            2) refuse ;;
            *) status=1; continue ;;
        esac
        said=$(printf '%s\n%s\n' "$call" "$answer" | translate answer "$event")
        case $? in
            0) [ -z "$said" ] || printf '%s\n' "$said" ;;
            3) refuse "$said" ;;
        esac
    done
    exit $status
}
