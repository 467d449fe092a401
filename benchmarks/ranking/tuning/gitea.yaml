# Model-written and model-labelled. The ranking was tuned on the files of this folder.
spec: gitea/swagger.v1.json
requests:
  What bugs are open in acme/api?: [issueSearchIssues, issueListIssues]
  "File a bug: login page crashes on Safari": [issueCreateIssue]
  "Close #212 as a duplicate": [issueEditIssue]
  Assign issue 45 to marta: [issueEditIssue]
  What did people say on issue 87?: [issueGetComments, issueGetCommentsAndTimeline]
  "Reply on #87 that we can't reproduce it": [issueCreateComment]
  Mark issue 19 as high-priority with a label: [issueAddLabel]
  Which PRs are waiting for review?: [issueSearchIssues, repoListPullRequests]
  Open a PR from fix/login into main: [repoCreatePullRequest]
  "Merge #301": [repoMergePullRequest]
  Which files does PR 301 touch?: [repoGetPullRequestFiles]
  Approve pull request 77: [repoCreatePullReview, repoSubmitPullReview]
  Ask Jon to review PR 77: [repoCreatePullReviewRequests]
  Did CI pass on commit 4be1f?: [repoGetCombinedStatusByRef, repoListStatusesByRef, repoListStatuses]
  What went into main this week?: [repoGetAllCommits]
  Show me the README of acme/web:
    - repoGetContentsExt
    - repoGetContents
    - repoGetFileContents
    - repoGetRawFileOrLFS
    - repoGetRawFile
  Cut a branch release-2.1 from main: [repoCreateBranch]
  Delete the stale feature/old-ui branch: [repoDeleteBranch]
  Stop people from force pushing to main: [repoCreateBranchProtection, repoEditBranchProtection]
  Publish v2.1.0 with these notes: [repoCreateRelease]
  What's the latest release?: [repoGetLatestRelease]
  Give lena write access to acme/api: [repoAddCollaborator]
  Who can push to this repo?: [repoListCollaborators]
  Make a new private repo called billing in the acme org: [createOrgRepo]
  Fork acme/web into my account: [createFork]
  Archive the legacy repo: [repoEdit]
  Is there a repo about terraform?: [repoSearch]
  Add Omar to the backend team: [orgAddTeamMember]
  Who is in the acme organisation?: [orgListMembers]
  Do I have any unread notifications?: [notifyGetList, notifyNewAvailable]
  Log 2 hours on issue 33: [issueAddTime]
  How far along is the v3 milestone?: [issueGetMilestonesList, issueGetMilestone]
  Add my laptop's SSH key: [userCurrentPostKey]
  Create an account for the new intern: [adminCreateUser]
  Write a wiki page on how to deploy: [repoCreateWikiPage]
