#!/usr/bin/env bash
# A KDC and its clients, and the other programs that contrib/ uses or is checked with.
set -euo pipefail
apt_install krb5-kdc krb5-admin-server krb5-user curl systemd
