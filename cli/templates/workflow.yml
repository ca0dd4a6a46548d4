# Previews a pull request, applies a merge, and watches for drift. node_modules/pulumi-muster/docs/teams.md has the set-up.
name: cluster

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 * * * *"

permissions:
  contents: read
  pull-requests: write

# One run at a time for each kind of event. A shared group would let a preview push a waiting `up` out of the queue.
concurrency:
  group: cluster-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: false

jobs:
  cluster:
    # A pull request's code runs with the secrets below, and a fork gets none.
    if: github.event_name != 'pull_request' || !github.event.pull_request.head.repo.fork
    # The runner must reach the hosts, or their bastion, over SSH.
    runs-on: ${{ vars.MUSTER_RUNNER || 'ubuntu-latest' }}
    env:
      STACK: __STACK__
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
      PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
      AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
      AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24__SETUP__
      - uses: pulumi/actions@v7
        with:
          pulumi-version: ^3.248.0
      - name: install
        run: __INSTALL__
      - name: select
        run: pulumi stack select "$STACK" --non-interactive
      - name: preview
        if: github.event_name == 'pull_request'
        shell: bash
        run: pulumi preview --non-interactive --suppress-outputs --color never 2>&1 | tee preview.txt
      - name: comment
        if: ${{ !cancelled() && github.event_name == 'pull_request' && hashFiles('preview.txt') != '' }}
        uses: actions/github-script@v8
        with:
          # One comment for each stack, which every push brings up to date. The plan is at the preview's end.
          script: |
            const title = `### Plan for ${process.env.STACK}\n`;
            const preview = require("fs").readFileSync("preview.txt", "utf8");
            const body = `${title}\n    ${preview.replaceAll("\n", "\n    ").slice(-65000)}`;
            const issue = { ...context.repo, issue_number: context.issue.number };
            const comments = await github.paginate(github.rest.issues.listComments, issue);
            const earlier = comments.find((each) => each.user.type === "Bot" && each.body.startsWith(title));
            if (earlier) await github.rest.issues.updateComment({ ...context.repo, comment_id: earlier.id, body });
            else await github.rest.issues.createComment({ ...issue, body });
      - name: up
        if: github.event_name == 'push'
        run: pulumi up --yes --skip-preview --non-interactive
      - name: status
        if: github.event_name == 'schedule'
        run: __MUSTER__ status --unless-running
