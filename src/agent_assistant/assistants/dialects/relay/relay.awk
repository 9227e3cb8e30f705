# Installed by agent-assistant. Translates between this assistant's JSON for hooks and Claude Code's.
# Arguments: one of the four tasks below, the event, and for `commands` the file that lists the hooks.
# A value stays JSON text unless it is passed to `plain`.

BEGIN {
    task = ARGV[1]; event = ARGV[2]; file = ARGV[3]
    ARGC = 1
    table("@TOOLS@", TOOLS)
    table("Bash=command Read=file_path Grep=pattern WebFetch=url", SUBJECTS)
    table("cmd=command path=file_path filePath=file_path source=file_path", FIELDS)
    table("before=old_string old_text=old_string old_str=old_string", FIELDS)
    table("after=new_string new_text=new_string new_str=new_string", FIELDS)
    BATCH = "^(commands|files|file_paths|paths|queries|requests)$"
    TAKES_OUR_ANSWERS = @TAKES_OUR_ANSWERS@
    NEVER_ASKS = "^auto-(low|medium|high)$"  # the modes in which Droid takes a hook's "ask" for a yes
    REFUSED = 3
}

task ~ /answer|reply/ && NR == 1 { call = $0; next }

{ input = input $0 "\n" }

END {
    if (task == "calls") calls()
    if (task == "answer") answer()
    if (task == "commands") commands()
    if (task == "reply") reply()
}

# Prints the project's folder, and then a line for each call. One of the assistant's calls can be several.
function calls(    roots, name) {
    read_call(input)
    members(at(said, "workspaceRoots"), roots)
    print plain(either(at(said, "working_dir"), at(roots, 1)))
    cwd = either(at(said, "cwd"), either(at(said, "working_dir"), quoted(ENVIRON["PWD"])))
    set(said, "hook_event_name", quoted(event))
    set(said, "session_id", at(said, "taskId"))
    set(said, "tool_response", either(at(said, "tool_output"), at(used, "output")))
    said["cwd"] = cwd
    if (event == "UserPromptSubmit") said["prompt"] = prompt()
    # These say the whole batch again, and a hook that searches the text would find the wrong call.
    delete said["tool_call"]; delete said["tool_result"]; delete said["preToolUse"]; delete said["postToolUse"]
    name = (tool in TOOLS) ? TOOLS[tool] : tool
    if (tool == "apply_patch" || tool == "ApplyPatch") each_patched_file(arguments)
    else if (tool != "") each_call(name, arguments)
    if (tool == "") print object(said)
    else if (!printed) print tool_call(name, arguments)
}

function read_call(text) {
    members(text, said)
    members(either(at(said, "tool_call"), at(said, "tool_result")), used)
    tool = plain(either(at(said, "tool_name"), at(used, "name")))
    arguments = either(at(said, "tool_input"), either(at(used, "input"), "{}"))
}

function prompt(    parts, part, count, i, text) {
    if (said["prompt"] !~ /^\[/) return either(at(said, "prompt"), at(said, "message"))
    count = members(at(said, "prompt"), parts)
    for (i = 1; i <= count; i++) {
        members(parts[i], part)
        text = text inside(at(part, "text"))
    }
    return "\"" text "\""
}

function each_call(name, value,    fields, count, i, key) {
    count = members(value, fields)
    if (name in SUBJECTS) {
        if (value ~ /^"/) fields[SUBJECTS[name]] = value
        for (i = 1; i <= count; i++) each_call(name, fields[i])
        if (count) return
        for (key in fields) if (key ~ BATCH) each_call(name, at(fields, key))
    }
    if (name ~ /^(Bash|Read|Write|Edit)$/) name = in_our_words(name, fields)
    if (name in SUBJECTS && fields[SUBJECTS[name]] == "") return
    print tool_call(name, object(fields))
}

# Returns the tool's name, since one that only brings new text writes the whole file.
function in_our_words(name, fields,    key, words, count, i) {
    for (key in FIELDS) set(fields, FIELDS[key], at(fields, key))
    fields["file_path"] = absolute(at(fields, "file_path"))
    count = members(at(fields, "args"), words)
    for (i = 1; i <= count; i++)
        fields["command"] = "\"" inside(at(fields, "command")) " " inside(words[i]) "\""
    if (inside(at(fields, "cwd")) != "") said["cwd"] = fields["cwd"] = absolute(at(fields, "cwd"))
    if (name != "Edit" || fields["new_string"] == "") return name
    if (fields["old_string"] ~ /^"/ || fields["insert_line"] ~ /[0-9]/) return name
    fields["content"] = fields["new_string"]
    return "Write"
}

function absolute(path) {
    return path !~ /^"[^"\/~]/ || path ~ /^"[A-Za-z]:/ ? path : "\"" inside(cwd) "/" inside(path) "\""
}

function each_patched_file(patch,    fields, lines, count, i) {
    if (patch ~ /^[{]/) { members(patch, fields); patch = fields["input"] }
    count = split(plain(patch), lines, "\n")
    for (i = 1; i <= count; i++)
        if (sub(/^\*\*\* ((Add|Update|Delete) File|Move to): /, "", lines[i]))
            each_call("Edit", "{\"path\":" quoted(lines[i]) ",\"old_string\":\"\",\"new_string\":" patch "}")
}

function tool_call(name, fields) {
    printed++
    said["tool_name"] = quoted(name)
    said["tool_input"] = fields
    return object(said)
}

# Prints what a hook's output has to say to the model. An assistant with answers of its own can neither ask nor
# change a call, so to want either is to refuse.
function answer(    outer, inner, decision, reason) {
    if (input !~ /^[ \t\r\n]*[{]/) {
        if (TAKES_OUR_ANSWERS || event !~ /ToolUse/) printf "%s", input
        return
    }
    members(input, outer)
    members(at(outer, "hookSpecificOutput"), inner)
    decision = plain(either(at(inner, "permissionDecision"), at(outer, "decision")))
    reason = either(at(outer, "reason"), at(outer, "stopReason"))
    reason = plain(either(at(inner, "permissionDecisionReason"), reason))
    if (decision == "deny" || decision == "block") refuse(reason)
    if (decision == "ask" && !can_ask()) refuse("The user has to confirm this, so leave it to them. " reason)
    if (TAKES_OUR_ANSWERS) { printf "%s", input; return }
    if (outer["continue"] == "false" && event !~ /Stop/) refuse(reason)
    if (is_changed(at(inner, "updatedInput"))) refuse("Use this input instead: " inner["updatedInput"])
    print plain(at(inner, "additionalContext"))
}

function can_ask() {
    read_call(call)
    return TAKES_OUR_ANSWERS && plain(at(said, "permission_mode")) !~ NEVER_ASKS
}

function is_changed(update,    before, after, key) {
    read_call(call)
    members(arguments, before)
    members(update, after)
    for (key in after) if (comparable(after[key]) != comparable(at(before, key))) return 1
    return 0
}

function comparable(value) { return value ~ /^"/ ? "\"" plain(value) : value }

function refuse(text) {
    print text
    exit REFUSED
}

# Prints, as words for a shell, the commands that the file lists for this call.
function commands(    line, text, top, events, entries, entry, count, i, word) {
    read_call(input)
    while ((getline line < file) > 0) text = text line "\n"
    sub(/^[^{]*/, "", text)
    members(text, top)
    members(at(top, "hooks"), events)
    count = members(at(events, event), entries)
    for (i = 1; i <= count; i++) {
        members(entries[i], entry)
        if (entry["matcher"] != "" && tool !~ plain(at(entry, "matcher"))) continue
        word = plain(at(entry, "command"))
        gsub(/'/, "'\"'\"'", word)
        printf "'%s' ", word
    }
}

# Prints the hooks' words as one answer. A \001 starts the reason for a refusal.
# To cancel ends the turn without a word, so a tool that is known to need its input is left without one instead.
function reply(    answers) {
    read_call(call)
    sub(/\n$/, "", input)
    if (sub(/\001/, "", input) && event == "PreToolUse") {
        if (tool in TOOLS) answers["overrideInput"] = "{}"
        else answers["cancel"] = "true"
    }
    if (input != "") answers["context"] = quoted(input)
    print object(answers)
}

# Fills `list` with an object's members by name, or an array's by number. Returns the length of an array.
function members(text, list,    token, depth, key, value, count) {
    split("", list)
    if (text !~ /^[ \t\r\n]*(\[|[{])/) return 0
    while (match(text, /"[^"\\]*(\\.[^"\\]*)*"|[A-Za-z0-9.+-]+|[^ \t\r\n]/)) {
        token = substr(text, RSTART, RLENGTH)
        text = substr(text, RSTART + RLENGTH)
        if (token == "}" || token == "]") depth--
        if (depth == 1 && token == ":") { key = value; value = "" }
        else if (depth > 1 || (depth == 1 && token != ",")) value = value token
        else if (value != "") { list[key == "" ? ++count : inside(key)] = value; value = "" }
        if (token == "{" || token == "[") depth++
    }
    return count + 0
}

function object(list,    key, text) {
    for (key in list) if (list[key] != "") text = text (text == "" ? "" : ",") "\"" key "\":" list[key]
    return "{" text "}"
}

# Gawk 5.2 crashes if a function is handed an element that does not exist.
function at(list, key) { return (key in list) ? list[key] : "" }

function set(list, key, value) { if (list[key] == "") list[key] = value }

function either(first, second) { return first == "" || first == "null" ? second : first }

function inside(string) { return string ~ /^"/ ? substr(string, 2, length(string) - 2) : "" }

function plain(string,    text) {
    for (string = inside(string); match(string, /\\(u[dD][89abAB]..\\u....|u....|.)/); ) {
        text = text substr(string, 1, RSTART - 1) unescaped(substr(string, RSTART + 1, RLENGTH - 1))
        string = substr(string, RSTART + RLENGTH)
    }
    return text string
}

# What stands for a letter after a backslash. Python writes all but ASCII as one or two codes of UTF-16.
function unescaped(code,    known) {
    if (length(code) > 5) return utf8(65536 + hex(substr(code, 2, 4)) % 1024 * 1024 + hex(substr(code, 8)) % 1024)
    if (length(code) > 1) return utf8(hex(substr(code, 2)))
    known = index("ntrbf", code)
    return known ? substr("\n\t\r\b\f", known, 1) : code
}

function hex(digits,    i, number) {
    for (i = 1; i <= 4; i++) number = number * 16 + index("123456789abcdef", tolower(substr(digits, i, 1)))
    return number
}

function utf8(number,    bytes, room) {
    if (number < 128) return number < 9 ? " " : sprintf("%c", number)  # a \001 would be taken for a refusal
    for (room = 64; number >= room; room /= 2) {
        bytes = sprintf("%c", 128 + number % 64) bytes
        number = int(number / 64)
    }
    return sprintf("%c", 256 - 2 * room + number) bytes
}

function quoted(text) {
    gsub(/\\/, "&&", text); gsub(/"/, "\\\"", text); gsub(/\n/, "\\n", text); gsub(/[\001-\037]/, " ", text)
    return "\"" text "\""
}

function table(pairs, list,    words, count, i) {
    count = split(pairs, words, /[ =]/)
    for (i = 1; i < count; i += 2) list[words[i]] = words[i + 1]
}
