#!/usr/bin/env bash
# Debian's Chromium, and Playwright to drive it. Playwright's own browsers are not downloaded.
set -euo pipefail
apt_install chromium

playwright=1.66.1
python3 -c "import importlib.metadata as m; assert m.version('playwright') == '$playwright'" 2>/dev/null ||
  pip install --quiet --disable-pip-version-check "playwright==$playwright"
