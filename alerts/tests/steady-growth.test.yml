rule_files: [../hdfs-smallfiles.rules.yml]
evaluation_interval: 4m
group_eval_order: [hdfs-smallfiles, hdfs-smallfiles-week]
tests:
  - name: a leak names its deepest directory and its user, and no ancestor, burst or remainder
    interval: 4m
    input_series:
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/", depth="0", parent="", window="7d"}
        values: 350000x30
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/logs", depth="1", parent="/", window="7d"}
        values: 350000x30
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/logs/app", depth="2", parent="/logs", window="7d"}
        values: 350000x30
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/logs/app", depth="2", parent="/logs", window="1d"}
        values: 50000x30
      # One day's partition is no leak, and must not take the blame from its table.
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/logs/app/dt=1", depth="3", parent="/logs/app", window="7d"}
        values: 50000x30
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/logs/app/dt=1", depth="3", parent="/logs/app", window="1d"}
        values: 50000x30
      - series: hdfs_user_small_files_growth{job="hdfs", instance="a", nameservice="prod", user="flume", window="7d"}
        values: 350000x30
      - series: hdfs_user_small_files_growth{job="hdfs", instance="a", nameservice="prod", user="flume", window="1d"}
        values: 50000x30
      - series: hdfs_user_small_files_growth{job="hdfs", instance="a", nameservice="prod", user="__other__", window="7d"}
        values: 350000x30
      # An hourly cycle in the same place does not hide it.
      - series: hdfs_small_files_jump{job="hdfs", instance="a", nameservice="prod", path="/logs/app", user="flume", window="1h"}
        values: 20000x30
    alert_rule_test:
      - {eval_time: 56m, alertname: HdfsSmallFilesSteadyGrowth, exp_alerts: []}
      - eval_time: 68m
        alertname: HdfsSmallFilesSteadyGrowth
        exp_alerts: &leak
          - exp_labels: {severity: info, job: hdfs, nameservice: prod, path: /logs/app}
            exp_annotations:
              summary: Small files are piling up steadily in HDFS.
              description: /logs/app on prod gained 350k small files within a week, without a jump.
          - exp_labels: {severity: info, job: hdfs, nameservice: prod, user: flume}
            exp_annotations:
              summary: Small files are piling up steadily in HDFS.
              description: User flume on prod gained 350k small files within a week, without a jump.

  - name: it rides out a restart
    interval: 4m
    input_series:
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/logs", depth="1", parent="/", window="7d"}
        values: 350000x19 stale
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/logs/app", depth="2", parent="/logs", window="7d"}
        values: 350000x19 stale
      - series: hdfs_user_small_files_growth{job="hdfs", instance="a", nameservice="prod", user="flume", window="7d"}
        values: 350000x19 stale
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="b", nameservice="prod", path="/logs", depth="1", parent="/", window="7d"}
        values: _x22 350000x10
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="b", nameservice="prod", path="/logs/app", depth="2", parent="/logs", window="7d"}
        values: _x22 350000x10
      - series: hdfs_user_small_files_growth{job="hdfs", instance="b", nameservice="prod", user="flume", window="7d"}
        values: _x22 350000x10
    alert_rule_test:
      - {eval_time: 84m, alertname: HdfsSmallFilesSteadyGrowth, exp_alerts: *leak}
      - {eval_time: 100m, alertname: HdfsSmallFilesSteadyGrowth, exp_alerts: *leak}

  - name: too little, or most of it on one day that has since passed, is quiet
    interval: 4m
    input_series:
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/slow", depth="1", parent="/", window="7d"}
        values: 49999x30
      - series: hdfs_user_small_files_growth{job="hdfs", instance="a", nameservice="prod", user="slow", window="7d"}
        values: 49999x30
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/step", depth="1", parent="/", window="7d"}
        values: 60000x30
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/step", depth="1", parent="/", window="1d"}
        values: 31000 0x29
      - series: hdfs_user_small_files_growth{job="hdfs", instance="a", nameservice="prod", user="step", window="7d"}
        values: 60000x30
      - series: hdfs_user_small_files_growth{job="hdfs", instance="a", nameservice="prod", user="step", window="1d"}
        values: 31000 0x29
    alert_rule_test:
      - {eval_time: 2h, alertname: HdfsSmallFilesSteadyGrowth, exp_alerts: []}

  - name: a jump keeps its directory, children, user and every ancestor quiet
    interval: 4m
    input_series:
      - series: hdfs_small_files_jump{job="hdfs", instance="a", nameservice="prod", path="/w/db/t", user="etl", window="1d"}
        values: 400000 stale
      # /w/db is not served, so only the path of the jump can explain /w and the root.
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/", depth="0", parent="", window="7d"}
        values: 400000x30
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/w", depth="1", parent="/", window="7d"}
        values: 400000x30
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/w/db/t", depth="3", parent="/w/db", window="7d"}
        values: 400000x30
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/w/db/t/eu", depth="4", parent="/w/db/t", window="7d"}
        values: 400000x30
      - series: hdfs_user_small_files_growth{job="hdfs", instance="a", nameservice="prod", user="etl", window="7d"}
        values: 400000x30
    alert_rule_test:
      - {eval_time: 2h, alertname: HdfsSmallFilesSteadyGrowth, exp_alerts: []}

  - name: a jump is forgotten after seven days
    interval: 4m
    input_series:
      - series: hdfs_small_files_jump{job="hdfs", instance="a", nameservice="prod", path="/logs/app", user="flume", window="1d"}
        values: 20000 stale
      - series: hdfs_directory_small_files_growth{job="hdfs", instance="a", nameservice="prod", path="/logs/app", depth="2", parent="/logs", window="7d"}
        values: _x2490 350000x60
      - series: hdfs_user_small_files_growth{job="hdfs", instance="a", nameservice="prod", user="flume", window="7d"}
        values: _x2490 350000x60
    alert_rule_test:
      - {eval_time: 7d, alertname: HdfsSmallFilesSteadyGrowth, exp_alerts: []}
      - {eval_time: 7d80m, alertname: HdfsSmallFilesSteadyGrowth, exp_alerts: *leak}
