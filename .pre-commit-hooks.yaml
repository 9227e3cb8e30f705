- id: review
  name: review the commit
  description: Reviews what is staged, and blocks the commit if a finding stands.
  entry: agent-assistant ci pre-commit
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true # a commit that only deletes files has none to pass
  minimum_pre_commit_version: 3.2.0

- id: review-push
  name: review the push
  description: Reviews the commits that no remote has yet, and blocks the push if a finding stands.
  entry: agent-assistant ci pre-push
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true # a pass may say that some branch went unreviewed
  minimum_pre_commit_version: 3.2.0

- id: gate
  name: the assistants' files are up to date
  description: Fails if a file that agent-assistant installed in the project is edited, outdated or missing.
  entry: agent-assistant status --check --project
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: 3.2.0
