- id: twiceshy
  name: twiceshy
  description: Check staged changes against the project's rules.
  entry: twiceshy check --staged
  language: system
  pass_filenames: false
  always_run: true
