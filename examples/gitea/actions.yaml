version: 1
server:
  name: gitea-maintainer
  instructions: >-
    Triage issues and merge pull requests in one Gitea repository. Deleting repositories, changing
    access or branch protection, and pushing code are not available.

settings:
  owner: {env: GITEA_OWNER, type: string, description: The user or organization that owns the repository.}
  repo: {env: GITEA_REPO, type: string, description: The name of the repository.}

apis:
  gitea:
    spec: swagger.v1.json                   # saved by start.py
    auth:
      header:
        Authorization: {env: GITEA_TOKEN, prefix: "token "}
    with:
      owner: = settings.owner
      repo: = settings.repo
    paging:
      page: page
      size: limit
      max_size: 50
      total: = int(headers.get('X-Total-Count'))
    error_message: = body.message

requests: requests.yaml

fields:
  number:
    type: integer
    minimum: 1
    description: Of an issue or pull request.
  milestone:
    type: string
    description: A milestone's title.
  assignee:
    type: string
    description: A collaborator's login or full name.
  text:
    type: string
  version:
    type: string
    description: A release's tag, such as v1.1.0.

flows:
  # Gitea has one 404 for a hidden repository, a missing issue and "no release yet". Calls that take
  # `repo` from this flow run after it, so their own 404 has one meaning.
  find_repository:
    steps:
      repository:
        call: repoGet
        errors:
          - status: 404
            code: REPOSITORY_NOT_FOUND
            say: The repository {settings.owner}/{settings.repo} does not exist, or the token may not see it.
            next: Ask the operator to check the server's settings and token.
    returns: = repository

  find_issue:
    takes: [repository, number]
    steps:
      issue:
        call: issueGetIssue
        with:
          repo: = repository.name
          index: = number
        errors:
          - status: 404
            code: ISSUE_NOT_FOUND
            say: There is no issue {number} in {repository.full_name}.
            next: Use find_issues.
    returns: = issue

  # Gitea ignores a label or milestone that it does not know, so names are looked up before use.
  find_label:
    takes: [repository, name]
    steps:
      labels:
        call: issueListLabels
        with:
          repo: = repository.name
      label: {pick: = name, from: = labels, by: name}
    returns: = label

  find_milestone:
    takes: [repository, name]
    steps:
      milestones:
        call: issueGetMilestonesList
        with:
          repo: = repository.name
          state: all
      titles: = [m.title for m in milestones]
      milestone:
        pick: = f'v{name}' if name not in titles and f'v{name}' in titles else name
        from: = milestones
        by: title
    returns: = milestone

  find_assignee:
    takes: [repository, name]
    steps:
      people:
        call: repoGetAssignees
        with:
          repo: = repository.name
      person: {pick: = name, from: = people, by: [login, full_name]}
    returns: = person

  merge_readiness:
    description: Reads a pull request, and holds the rules for merging it.
    takes: [repository, number]
    steps:
      pull:
        call: repoGetPullRequest
        with:
          repo: = repository.name
          index: = number
        # `mergeable` is false for about 3 s after the base moves.
        poll:
          until: = body.mergeable or body.draft or body.state != 'open'
          every: 1s
          within: 5s
        errors:
          - status: 404
            code: PULL_REQUEST_NOT_FOUND
            say: There is no pull request {number} in {repository.full_name}.
            next: Use list_pull_requests.
      # The reply's own `state` covers one page only.
      checks:
        call: repoGetCombinedStatusByRef
        with:
          ref: = pull.head.sha
        paging:
          items: = body.statuses
      reviews:
        call: repoListPullReviews
        with:
          index: = pull.number
      base:
        when: = pull.state == 'open'
        call: repoGetBranch
        with:
          branch: = pull.base.ref
      verdicts: = [r for r in reviews if r.state in ('APPROVED', 'REQUEST_CHANGES')]
      # `dismissed` does not reliably mark a verdict that its author has since replaced.
      standing: >-
        = [r for r in verdicts if not r.dismissed
           and not any(v.user.id == r.user.id and v.id > r.id for v in verdicts)]
      objectors: = [r.user.login for r in standing if r.state == 'REQUEST_CHANGES']
      approvers: = [r.user.login for r in standing if r.state == 'APPROVED' and r.official and not r.stale]
      running: = [c.context for c in checks if c.status == 'pending']
      failing: = [c.context for c in checks if c.status not in ('success', 'skipped', 'pending')]
    require:
      - that: = pull.state == 'open'
        stop: true
        else: Pull request {number} is already {'merged' if pull.merged else 'closed'}.
      - that: = not pull.draft
        else: Pull request {number} is a draft.
      - that: = pull.mergeable or pull.draft
        else: Pull request {number} conflicts with {pull.base.ref}, or Gitea is still checking it.
      - that: = len(checks) > 0
        else: No CI check has run on pull request {number}.
      - that: = len(failing) == 0
        else: "CI failed on pull request {number}: {clip(join(failing), 200)}."
      - that: = len(running) == 0
        else: "CI is still running on pull request {number}: {clip(join(running), 200)}."
      - that: = len(objectors) == 0
        else: Changes to pull request {number} were requested by {join(objectors)}.
      - that: = base is None or len(approvers) >= base.required_approvals
        else: Pull request {number} has too few approvals of its latest commit ({len(approvers)}).
    returns:
      pull: = pull
      reviews: = reviews

actions:
  find_issues:
    kind: list
    description: >-
      Find, count or group issues, last opened first. Filters combine. To see what blocks a
      milestone, give the milestone and kind "both".
    requests: [milestone-blockers, count-open-bugs, needs-triage, quiet-issues, already-reported, by-label, stalest]
    input:
      state: {like: issueListIssues.state, default: open, description: Which issues to look at.}
      kind: {type: string, enum: [issues, pulls, both], default: issues}
      text: {type: string, optional: true, description: One or two keywords.}
      label: {type: string, optional: true, description: A label's name.}
      milestone: {optional: true}
      assignee: {optional: true}
      quiet_days: {type: integer, minimum: 1, maximum: 3650, optional: true, description: Not updated for this many days.}
    steps:
      repository: {use: find_repository}
      label:
        when: = input.label
        use: find_label
        with: {repository: = repository, name: = input.label}
        require:
          - that: = ',' not in label.name
            else: Gitea cannot filter by {label.name}, because the name holds a comma.
      milestone:
        when: = input.milestone
        use: find_milestone
        with: {repository: = repository, name: = input.milestone}
        require:
          - that: = ',' not in milestone.title
            else: Gitea cannot filter by {milestone.title}, because the title holds a comma.
      assignee:
        when: = input.assignee
        use: find_assignee
        with: {repository: = repository, name: = input.assignee}
    rows:
      call: issueListIssues
      with:
        repo: = repository.name
        state: = input.state
        type: = None if input.kind == 'both' else input.kind
        q: = input.text
        labels: = label.name
        milestones: = milestone.title
        assigned_by: = assignee.login       # despite its name, the assignee
        before: = None if input.quiet_days is None else now - duration(days=input.quiet_days)
      as: issue
      explore: {sum: {comment_count: null}}
      returns:
        number: = issue.number
        title: = clip(issue.title, 120)
        kind: = 'pull request' if issue.pull_request else None
        state: = issue.state
        author: = issue.user.login
        labels: = [l.name for l in issue.labels] or None
        assignees: = [a.login for a in issue.assignees] or None
        milestone: = issue.milestone.title
        comment_count: = issue.comments
        opened: = date(issue.created_at)
        updated: = date(issue.updated_at)
    returns:
      total: = total(rows)
    empty: No issue matches.

  get_issue:
    kind: detail
    description: One issue with its description and its last 20 comments.
    requests: [catch-up]
    input:
      number: {}
    steps:
      repository: {use: find_repository}
      issue:
        use: find_issue
        with: {repository: = repository, number: = input.number}
      comments:
        call: issueGetComments
        with:
          index: = issue.number
      recent:
        for: comment in comments[-20:]
        value:
          author: = comment.user.login
          date: = date(comment.created_at)
          text: = clip(comment.body, 800)
    returns:
      number: = issue.number
      title: = issue.title
      kind: = 'pull request' if issue.pull_request else None
      state: = issue.state
      author: = issue.user.login
      opened: = date(issue.created_at)
      labels: = [l.name for l in issue.labels] or None
      assignees: = [a.login for a in issue.assignees] or None
      milestone: = issue.milestone.title
      description: = clip(issue.body, 4000)
      comment_count: = len(comments)
      comments: = recent

  list_my_work:
    kind: list
    description: The open issues and pull requests that are assigned to the token's user or await their review.
    requests: [my-plate]
    steps:
      repository: {use: find_repository}
      me: {call: userGetCurrent}
      assigned:
        call: issueListIssues
        with:
          repo: = repository.name
          assigned_by: = me.login
      # A pull request's `requested_reviewers` also lists those who have answered.
      asked:
        call: issueSearchIssues
        with:
          review_requested: true
      to_review: = [i for i in asked if i.repository.id == repository.id]
    rows:
      from: = to_review + [i for i in assigned if i.id not in [r.id for r in to_review]]
      as: issue
      returns:
        number: = issue.number
        title: = clip(issue.title, 120)
        kind: = 'pull request' if issue.pull_request else None
        why: = 'review requested' if issue.id in [r.id for r in to_review] else 'assigned'
        milestone: = issue.milestone.title
    empty: Nothing is assigned to {me.login}, and no review is awaited.

  list_pull_requests:
    kind: list
    description: The open pull requests, each with whether it can merge and what stands in the way.
    requests: [mergeable-pulls]
    allow:
      collected-stop: The rule only says that a pull request is closed.
    steps:
      repository: {use: find_repository}
    rows:
      call: repoListPullRequests
      with:
        repo: = repository.name
        state: open
      as: pull
      limit: 10
      steps:
        readiness:
          use: merge_readiness
          with: {repository: = repository, number: = pull.number}
          rules: collect
      explore: true
      returns:
        number: = pull.number
        title: = clip(pull.title, 120)
        author: = pull.user.login
        milestone: = pull.milestone.title
        ready: = len(readiness.failed) == 0
        blockers: = join(readiness.failed, ' ') or None
    empty: No open pull request matches.

  get_pull_request:
    kind: detail
    description: Whether one pull request can merge, the files that it touches, and what its reviewers said.
    requests: [ready-to-merge, review-feedback]
    allow:
      collected-stop: The rule only says that a pull request is closed.
    input:
      number: {}
    steps:
      repository: {use: find_repository}
      readiness:
        use: merge_readiness
        with: {repository: = repository, number: = input.number}
        rules: collect
      pull: = readiness.pull
      files:
        call: repoGetPullRequestFiles
        with:
          index: = pull.number
        take: 50
      submitted: = [r for r in readiness.reviews if r.state in ('APPROVED', 'REQUEST_CHANGES', 'COMMENT')]
      reviews:
        for: review in submitted[-20:]
        steps:
          remarks:
            when: = review.comments_count > 0
            call: repoGetPullReviewComments
            with:
              index: = pull.number
              id: = review.id
        returns:
          reviewer: = review.user.login
          verdict: = review.state.lower()
          text: = clip(review.body, 600) or None
          remarks: "= [f'{r.path}: {clip(r.body, 300)}' for r in remarks] or None"
    returns:
      number: = pull.number
      title: = pull.title
      state: = 'merged' if pull.merged else pull.state
      author: = pull.user.login
      base: = pull.base.ref
      description: = clip(pull.body, 2000)
      ready: = len(readiness.failed) == 0
      blockers: = join(readiness.failed, ' ') or None
      file_count: = pull.changed_files
      files: = [f'{f.filename} +{f.additions} -{f.deletions}' for f in files]
      review_count: = len(submitted)
      reviews: = reviews

  list_changes:
    kind: list
    description: The commits on the default branch since a release, newest first. By default, since the latest.
    requests: [since-last-release]
    input:
      version: {optional: true}
    steps:
      repository: {use: find_repository}
      named:
        when: = input.version
        call: repoGetReleaseByTag
        with:
          repo: = repository.name
          tag: = input.version
        errors:
          - status: 404
            code: RELEASE_NOT_FOUND
            say: There is no release {input.version} of {repository.full_name}.
            next: Leave out `version` to start from the latest release.
      latest:
        when: = not input.version
        call: repoGetLatestRelease
        with:
          repo: = repository.name
        errors:
          - status: 404
            code: NO_RELEASE
            say: There is no release of {repository.full_name} yet.
      release: = named or latest
    rows:
      call: repoGetAllCommits
      with:
        sha: = repository.default_branch
        not: = release.tag_name
        stat: false
        files: false
        verification: false
      as: change
      explore: true
      returns:
        commit: = change.sha[:10]
        title: = clip(change.commit.message.split('\n')[0], 120)
        author: = change.commit.author.name
        date: = date(change.commit.author.date)
    returns:
      version: = release.tag_name
      total: = total(rows)
    empty: Nothing has changed since that release.

  close_issue:
    kind: plan
    description: Close an issue with a comment that says why.
    requests: [close-duplicate, close-unanswered]
    input:
      number: {}
      reason: {type: string, maxLength: 2000, description: Posted as a comment.}
      original_number:
        type: integer
        minimum: 1
        optional: true
        description: 'The issue that it duplicates. The comment then starts with "Duplicate of #N."'
    steps:
      repository: {use: find_repository}
      issue:
        use: find_issue
        with: {repository: = repository, number: = input.number}
      original:
        when: = input.original_number is not None
        use: find_issue
        with: {repository: = repository, number: = input.original_number}
        require:
          - that: = original.number != input.number
            else: Issue {input.number} cannot be a duplicate of itself.
      earlier:
        call: issueGetComments
        with:
          index: = issue.number
      text: "= f'Duplicate of #{original.number}. {input.reason}' if original else input.reason"
    already_done:
      when: = issue.state == 'closed'
      say: Issue {issue.number} is already closed.
    require:
      - that: = not issue.pull_request
        else: Number {issue.number} is a pull request, not an issue.
      - that: = repository.permissions.push
        code: FORBIDDEN
        else: The token has no write access to {repository.full_name}.
    subject: issue {repository.full_name}/{issue.number}
    summary: "Close issue {issue.number} ({issue.title}), opened by {issue.user.login}, with the comment: {text}"
    unchanged: [= len(earlier)]             # a new comment may be the answer that was awaited
    destructive: false
    together: An issue should not close without its reason, nor stay open with it.
    writes:
      comment:
        say: Post the comment on issue {issue.number}
        call: issueCreateComment
        with:
          index: = issue.number
        body:
          body: = text
        undo:
          call: issueDeleteComment
          with:
            id: = body.id
        if_unsure:
          call: issueGetComments
          with:
            index: = issue.number
          done: = any(c.body == text and c.id not in [e.id for e in earlier] for c in body)
      closing:
        say: Close issue {issue.number}
        call: issueEditIssue
        with:
          index: = issue.number
          state: closed
        expect:
          that: = body.state == 'closed'
          else: Gitea accepted the change but left issue {issue.number} open.
        if_unsure:
          call: issueGetIssue
          with:
            index: = issue.number
          done: = body.state == 'closed'
    returns:
      number: = issue.number
      state: closed

  reopen_issue:
    kind: plan
    description: Reopen a closed issue.
    requests: [reopen]
    input:
      number: {}
    steps:
      repository: {use: find_repository}
      issue:
        use: find_issue
        with: {repository: = repository, number: = input.number}
    already_done:
      when: = issue.state == 'open'
      say: Issue {issue.number} is already open.
    require:
      - that: = not issue.pull_request
        stop: true
        else: Number {issue.number} is a pull request, not an issue.
    subject: issue {repository.full_name}/{issue.number}
    summary: Reopen issue {issue.number} ({issue.title}).
    destructive: false
    writes:
      reopening:
        say: Reopen issue {issue.number}
        call: issueEditIssue
        with:
          index: = issue.number
          state: open
        expect:
          that: = body.state == 'open'
          else: Gitea accepted the change but left issue {issue.number} closed.
        if_unsure:
          call: issueGetIssue
          with:
            index: = issue.number
          done: = body.state == 'open'
    returns:
      number: = issue.number
      state: open

  open_issue:
    kind: plan
    description: Open a new issue.
    requests: [report]
    input:
      title: {type: string, maxLength: 255}
      text: {}
    steps:
      repository: {use: find_repository}
      latest:
        call: issueListIssues
        with: {repo: = repository.name, state: open, type: issues}
        take: 50
      twins: = [i.number for i in latest if i.title == input.title.strip() and i.body == input.text]
    already_done:
      when: = len(twins) > 0
      say: That is already open, as issue {join(twins)}.
    subject: new issues of {repository.full_name}
    summary: "Open the issue ({input.title}) in {repository.full_name}, with the text: {input.text}"
    destructive: false
    writes:
      opening:
        say: Open the issue {input.title}
        call: issueCreateIssue
        body:
          title: = input.title.strip()
          body: = input.text
        if_unsure:
          call: issueListIssues
          with: {state: open, type: issues}
          take: 50
          done: = any(i.title == input.title.strip() and i.body == input.text for i in body)
    returns:
      number: = opening.number

  comment_on_issue:
    kind: plan
    description: Comment on an issue or a pull request.
    requests: [ask-reporter]
    input:
      number: {}
      text: {}
    steps:
      repository: {use: find_repository}
      issue:
        use: find_issue
        with: {repository: = repository, number: = input.number}
      earlier:
        call: issueGetComments
        with:
          index: = issue.number
    subject: issue {repository.full_name}/{issue.number}
    summary: "Comment on issue {issue.number} ({issue.title}): {input.text}"
    unchanged: [= len(earlier)]             # a new comment may make this one needless
    destructive: false
    writes:
      comment:
        say: Post the comment on issue {issue.number}
        call: issueCreateComment
        with:
          index: = issue.number
        body:
          body: = input.text
        if_unsure:
          call: issueGetComments
          with:
            index: = issue.number
          done: = any(c.body == input.text and c.id not in [e.id for e in earlier] for c in body)
    returns:
      number: = issue.number

  triage_issues:
    kind: plan
    description: Add or remove labels, add an assignee or set the milestone, on many issues at once.
    requests: [label-and-assign, move-to-milestone, remove-label]
    input:
      numbers: {type: array, items: {type: integer, minimum: 1}, maxItems: 100, uniqueItems: true}
      add_labels: {type: array, items: {type: string}, maxItems: 5, optional: true}
      remove_labels: {type: array, items: {type: string}, maxItems: 5, optional: true}
      assignee: {optional: true}
      milestone: {optional: true}
    at_least_one: [add_labels, remove_labels, assignee, milestone]
    steps:
      repository: {use: find_repository}
      issues:
        for: number in input.numbers
        use: find_issue
        with: {repository: = repository, number: = number}
      named_to_add:
        for: name in input.add_labels or []
        use: find_label
        with: {repository: = repository, name: = name}
      named_to_remove:
        for: name in input.remove_labels or []
        use: find_label
        with: {repository: = repository, name: = name}
      assignee:
        when: = input.assignee
        use: find_assignee
        with: {repository: = repository, name: = input.assignee}
      milestone:
        when: = input.milestone
        use: find_milestone
        with: {repository: = repository, name: = input.milestone}
      # "Bug" and "bug" name one label.
      added: "= {l.id: l for l in named_to_add}"
      removed: "= {l.id: l for l in named_to_remove}"
      to_label: = [(i, label) for i in issues for label in added.values() if label.id not in [l.id for l in i.labels]]
      to_unlabel: = [(i, label) for i in issues for label in i.labels if label.id in removed]
      to_assign: = [i for i in issues if assignee.id not in [a.id for a in i.assignees]] if assignee else []
      to_move: = [i for i in issues if not (i.milestone and i.milestone.id == milestone.id)] if milestone else []
      changes: >-
        = [f'add the label {l.name}' for l in added.values()]
        + [f'remove the label {l.name}' for l in removed.values()]
        + ([f'assign {assignee.login}'] if assignee else [])
        + ([f'set the milestone to {milestone.title}'] if milestone else [])
      named: >-
        = join([f'issue {i.number} ({i.title})' for i in issues]) if len(issues) <= 5
        else f'{len(issues)} issues'
    already_done:
      when: = len(to_label) + len(to_unlabel) + len(to_assign) + len(to_move) == 0
      say: The issues are already that way.
    require:
      # Without write access Gitea answers 201 and changes nothing.
      - that: = repository.permissions.push
        code: FORBIDDEN
        else: The token has no write access to {repository.full_name}.
      - for: label in added.values()
        that: = label.id not in removed
        else: The label {label.name} cannot be both added and removed.
    subject: = [f'issue {repository.full_name}/{i.number}' for i in issues]
    summary: "On {named}: {join(changes)}."
    unchanged:
      - = [i.milestone.id if i.milestone else 0 for i in to_move]
    together: Triage is one decision, but Gitea has a call for each part of it.
    writes:
      labelled:
        for: issue, label in to_label
        say: Add the label {label.name} to issue {issue.number} ({issue.title})
        call: issueAddLabel
        with:
          index: = issue.number
          labels: = [label.id]
        expect:
          that: = label.id in [l.id for l in body]
          else: Gitea accepted a label for issue {issue.number} but did not add it.
        undo:
          call: issueRemoveLabel
          with:
            index: = issue.number
            id: = label.id
      unlabelled:
        for: issue, label in to_unlabel
        say: Remove the label {label.name} from issue {issue.number} ({issue.title})
        call: issueRemoveLabel
        with:
          index: = issue.number
          id: = label.id
        undo:
          call: issueAddLabel
          with:
            index: = issue.number
            labels: = [label.id]
      assigned:
        when: = assignee
        for: issue in to_assign
        say: Assign issue {issue.number} ({issue.title}) to {assignee.login}
        call: issueEditIssue
        with:
          index: = issue.number
          assignees: = [a.login for a in issue.assignees] + [assignee.login]    # replaces the list
        expect:
          that: = assignee.id in [a.id for a in body.assignees]
          else: Gitea accepted the change but did not assign issue {issue.number}.
        undo:
          call: issueEditIssue
          with:
            index: = issue.number
            assignees: = [a.login for a in issue.assignees]
      moved:
        when: = milestone
        for: issue in to_move
        say: Move issue {issue.number} ({issue.title}) to the milestone {milestone.title}
        call: issueEditIssue
        with:
          index: = issue.number
          milestone: = milestone.id
        expect:
          that: = body.milestone is not None and body.milestone.id == milestone.id
          else: Gitea accepted the change but did not move issue {issue.number}.
        undo:
          call: issueEditIssue
          with:
            index: = issue.number
            milestone: = issue.milestone.id if issue.milestone else 0
    returns:
      labels_added: = len(to_label)
      labels_removed: = len(to_unlabel)
      assigned: = len(to_assign)
      moved: = len(to_move)

  merge_pull_requests:
    kind: plan
    description: >-
      Merge up to five pull requests, in order. Refuses, with the reasons, unless every one has green
      CI, its approvals and no conflict.
    requests: [merge-if-green]
    allow:
      collected-stop: The rule only says that a pull request is closed.
    input:
      numbers: {type: array, items: {type: integer, minimum: 1}, maxItems: 5, uniqueItems: true}
    steps:
      repository: {use: find_repository}
      candidates:
        for: number in input.numbers
        use: merge_readiness
        with: {repository: = repository, number: = number}
        rules: collect
      pulls: = [c.pull for c in candidates]
      blockers: = flatten([c.failed for c in candidates])
    already_done:
      when: = all(p.merged for p in pulls)
      say: Already merged.
    require:
      - that: = len(blockers) == 0
        code: NOT_READY
        else: Nothing was merged. {join(blockers, ' ')}
        next: Use get_pull_request for the details, or plan again with only those that are ready.
    subject: = unique([f'branch {repository.full_name}/{p.base.ref}' for p in pulls])
    summary: Merge {join([f'{p.number} ({p.title}) into {p.base.ref}' for p in pulls], ', then ')}.
    writes:
      merge:
        for: pull in pulls
        say: Merge pull request {pull.number} ({pull.title}) by {pull.user.login} into {pull.base.ref}
        call: repoMergePullRequest
        with:
          index: = pull.number
          Do: = repository.default_merge_style
          head_commit_id: = pull.head.sha   # a commit pushed after the checks is not merged
        # Gitea's other refusals are 405 too, and pass on its own words.
        errors:
          - status: 405
            contains: try again later
            code: MERGE_CHECK_PENDING
            say: Gitea is checking pull request {pull.number} against the new {pull.base.ref}, or has found a conflict.
            next: Apply the same plan again in a few seconds. If that fails too, use get_pull_request.
            retryable: true
        if_unsure:
          call: repoGetPullRequest
          with:
            index: = pull.number
          done: = body.merged
    # A merge has no reply to read.
    after:
      merged:
        for: pull in pulls
        steps:
          current:
            call: repoGetPullRequest
            with:
              index: = pull.number
        returns:
          number: = current.number
          merged: = current.merged
          commit: = current.merge_commit_sha[:10]
    returns:
      pull_requests: = merged
