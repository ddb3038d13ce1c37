# The git MCP server by cyanheads: stage, commit, branch and push. It needs Node.js and git.
#
#   REPOSITORIES_DIR  the folder that holds the repositories, as an absolute path

# What the server calls itself. `countersign import mcp` knows it by that, and draws on this recipe.
x-server: "@cyanheads/git-mcp-server"

x-types:
  - &text {type: string}
  - &flag {type: boolean}
  - &count {type: integer}
  - &texts {type: array, items: {type: string}}
  - &path {type: string, description: "The repository's absolute path. Leave it out after git_set_working_dir."}

# A write that could lose uncommitted work is bound to the current branch, and to the list of changed files.
x-reads:
  - &status
    call: {tool: git_status, arguments: {path: "{{ params.?path }}"}}
    version: response.text
  - &work
    Branch: "{{ object.currentBranch == null ? 'None' : object.currentBranch }}"
    Changed files: >-
      {{ object.isClean ? 'None' : ([object.stagedChanges, object.unstagedChanges].map(changes,
      ['added', 'modified', 'deleted', 'renamed', 'copied'].filter(how, how in changes).map(how,
      changes[how].map(file, file + ' (' + how + ')').join('\n')).join('\n')) +
      object.conflictedFiles.map(file, file + ' (in conflict)') + object.untrackedFiles.map(file, file + ' (untracked)')
      ).filter(lines, lines != '').join('\n') }}
  - &branches {tool: git_branch, arguments: {path: "{{ params.?path }}", mode: list}}
  - &tags {tool: git_tag, arguments: {path: "{{ params.?path }}", mode: list}}

agents:
  helper: {tools: ["git_*"]}

targets:
  git:
    # The rules here read this release's messages. Check them when you raise it.
    mcp:
      command: [npx, -y, "@cyanheads/git-mcp-server@2.15.3"]
      env: {GIT_BASE_DIR: "${REPOSITORIES_DIR}"}
    # The server gives these errors before it runs git.
    outcomes:
      - when: >-
          response.is_error && response.text.matches(
            "^(MCP error -32602: Input validation|Error: (No session working directory set|Cannot perform '.*' on protected branch))")
        is: refused

# If strangers' commits reach these repositories, add `untrusted` to the labels of the reads.
# Each write needs one approver. A lookup asks whether the repository is as the write would leave it.
tools:
  git_set_working_dir:
    description: Choose the repository for the calls that name none.
    summary: "Work in {{ params.path }}{{ params.?initializeIfNotPresent.orValue(false) ? ', and make it a repository if it is none' : '' }}"
    labels: [private]
    target: git
    params: {type: object, required: [path], properties: {path: *text, validateGitRepo: *flag, initializeIfNotPresent: *flag}}
    call:
      tool: git_set_working_dir
      arguments: {path: "{{ params.path }}", validateGitRepo: "{{ params.?validateGitRepo }}",
                  initializeIfNotPresent: "{{ params.?initializeIfNotPresent }}"}

  git_add:
    description: Stage files.
    summary: >-
      Stage {{ params.?all.orValue(false) ? 'all changes' : params.?update.orValue(false) ? 'all changes to tracked files' :
      params.?paths.orValue([]).join(', ') }}
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private]
    target: git
    params: {type: object, properties: {path: *path, paths: *texts, update: *flag, all: *flag, force: *flag}}
    call:
      tool: git_add
      arguments: {path: "{{ params.?path }}", paths: "{{ params.?paths }}", update: "{{ params.?update }}", all: "{{ params.?all }}",
                  force: "{{ params.?force }}"}
    outcomes:
      - {when: 'response.is_error && response.text.startsWith("Error: File not found:")', is: refused}

  git_commit:
    description: Commit what is staged.
    summary: >-
      {{ params.?amend.orValue(false) ? 'Amend the last commit as' : 'Commit' }} “{{ params.message.split('\n')[0] }}”
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private]
    target: git
    params:
      type: object
      required: [message]
      properties: {path: *path, message: *text, author: {type: object, properties: {name: *text, email: *text}}, amend: *flag,
                   allowEmpty: *flag, noVerify: *flag, filesToStage: *texts}
    call:
      tool: git_commit
      arguments: {path: "{{ params.?path }}", message: "{{ params.message }}", author: "{{ params.?author }}",
                  amend: "{{ params.?amend }}", allowEmpty: "{{ params.?allowEmpty }}", noVerify: "{{ params.?noVerify }}",
                  filesToStage: "{{ params.?filesToStage }}"}
    editable: [message]
    # One read cannot give just the staged changes and filesToStage. So a call that has those is bound to all changes.
    object:
      call:
        tool: git_diff
        arguments:
          path: "{{ params.?path }}"
          staged: "{{ size(params.?filesToStage.orValue([])) == 0 }}"
          includeUntracked: "{{ size(params.?filesToStage.orValue([])) > 0 }}"
          target: "{{ params.?filesToStage[?0].optMap(file, 'HEAD') }}"
          autoExclude: false
      version: 'object.diff == "" ? "No changes" : object.diff'
      # Before the first commit, there is no HEAD to compare with.
      absent: response.is_error && size(params.?filesToStage.orValue([])) > 0 && response.text.contains("HEAD")
    show:
      It takes: >-
        {{ size(params.?filesToStage.orValue([])) == 0 ? 'The staged changes, below' :
        'What is staged, and ' + params.filesToStage.join(', ') + '. Below are all uncommitted changes.' }}
      Changes: "{{ object == null ? 'They could not be read, as before a first commit.' : version }}"
    display: {Changes: code}
    outcomes:
      - when: >-
          response.is_error && size(params.?filesToStage.orValue([])) == 0 &&
          response.text.matches("\n(nothing to commit|no changes added to commit|nothing added to commit)")
        is: refused
    # Only a new commit of all that was shown can be recognized. Any other lost answer goes to an operator.
    lookup:
      call: {tool: git_log, arguments: {path: "{{ params.?path }}", maxCount: 1, patch: true}}
      items: response.json.commits
      match: >-
        object != null && !params.?amend.orValue(false) && item.?patch.orValue("").trim() == version.trim() &&
        item.subject == params.message.trim().split("\n\n")[0].replace("\n", " ")
      result: {commitHash: "{{ item.hash }}"}

  git_branch:
    description: List, create, rename or delete branches.
    summary: >-
      {{ {'create': 'Create', 'delete': 'Delete', 'rename': 'Rename'}[?params.?mode.orValue('')].optMap(verb,
      verb + ' the branch ' + params.?branchName.orValue('')).orValue('List branches') }}{{
      has(params.newBranchName) ? ' to ' + params.newBranchName : '' }}{{ params.?force.orValue(false) ? ', by force,' : '' }}
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private]
    target: git
    params:
      type: object
      properties: {path: *path, mode: {enum: [list, create, delete, rename, show-current]}, branchName: *text, newBranchName: *text,
                   startPoint: *text, force: *flag, all: *flag, remote: *flag, merged: {}, noMerged: {}, limit: *count}
    call:
      tool: git_branch
      arguments: {path: "{{ params.?path }}", mode: "{{ params.?mode }}", branchName: "{{ params.?branchName }}",
                  newBranchName: "{{ params.?newBranchName }}", startPoint: "{{ params.?startPoint }}", force: "{{ params.?force }}",
                  all: "{{ params.?all }}", remote: "{{ params.?remote }}", merged: "{{ params.?merged }}",
                  noMerged: "{{ params.?noMerged }}", limit: "{{ params.?limit }}"}
    read_when: params.?mode.orValue("list") in ["list", "show-current"]
    object:
      call: *branches
      version: object.branches.filter(b, b.name == params.?branchName.orValue("")).map(b, b.commitHash)[?0].orValue("None")
    show: {Its commit now: "{{ version }}"}
    outcomes: &noSuchName
      - when: >-
          response.is_error && response.text.matches(
            "^Error: (Branch not found:|Git \\w+ failed: .*\nStderr: (fatal|error): .*(already exists|is not fully merged|not found))")
        is: refused
    lookup:
      call: *branches
      match: >-
        item.branches.exists(b, b.name == params.branchName) ? params.mode == "create" && version == "None" :
        version != "None" && (params.mode == "delete" || item.branches.exists(b, b.name == params.newBranchName && b.commitHash == version))
      result: The branches are as asked.

  git_tag:
    description: List, create, verify or delete tags.
    summary: >-
      {{ {'create': 'Create', 'delete': 'Delete', 'verify': 'Verify'}[?params.?mode.orValue('')].optMap(verb,
      verb + ' the tag ' + params.?tagName.orValue('')).orValue('List tags') }}{{ params.?force.orValue(false) ? ', by force,' : '' }}
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private]
    target: git
    params:
      type: object
      properties: {path: *path, mode: {enum: [list, create, delete, verify]}, tagName: *text, commit: *text, message: *text,
                   annotated: *flag, force: *flag, limit: *count}
    call:
      tool: git_tag
      arguments: {path: "{{ params.?path }}", mode: "{{ params.?mode }}", tagName: "{{ params.?tagName }}",
                  commit: "{{ params.?commit }}", message: "{{ params.?message }}", annotated: "{{ params.?annotated }}",
                  force: "{{ params.?force }}", limit: "{{ params.?limit }}"}
    read_when: params.?mode.orValue("list") in ["list", "verify"]
    object:
      call: *tags
      version: object.tags.filter(t, t.name == params.?tagName.orValue("")).map(t, t.commit)[?0].orValue("None")
    show: {Its commit now: "{{ version }}"}
    outcomes: *noSuchName
    lookup:
      call: *tags
      match: 'item.tags.exists(t, t.name == params.tagName) ? params.mode == "create" && version == "None" : params.mode == "delete" && version != "None"'
      result: The tags are as asked.

  git_push:
    description: Push a branch to a remote.
    summary: >-
      {{ params.?dryRun.orValue(false) ? 'Dry run: ' : '' }}{{ params.?delete.orValue(false) ? 'Delete' :
      params.?force.orValue(false) || params.?forceWithLease.orValue(false) ? 'Force-push' : 'Push' }}
      {{ params.?branch.or(object.?currentBranch).orValue('HEAD') }}{{ has(params.remoteBranch) ? ' as ' + params.remoteBranch : '' }}{{
      params.?tags.orValue(false) ? ' and all tags' : '' }} {{ params.?delete.orValue(false) ? 'at' : 'to' }} {{ params.?remote.orValue('origin') }},
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private, egress]   # it sends commits that the agent may never have read
    target: git
    params:
      type: object
      properties: {path: *path, remote: *text, branch: *text, remoteBranch: *text, force: *flag, forceWithLease: *flag,
                   setUpstream: *flag, tags: *flag, dryRun: *flag, delete: *flag, confirmed: *flag}
    call:
      tool: git_push
      arguments: {path: "{{ params.?path }}", remote: "{{ params.?remote }}", branch: "{{ params.?branch }}",
                  remoteBranch: "{{ params.?remoteBranch }}", force: "{{ params.?force }}",
                  forceWithLease: "{{ params.?forceWithLease }}", setUpstream: "{{ params.?setUpstream }}", tags: "{{ params.?tags }}",
                  dryRun: "{{ params.?dryRun }}", delete: "{{ params.?delete }}", confirmed: "{{ params.?confirmed }}"}
    # Even a dry run contacts the remote and runs hooks, so it stays a write.
    object:
      call: *branches
      version: >-
        object.branches.filter(b, has(params.branch) ? b.name == params.branch : b.current)
        .map(b, b.name + " at " + b.commitHash)[?0].orValue("No local branch of that name")
    show: {Local branch: "{{ version }}"}
    outcomes:
      - {when: 'response.is_error && response.text.contains("Stderr: fatal: The current branch")', is: refused}

  git_pull:
    description: Fetch a branch, and merge it or rebase onto it.
    summary: >-
      Pull {{ params.?branch.orValue('its upstream') }} from {{ params.?remote.orValue('origin') }} into {{ object.currentBranch }}
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private, egress]   # the remote is told the branch's name
    target: git
    params: {type: object, properties: {path: *path, remote: *text, branch: *text, rebase: *flag, fastForwardOnly: *flag}}
    call:
      tool: git_pull
      arguments: {path: "{{ params.?path }}", remote: "{{ params.?remote }}", branch: "{{ params.?branch }}",
                  rebase: "{{ params.?rebase }}", fastForwardOnly: "{{ params.?fastForwardOnly }}"}
    object: *status
    show: *work

  git_checkout:
    description: Switch to a branch, or restore files.
    summary: >-
      {{ size(params.?paths.orValue([])) > 0 ? 'Overwrite ' + params.paths.join(', ') + ' from' :
      params.?createBranch.orValue(false) ? 'Switch to the new branch' : 'Switch to' }} {{ params.target }}{{
      params.?force.orValue(false) ? ', discarding changes,' : '' }}
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private]
    target: git
    params:
      type: object
      required: [target]
      properties: {path: *path, target: *text, createBranch: *flag, force: *flag, paths: *texts, track: *flag}
    call:
      tool: git_checkout
      arguments: {path: "{{ params.?path }}", target: "{{ params.target }}", createBranch: "{{ params.?createBranch }}",
                  force: "{{ params.?force }}", paths: "{{ params.?paths }}", track: "{{ params.?track }}"}
    object: *status
    show: *work
    outcomes:
      - when: >-
          response.is_error && response.text.matches(
            "^Error: Git checkout failed: .*\nStderr: (error: pathspec |error: Your local changes |fatal: a branch named )")
        is: refused

  git_merge:
    description: Merge a branch into the current one.
    summary: >-
      {{ params.?abort.orValue(false) ? 'Abort the merge' : 'Merge ' + params.branch }} into {{ object.currentBranch }}
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private]
    target: git
    params:
      type: object
      required: [branch]
      properties: {path: *path, branch: *text, strategy: *text, noFastForward: *flag, squash: *flag, message: *text, abort: *flag}
    call:
      tool: git_merge
      arguments: {path: "{{ params.?path }}", branch: "{{ params.branch }}", strategy: "{{ params.?strategy }}",
                  noFastForward: "{{ params.?noFastForward }}", squash: "{{ params.?squash }}", message: "{{ params.?message }}",
                  abort: "{{ params.?abort }}"}
    object: *status
    show: *work

  git_reset:
    description: Move the current branch, or unstage files.
    summary: >-
      Reset {{ size(params.?paths.orValue([])) > 0 ? params.paths.join(', ') : object.currentBranch }}
      to {{ params.?target.orValue('HEAD') }}{{ params.?mode.orValue('') == 'hard' ? ', discarding changes,' : '' }}
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private]
    target: git
    params:
      type: object
      properties: {path: *path, mode: {enum: [soft, mixed, hard, merge, keep]}, target: *text, paths: *texts, confirmed: *flag}
    call:
      tool: git_reset
      arguments: {path: "{{ params.?path }}", mode: "{{ params.?mode }}", target: "{{ params.?target }}", paths: "{{ params.?paths }}",
                  confirmed: "{{ params.?confirmed }}"}
    object: *status
    show: *work

  git_clean:
    description: Delete untracked files.
    summary: >-
      {{ params.?dryRun.orValue(false) ? 'List' : 'Delete' }} untracked files
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private]
    target: git
    params: {type: object, properties: {path: *path, force: *flag, dryRun: *flag, directories: *flag, ignored: *flag}}
    call:
      tool: git_clean
      arguments: {path: "{{ params.?path }}", force: "{{ params.?force }}", dryRun: "{{ params.?dryRun }}",
                  directories: "{{ params.?directories }}", ignored: "{{ params.?ignored }}"}
    read_when: params.?dryRun.orValue(false)
    object:
      call:
        tool: git_clean
        arguments: {path: "{{ params.?path }}", dryRun: true, directories: "{{ params.?directories }}", ignored: "{{ params.?ignored }}"}
      version: [object.filesRemoved, object.directoriesRemoved]
    show: {It deletes: "{{ (object.filesRemoved + object.directoriesRemoved).join('\\n') }}"}

  git_stash:
    description: List, make, apply or drop stashes.
    summary: >-
      {{ {'list': 'List stashes', 'push': 'Stash the changes', 'clear': 'Drop all stashes'}[?params.?mode.orValue('push')].orValue(
      (params.?mode.orValue('') == 'drop' ? 'Drop ' : 'Apply ') + params.?stashRef.orValue('the latest stash')) }}
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private]
    target: git
    params:
      type: object
      properties: {path: *path, mode: {enum: [list, push, pop, apply, drop, clear]}, message: *text, stashRef: *text,
                   includeUntracked: *flag, keepIndex: *flag, limit: *count}
    call:
      tool: git_stash
      arguments: {path: "{{ params.?path }}", mode: "{{ params.?mode }}", message: "{{ params.?message }}",
                  stashRef: "{{ params.?stashRef }}", includeUntracked: "{{ params.?includeUntracked }}",
                  keepIndex: "{{ params.?keepIndex }}", limit: "{{ params.?limit }}"}
    read_when: params.?mode.orValue("push") == "list"

  git_remote:
    description: List or change remotes.
    summary: >-
      {{ {'add': 'Add', 'remove': 'Remove', 'rename': 'Rename', 'set-url': 'Change the address of'}[?params.?mode.orValue('')].optMap(verb,
      verb + ' the remote ' + params.?name.orValue('')).orValue('List remotes') }}
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private, egress]
    egress_to: ["{{ params.?url }}"]   # where later pushes and pulls go
    target: git
    params:
      type: object
      properties: {path: *path, mode: {enum: [list, add, remove, rename, get-url, set-url]}, name: *text, url: *text, newName: *text,
                   push: *flag}
    call:
      tool: git_remote
      arguments: {path: "{{ params.?path }}", mode: "{{ params.?mode }}", name: "{{ params.?name }}", url: "{{ params.?url }}",
                  newName: "{{ params.?newName }}", push: "{{ params.?push }}"}
    read_when: params.?mode.orValue("list") in ["list", "get-url"]

  git_worktree:
    description: List or change worktrees.
    summary: >-
      {{ {'add': 'Add', 'remove': 'Remove', 'move': 'Move'}[?params.?mode.orValue('')].optMap(verb,
      verb + ' the worktree ' + params.?worktreePath.orValue('')).orValue(params.?mode.orValue('') == 'prune' ? 'Prune worktrees' : 'List worktrees') }}
      in {{ params.?path.orValue('.') == '.' ? 'the current repository' : params.path }}
    labels: [private]
    target: git
    params:
      type: object
      properties: {path: *path, mode: {enum: [list, add, remove, move, prune]}, worktreePath: *text, branch: *text, commitish: *text,
                   force: *flag, newPath: *text, detach: *flag, verbose: *flag, dryRun: *flag}
    call:
      tool: git_worktree
      arguments: {path: "{{ params.?path }}", mode: "{{ params.?mode }}", worktreePath: "{{ params.?worktreePath }}",
                  branch: "{{ params.?branch }}", commitish: "{{ params.?commitish }}", force: "{{ params.?force }}",
                  newPath: "{{ params.?newPath }}", detach: "{{ params.?detach }}", verbose: "{{ params.?verbose }}",
                  dryRun: "{{ params.?dryRun }}"}
    read_when: params.?mode.orValue("list") == "list"

  git_status:
    description: Show the current branch and the changed files.
    kind: read
    labels: [private]
    target: git
    params: {type: object, properties: {path: *path}}
    call: {tool: git_status, arguments: {path: "{{ params.?path }}"}}

  git_diff:
    description: Show changes.
    kind: read
    labels: [private]
    target: git
    params: {type: object, properties: {path: *path, staged: *flag, source: *text, target: *text, paths: *texts}}
    call:
      tool: git_diff
      arguments: {path: "{{ params.?path }}", staged: "{{ params.?staged }}", source: "{{ params.?source }}",
                  target: "{{ params.?target }}", paths: "{{ params.?paths }}"}

  git_log:
    description: List commits.
    kind: read
    labels: [private]
    target: git
    params: {type: object, properties: {path: *path, maxCount: *count, branch: *text, filePath: *text}}
    call:
      tool: git_log
      arguments: {path: "{{ params.?path }}", maxCount: "{{ params.?maxCount }}", branch: "{{ params.?branch }}",
                  filePath: "{{ params.?filePath }}"}
