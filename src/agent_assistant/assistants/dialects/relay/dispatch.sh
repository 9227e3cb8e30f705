#!/bin/sh
# Installed by agent-assistant. The assistant runs one script for each event, and this runs the hooks that are listed
# for its event in the JSON file beside it.

event=@EVENT@ here=${0%[/\\]*}

translate() { LC_ALL=C awk -f "$here/agent-assistant-relay.awk" "$@"; }

call=$(cat)
if ! command -v awk >/dev/null; then
    echo '{"context": "agent-assistant: no hook runs and nothing is denied here, because there is no awk"}'
    exit
fi
eval "set -- $(printf '%s\n' "$call" | translate commands "$event" "$here/@LIST@")"

{
    printf '%s\n' "$call"
    for command; do
        # With 3 left open, the answer would wait for whatever a hook starts in the background.
        reason=$( { printf '%s\n' "$call" | sh -c "$command" >&3 3>&-; } 2>&1 )
        if [ $? = 2 ]; then
            printf '\001%s\n' "$reason"
            break
        fi
    done
} 3>&1 | translate reply "$event"
