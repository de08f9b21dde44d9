#!/usr/bin/env bash
# A JDK and Maven, and Hadoop's jars, so that no test's clock runs while they download.
set -euo pipefail
command -v javac >/dev/null || apt_install openjdk-17-jdk-headless
command -v mvn >/dev/null || apt_install maven
# The tool resolves Hadoop before it looks at its arguments, and 2 is its answer to having none.
status=0
output=$("$(dirname "$0")/../../hadoop/hadoop" 2>&1) || status=$?
[ $status = 2 ] || { echo "$output" >&2; exit 1; }
