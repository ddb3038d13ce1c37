# The filesystem MCP server: read and write the files in one folder. It needs Node.js.
#
#   FILES_DIR  the folder, as an absolute path

# What the server calls itself. `countersign import mcp` knows it by that, and draws on this recipe.
x-server: secure-filesystem-server

agents:
  helper:
    tools: [write_file, edit_file, move_file, create_directory, read_text_file, read_media_file, list_directory, search_files]

targets:
  files:
    # The rules below read this release's messages. Drill again when you raise it.
    mcp: {command: [npx, -y, "@modelcontextprotocol/server-filesystem@2026.8.31", "${FILES_DIR}"]}
    timeout: 30s
    quiet: 30s
    # The server gives these errors before it changes anything. After any other, such as a full disk, it may have written a part.
    outcomes:
      - when: >-
          response.is_error && response.text.matches(
            "^((ENOENT|ENOTDIR|EISDIR|EEXIST|EACCES|EPERM|EROFS):|Access denied|Parent directory does not exist|Destination already exists|Could not find exact match|MCP error -32602: Input validation)")
        is: refused

# A file has no place for a marker, so each lookup asks whether it is as the write would leave it. Each write needs one approver.
tools:
  write_file:
    description: Create a text file, or overwrite all of one. Its folder must exist.
    summary: "{{ object == null ? 'Create' : 'Overwrite' }} {{ params.path }}"
    labels: []
    target: files
    params:
      type: object
      required: [path, content]
      properties:
        path: &path {type: string, minLength: 1, description: Relative to the shared folder.}
        content: {type: string}
    editable: [content]
    resource: "{{ params.path }}"
    serialize: true
    object:
      call: &read {tool: read_text_file, arguments: {path: "{{ params.path }}"}}
      version: response.text
      absent: &isMissing response.is_error && response.text.startsWith("ENOENT:")
      replaced_by: content   # The approver sees a diff.
    call: {tool: write_file, arguments: {path: "{{ params.path }}", content: "{{ params.content }}"}}
    result: "{{ params.path }} has the new content."
    lookup:
      call: *read
      match: response.text == params.content
    confirm: {call: *read, check: response.text == params.content, message: The file has another content.}
    # The server cannot delete, so only overwriting can be undone.
    undo:
      when: object != null
      tool: write_file
      params: {path: "{{ params.path }}", content: "{{ version }}"}

  edit_file:
    description: Replace passages of a text file. Each oldText must be in it.
    summary: "{{ params.?dryRun.orValue(false) ? 'Preview an edit of' : 'Edit' }} {{ params.path }}"
    read_when: params.?dryRun.orValue(false)
    labels: [private]   # the reply has a diff
    target: files
    params:
      type: object
      required: [path, edits]
      properties:
        path: *path
        edits:
          type: array
          minItems: 1
          items: {type: object, required: [oldText, newText], properties: {oldText: {type: string, minLength: 1}, newText: {type: string}}}
        dryRun: {type: boolean, description: "Only show the diff, and change nothing."}
    resource: "{{ params.path }}"
    serialize: true
    object: {call: *read, version: response.text, absent: *isMissing}
    show: {What the agent would change: "{{ params.edits.map(e, e.newText).join('\\n⋯\\n') }}"}
    display: {What the agent would change: {as: diff, from: "{{ params.edits.map(e, e.oldText).join('\\n⋯\\n') }}"}}
    # The server rewrites the whole file, with U+FFFD in place of each byte that is not UTF-8.
    require: {check: 'version == null || !version.contains("\uFFFD")', message: "The file is not UTF-8 text, and an edit would corrupt it."}
    call: {tool: edit_file, arguments: {path: "{{ params.path }}", edits: "{{ params.edits }}", dryRun: "{{ params.?dryRun }}"}}
    result: "{{ params.?dryRun.orValue(false) ? response.text : params.path + ' has the edit.' }}"
    # Only what one exact edit leaves can be foretold. Any other lost answer goes to an operator.
    lookup:
      call: *read
      match: >-
        version != null && size(params.edits) == 1 && response.text != version &&
        response.text == version.replace(params.edits[0].oldText, params.edits[0].newText, 1)
    confirm: {call: *read, check: "!response.is_error && response.text != version", message: The file did not change.}
    undo: {when: object != null, tool: write_file, params: {path: "{{ params.path }}", content: "{{ version }}"}}

  move_file:
    description: Move or rename a file or a folder. The destination must not exist.
    summary: "Move {{ params.source }} to {{ params.destination }}"
    labels: []
    target: files
    params: {type: object, required: [source, destination], properties: {source: *path, destination: *path}}
    resource: "{{ params.source }}"
    serialize: true
    object:
      call: {tool: get_file_info, arguments: {path: "{{ params.source }}"}}
      version: response.text.split("\n").filter(line, !line.startsWith("accessed:")).join("\n")
      absent: *isMissing
    call: {tool: move_file, arguments: {source: "{{ params.source }}", destination: "{{ params.destination }}"}}
    result: "The file is now at {{ params.destination }}."
    lookup:
      call: {tool: read_multiple_files, arguments: {paths: ["{{ params.source }}", "{{ params.destination }}"]}}
      match: >-
        object != null && response.text.startsWith(params.source + ": Error - ENOENT:") &&
        [":\n", ": Error - EISDIR:"].exists(found, response.text.contains("\n---\n" + params.destination + found))
    confirm:
      call: {tool: get_file_info, arguments: {path: "{{ params.destination }}"}}
      check: response.text.startsWith(version.split("\n")[0] + "\n")   # It has the same size.
      message: The file is not at its destination.
    undo: {tool: move_file, params: {source: "{{ params.destination }}", destination: "{{ params.source }}"}}

  create_directory:
    description: Create a folder, and any that lead to it.
    summary: "Create the folder {{ params.path }}"
    labels: []
    target: files
    params: &onlyPath {type: object, required: [path], properties: {path: *path}}
    call: {tool: create_directory, arguments: {path: "{{ params.path }}"}}
    result: "The folder {{ params.path }} exists."
    lookup:
      call: &info {tool: get_file_info, arguments: {path: "{{ params.path }}"}}
      match: &isFolder 'response.text.contains("isDirectory: true")'
    confirm: {call: *info, check: *isFolder, message: The folder does not exist.}

  read_text_file:
    description: Read a text file.
    kind: read
    labels: [private]
    target: files
    params: *onlyPath
    call: *read

  read_media_file:
    description: Read an image or a sound.
    kind: read
    labels: [private]
    target: files
    params: *onlyPath
    call: {tool: read_media_file, arguments: {path: "{{ params.path }}"}}

  list_directory:
    description: List a folder. The shared folder itself is ".".
    kind: read
    labels: [private]
    target: files
    params: *onlyPath
    call: {tool: list_directory, arguments: {path: "{{ params.path }}"}}

  search_files:
    description: Find the files under a folder whose paths match a pattern, such as **/*.md.
    kind: read
    labels: [private]
    target: files
    params: {type: object, required: [path, pattern], properties: {path: *path, pattern: {type: string}}}
    call: {tool: search_files, arguments: {path: "{{ params.path }}", pattern: "{{ params.pattern }}"}}
