# Alerts for hdfs-smallfiles-exporter. docs/runbook.md says what to do about each.
#
# Thresholds: each is set once, in the rules named hdfs_smallfiles:threshold:NAME just below.
# To change one, replace its `expr` with another number, as a string. What counts as a jump is
# decided by the exporter, under `jump` in its configuration.
#
# Scope: every selector but a threshold's holds job=~".+". Replace that text to watch one job only.
#
# Restarts: a new pod has a new `instance`, and no figures until it has read a checkpoint. So the
# rules keep only `job` and `nameservice` of a target's labels, and remember a series for 15 minutes.
groups:
  - name: hdfs-smallfiles
    rules:
      # A jump of this many files is critical.
      - record: hdfs_smallfiles:threshold:jump_critical_files
        expr: "1000000"
      # Small files that a directory or a user must gain in a week to count as growing steadily.
      - record: hdfs_smallfiles:threshold:steady_growth_files
        expr: "50000"
      # The namespace grows fast when a day adds both this share and this many inodes.
      - record: hdfs_smallfiles:threshold:namespace_growth_ratio
        expr: "0.02"
      - record: hdfs_smallfiles:threshold:namespace_growth_inodes
        expr: "100000"
      # The NameNode's dfs.namenode.fs-limits.max-directory-items, and the share of it to warn at.
      - record: hdfs_smallfiles:threshold:children_limit
        expr: "1048576"
      - record: hdfs_smallfiles:threshold:children_ratio
        expr: "0.8"
      # The share of a name or space quota to warn at.
      - record: hdfs_smallfiles:threshold:quota_ratio
        expr: "0.9"
      # Four of Hadoop's default checkpoint periods. Raise it with dfs.namenode.checkpoint.period.
      - record: hdfs_smallfiles:threshold:checkpoint_age_seconds
        expr: "14400"

      # The current jumps. The previous ones are carried over only while no checkpoint is served,
      # so a clean-up resolves its alert at once and a restart does not bring it back.
      - record: path:hdfs_small_files_jump:max
        expr: |
          max by (job, nameservice, path, user, area, window) (hdfs_small_files_jump{job=~".+"})
          or (
            path:hdfs_small_files_jump:max{job=~".+"}
            and on (job, nameservice) last_over_time(hdfs_small_files_jump{job=~".+"}[15m])
            unless on (job, nameservice) hdfs_small_files{job=~".+"}
          )

      - alert: HdfsSmallFilesJump
        expr: |
          max by (job, nameservice, path, user, area) (path:hdfs_small_files_jump:max{job=~".+", window="1d"})
          unless on (job, nameservice, path)
            path:hdfs_small_files_jump:max{job=~".+"} >= scalar(hdfs_smallfiles:threshold:jump_critical_files)
        labels:
          severity: warning
        annotations:
          summary: Small files jumped in an HDFS directory.
          description: >-
            {{ $labels.path }} on {{ $labels.nameservice }} gained {{ $value | humanize }} small files
            within a day. Most belong to {{ $labels.user }}.

      # The hour's jump is left out where the day's already tells of it: on the same path, or on the
      # parent, to which the exporter moves the blame when one user fills several directories.
      - alert: HdfsSmallFilesJump
        expr: |
          max by (job, nameservice, path, user, area) (
            path:hdfs_small_files_jump:max{job=~".+", window="1d"} >= scalar(hdfs_smallfiles:threshold:jump_critical_files)
            or on (job, nameservice, path) (
              label_replace(
                path:hdfs_small_files_jump:max{job=~".+", window="1h"} >= scalar(hdfs_smallfiles:threshold:jump_critical_files),
                "parent", "$1", "path", "(?s)(.+)/[^/]+"
              )
              unless on (job, nameservice, user, parent) label_replace(
                path:hdfs_small_files_jump:max{job=~".+", window="1d"} >= scalar(hdfs_smallfiles:threshold:jump_critical_files),
                "parent", "$1", "path", "(?s)(.+)"
              )
            )
          )
        labels:
          severity: critical
        annotations:
          summary: Small files are flooding an HDFS directory.
          description: >-
            {{ $labels.path }} on {{ $labels.nameservice }} gained {{ $value | humanize }} small files
            within a day. Most belong to {{ $labels.user }}.

      - alert: HdfsNamespaceGrowingFast
        expr: |
          max by (job, nameservice) (
            last_over_time(hdfs_inodes_growth{job=~".+", window="1d"}[15m])
              >= scalar(hdfs_smallfiles:threshold:namespace_growth_inodes)
              >= ignoring (window) scalar(hdfs_smallfiles:threshold:namespace_growth_ratio) * (
                last_over_time(hdfs_inodes{job=~".+"}[15m])
                - ignoring (window) last_over_time(hdfs_inodes_growth{job=~".+", window="1d"}[15m])
              )
          )
        labels:
          severity: warning
        annotations:
          summary: An HDFS namespace is growing fast.
          description: >-
            {{ $labels.nameservice }} gained {{ $value | humanize }} inodes in a day, counting trash and snapshots.
            {{- range printf "topk(1, last_over_time(hdfs_user_small_files_growth{job=%q, nameservice=%q, window='1d', user!='__other__'}[15m]) > 0)" $labels.job $labels.nameservice | query }}
            {{ .Labels.user }} gained the most small files: {{ .Value | humanize }}.
            {{- end }}

      - alert: HdfsDirectoryNearChildrenLimit
        expr: |
          max by (job, nameservice, path) (last_over_time(hdfs_widest_directory_children{job=~".+"}[15m]))
            >= scalar(hdfs_smallfiles:threshold:children_ratio) * scalar(hdfs_smallfiles:threshold:children_limit)
        labels:
          severity: warning
        annotations:
          summary: An HDFS directory is close to the limit on its entries.
          description: >-
            {{ $labels.path }} on {{ $labels.nameservice }} has {{ $value | humanize }} entries.
            At dfs.namenode.fs-limits.max-directory-items, nothing more can be created in it.

      - alert: HdfsQuotaNearlyFull
        expr: |
          max by (job, nameservice, path) (
            last_over_time(hdfs_quota_used_names{job=~".+"}[15m]) / last_over_time(hdfs_quota_limit_names{job=~".+"}[15m])
          ) >= scalar(hdfs_smallfiles:threshold:quota_ratio)
        labels:
          severity: warning
          quota: names
        annotations:
          summary: An HDFS quota is nearly full.
          description: >-
            {{ $labels.path }} on {{ $labels.nameservice }} uses {{ $value | humanizePercentage }} of its quota
            {{- range printf "max(last_over_time(hdfs_quota_limit_names{job=%q, nameservice=%q, path=%q}[15m]))" $labels.job $labels.nameservice $labels.path | query }}
            of {{ .Value | humanize }} files and directories
            {{- end }}, counting what snapshots hold.

      - alert: HdfsQuotaNearlyFull
        expr: |
          max by (job, nameservice, path) (
            last_over_time(hdfs_quota_used_bytes{job=~".+"}[15m]) / last_over_time(hdfs_quota_limit_bytes{job=~".+"}[15m])
          ) >= scalar(hdfs_smallfiles:threshold:quota_ratio)
        labels:
          severity: warning
          quota: bytes
        annotations:
          summary: An HDFS quota is nearly full.
          description: >-
            {{ $labels.path }} on {{ $labels.nameservice }} uses {{ $value | humanizePercentage }} of its quota
            {{- range printf "max(last_over_time(hdfs_quota_limit_bytes{job=%q, nameservice=%q, path=%q}[15m]))" $labels.job $labels.nameservice $labels.path | query }}
            of {{ .Value | humanize1024 }}B
            {{- end }}, counting replicas and what snapshots hold.

      - alert: HdfsCheckpointStale
        expr: |
          time() - max by (job, nameservice) (last_over_time(hdfs_checkpoint_timestamp_seconds{job=~".+"}[15m]))
            > scalar(hdfs_smallfiles:threshold:checkpoint_age_seconds)
        labels:
          severity: warning
        annotations:
          summary: No new HDFS checkpoint has arrived.
          description: >-
            The newest checkpoint of {{ $labels.nameservice }} is {{ $value | humanizeDuration }} old.
            Checkpointing or copying has stopped, and jumps since then go unseen.

      # `for` outlasts the 15 minutes, here and below, so one bad sample from a pod that is gone raises nothing.
      - alert: HdfsCheckpointUnreadable
        expr: |
          min by (job, nameservice) (last_over_time(hdfs_checkpoint_last_read_successful{job=~".+"}[15m])) == 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The newest HDFS checkpoint cannot be read.
          description: >-
            For 30 minutes the folder of {{ $labels.nameservice }} has been unreadable or empty, or its newest
            checkpoint has been refused. Any figures are those of the last good one. The exporter's log says why.

      - alert: HdfsSmallFilesStateUnwritable
        expr: |
          min by (job, nameservice) (last_over_time(hdfs_smallfiles_exporter_state_writable{job=~".+"}[15m])) == 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The HDFS small files exporter cannot save its baselines.
          description: >-
            For 30 minutes the state folder for {{ $labels.nameservice }} has been read-only, full or locked.
            A restart would lose the baselines that growth and jumps are measured from.

      # A nameservice is missed by name for a day. The second part covers an exporter never scraped.
      - alert: HdfsSmallFilesExporterAbsent
        expr: |
          (
            group by (job, nameservice) (last_over_time(hdfs_checkpoint_last_read_successful{job=~".+"}[1d]))
            unless on (job, nameservice) hdfs_checkpoint_last_read_successful{job=~".+"}
          )
          or absent_over_time(hdfs_checkpoint_last_read_successful{job=~".+"}[1d])
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The HDFS small files exporter is not being scraped.
          description: >-
            No exporter has reported on {{ or $labels.nameservice "any nameservice" }} for at least 15 minutes,
            so no other alert on its small files can fire.

  # These rules read a week of samples, so they run less often.
  - name: hdfs-smallfiles-week
    interval: 4m
    rules:
      # Steady: no one day brought more than half of the week's gain. The week's baseline can be 8 days old.
      - record: path:hdfs_directory_small_files_growth:steady7d
        expr: |
          max by (job, nameservice, path, parent) (last_over_time(hdfs_directory_small_files_growth{job=~".+", window="7d"}[15m]))
            >= scalar(hdfs_smallfiles:threshold:steady_growth_files)
          unless
            max by (job, nameservice, path, parent) (last_over_time(hdfs_directory_small_files_growth{job=~".+", window="7d"}[15m]))
            < 2 * max by (job, nameservice, path, parent) (max_over_time(hdfs_directory_small_files_growth{job=~".+", window="1d"}[8d]))

      - record: user:hdfs_user_small_files_growth:steady7d
        expr: |
          max by (job, nameservice, user) (last_over_time(hdfs_user_small_files_growth{job=~".+", window="7d"}[15m]))
            >= scalar(hdfs_smallfiles:threshold:steady_growth_files)
          unless
            max by (job, nameservice, user) (last_over_time(hdfs_user_small_files_growth{job=~".+", window="7d"}[15m]))
            < 2 * max by (job, nameservice, user) (max_over_time(hdfs_user_small_files_growth{job=~".+", window="1d"}[8d]))

      # A jump in the 1h window alone is part of a cycle, and must not hide a leak beside it.
      - record: path:hdfs_small_files_jump:seen7d
        expr: |
          group by (job, nameservice, path, user) (last_over_time(hdfs_small_files_jump{job=~".+", window="1d"}[7d]))

      # Every ancestor of a directory that grows steadily or has jumped. PromQL cannot join on a
      # prefix, so the rule reads its own last result and climbs one level each time it runs.
      - record: path:hdfs_small_files_growth:explained_below
        expr: |
          group by (job, nameservice, path) (
            label_replace(
              label_replace(
                group by (job, nameservice, path) (
                  path:hdfs_directory_small_files_growth:steady7d{job=~".+", path!="/"}
                  or path:hdfs_small_files_jump:seen7d{job=~".+", path!="/"}
                  or path:hdfs_small_files_growth:explained_below{job=~".+", path!="/"}
                ),
                "child", "$1", "path", "(?s)(.+)"
              ),
              "path", "$1$2", "child", "(?s)(/.+)/[^/]+|(/)[^/]+"
            )
          )

      # `for` gives the rule above time to climb. A jump on the parent may stand for its children.
      - alert: HdfsSmallFilesSteadyGrowth
        expr: |
          max by (job, nameservice, path) (
            path:hdfs_directory_small_files_growth:steady7d{job=~".+"}
            unless on (job, nameservice, path) path:hdfs_small_files_growth:explained_below{job=~".+"}
            unless on (job, nameservice, path) path:hdfs_small_files_jump:seen7d{job=~".+"}
            unless on (job, nameservice, parent)
              label_replace(path:hdfs_small_files_jump:seen7d{job=~".+"}, "parent", "$1", "path", "(?s)(.+)")
          )
          or (
            user:hdfs_user_small_files_growth:steady7d{job=~".+", user!="__other__"}
            unless on (job, nameservice, user) path:hdfs_small_files_jump:seen7d{job=~".+"}
          )
        for: 1h
        labels:
          severity: info
        annotations:
          summary: Small files are piling up steadily in HDFS.
          description: >-
            {{ or $labels.path (print "User " $labels.user) }} on {{ $labels.nameservice }}
            gained {{ $value | humanize }} small files within a week, without a jump.
