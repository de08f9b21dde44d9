#!/usr/bin/env bash
# Prometheus with promtool, Alertmanager, openssl for the TLS tests and the shell linter.
set -euo pipefail
apt_install prometheus prometheus-alertmanager openssl shellcheck
