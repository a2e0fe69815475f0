version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, intrange, misspell, nilerr, nolintlint, revive, unconvert, unparam, usetesting, wastedassign]
  settings:
    misspell:
      ignore-rules: [sufferage] # the heuristic
    staticcheck:
      dot-import-whitelist: &avo [github.com/mmcloughlin/avo/build, github.com/mmcloughlin/avo/operand]
    revive:
      rules:
        - name: dot-imports
          arguments: [{allowedPackages: *avo}]
        - name: exported
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unused-parameter
        - name: var-naming
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
