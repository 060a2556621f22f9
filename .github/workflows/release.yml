name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # Holds the secrets, and can require a maintainer's approval.
    environment: release
    steps:
      - uses: actions/checkout@v4
        with:
          # ./dev api builds the last release from its commit.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - run: ./dev test
      - run: ./dev api
      - run: ./dev release
        env:
          RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}
          MAVEN_GPG_KEY: ${{ secrets.MAVEN_GPG_KEY }}
          MAVEN_GPG_PASSPHRASE: ${{ secrets.MAVEN_GPG_PASSPHRASE }}
      # The bundle's name has the POM's version, so a tag that differs from it uploads nothing.
      - name: Upload to Maven Central, where a maintainer publishes it
        env:
          CENTRAL_TOKEN: ${{ secrets.CENTRAL_TOKEN }}
        run: |
          curl --fail-with-body --silent --show-error \
            --header @- \
            --form "bundle=@target/release/tiered-cache-${GITHUB_REF_NAME#v}.zip" \
            "https://central.sonatype.com/api/v1/publisher/upload?publishingType=USER_MANAGED" \
            <<<"Authorization: Bearer $CENTRAL_TOKEN"
