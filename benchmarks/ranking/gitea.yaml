# The Gitea example's 16 requests, model-written and model-labelled. The ranking was adjusted
# after seeing its draft for them, so they are not a held-out set.
spec: gitea/swagger.v1.json
requests:
  What's blocking the 1.2 milestone?: [issueListIssues]
  Is PR 14 ready to merge?: [repoGetPullRequest]
  How many open bugs?: [issueListIssues, issueSearchIssues]
  What needs triage (no label, nobody assigned)?: [issueListIssues, issueSearchIssues]
  Which issues have been quiet for 60 days?: [issueListIssues, issueSearchIssues]
  Catch me up on 12.: [issueGetIssue, issueGetComments, issueGetCommentsAndTimeline]
  What's on my plate?: [issueListIssues, issueSearchIssues]
  Which open PRs can merge?: [repoListPullRequests]
  What changed since the last release?: [repoGetLatestRelease, repoCompareDiff]
  Close 31 as a duplicate of 12 and say why.: [issueEditIssue]
  Label 10 as a bug, assign it, and put it in 1.2.: [issueEditIssue, issueAddLabel]
  Merge 14 and 15 if CI is green.: [repoMergePullRequest]
  Has anyone reported uploads hanging?: [issueListIssues, issueSearchIssues]
  What does 16 touch, and what did the reviewer want?: [repoGetPullRequestFiles, repoListPullReviews]
  Move 22, 26 and 29 to 2.0.: [issueEditIssue]
  Close 45; the reporter never answered.: [issueEditIssue]
