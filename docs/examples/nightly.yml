# A GitHub Actions workflow for a driver's repository. The runner has a GPU, the driver under test
# and lanewise. The database stays in the runner's home, so that each night knows the earlier ones.
name: lanewise
on:
  schedule:
    - cron: "0 22 * * *"
  workflow_dispatch:
concurrency: lanewise
permissions:
  contents: read
jobs:
  fuzz:
    runs-on: [self-hosted, linux]
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
      - name: Fuzz
        run: >-
          lanewise fuzz --db "$HOME/lanewise.db" --time 2h --label "$GITHUB_SHA"
          --known known-bugs.txt --fail-on new --junit junit.xml
      - name: Report
        if: always()
        run: lanewise report --db "$HOME/lanewise.db" --out report.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: lanewise
          path: |
            junit.xml
            report.html
