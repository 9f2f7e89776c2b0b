# For pre-commit or prek: copy to .pre-commit-config.yaml. alfred must be on PATH.
repos:
  - repo: local
    hooks:
      - id: alfred-review
        name: alfred review
        entry: alfred review --staged --no-reviewer
        language: system
        pass_filenames: false
