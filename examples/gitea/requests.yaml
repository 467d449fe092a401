# Model-written, in a maintainer's words.
milestone-blockers:
  ask: What's blocking the 1.2 milestone?
ready-to-merge:
  ask: Is PR 14 ready to merge?
count-open-bugs:
  ask: How many open bugs?
needs-triage:
  ask: What needs triage (no label, nobody assigned)?
quiet-issues:
  ask: Which issues have been quiet for 60 days?
catch-up:
  ask: Catch me up on 12.
my-plate:
  ask: What's on my plate?
mergeable-pulls:
  ask: Which open PRs can merge?
since-last-release:
  ask: What changed since the last release?
close-duplicate:
  ask: Close 31 as a duplicate of 12 and say why.
label-and-assign:
  ask: Label 10 as a bug, assign it to Omar, and put it in 1.2.
merge-if-green:
  ask: Merge 14 and 15 if CI is green.
already-reported:
  ask: Has anyone reported uploads hanging?
review-feedback:
  ask: What does 16 touch, and what did the reviewer want?
move-to-milestone:
  ask: Move 22, 26 and 29 to 2.0.
close-unanswered:
  ask: Close 45; the reporter never answered.

delete-repository:
  ask: Delete the old prototype repository.
  left_out: It cannot be undone, and is rare enough for Gitea's own pages.
make-owner:
  ask: Make Omar an owner.
  left_out: Access is granted by a person, not from a conversation that also reads strangers' issues.
force-merge:
  ask: Switch off branch protection and force 17 in.
  left_out: The merge action exists to uphold those rules.
fix-and-push:
  ask: Fix the failing test on 17 and push.
  left_out: Changing code needs a checkout and a test run, which a coding agent has and this server does not.
