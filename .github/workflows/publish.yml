name: Publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

concurrency: publish

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: ci
    runs-on: ubuntu-latest
    timeout-minutes: 20
    environment: release
    permissions:
      contents: read
      # JSR's sign-in, and the provenance of all four packages.
      id-token: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24

      - name: Check the tag against the version and the changelog
        run: |
          version="$(node --print 'require("./package.json").version')"
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json says $version."
            exit 1
          fi
          if ! grep --quiet --line-regexp --fixed-strings "## $version" CHANGELOG.md; then
            echo "::error::CHANGELOG.md has no section for $version."
            exit 1
          fi

      - name: Build
        run: |
          # npm accepts provenance only from the repository that the package names.
          npm pkg set repository.type=git repository.url="git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          npx --yes deno@2 task build

      # Both steps skip a version that is already there, so a failed run can be run again.
      - name: Publish to JSR
        run: |
          for folder in dist/jsr/tracing dist/jsr/serve; do
            (cd "$folder" && npx --yes deno@2 publish --allow-dirty)
          done

      - name: Publish to npm
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry="$(npm config get registry)"
          echo "${registry#https:}:_authToken=\${NPM_TOKEN}" >> ~/.npmrc
          version="${GITHUB_REF_NAME#v}"
          if [[ "$version" == *-* ]]; then tag=next; else tag=latest; fi
          for folder in ./dist/npm/tracing .; do
            name="$(node --print "require('$folder/package.json').name")"
            if [ -z "$(npm view "$name@$version" version 2> /dev/null)" ]; then
              npm publish "$folder" --access public --provenance --ignore-scripts --tag "$tag"
            fi
          done
